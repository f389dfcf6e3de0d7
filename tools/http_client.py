"""Start a real server on loopback in a subprocess, and send it requests."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from random import Random

import httpx

TIMEOUT_SECONDS = 120


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not predicate():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def generate_text(character_count, seed=0):
    """Distinct sentences, each of which is a cache miss."""
    rng, characters = Random(seed), "我们今天去学校看书写字吃饭回家"
    return "".join("".join(rng.choices(characters, k=24)) + "。" for _ in range(character_count // 25))


def encode_request(path, body):
    """`body` is bytes, or a value to encode as JSON."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()
    headers = f"Host: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(content)}"
    return f"POST {path} HTTP/1.1\r\n{headers}\r\n\r\n".encode() + content


@dataclass
class Server:
    url: str
    directory: Path
    process: subprocess.Popen | None
    http: httpx.Client

    def check(self, text, **options):
        response = self.http.post("/api/check", json={"text": text, **options})
        assert response.status_code == 200, response.text
        return response.json()

    def send_bytes(self, data):
        """Return the socket without reading a response."""
        url = httpx.URL(self.url)
        connection = socket.create_connection((url.host, url.port), TIMEOUT_SECONDS)
        connection.sendall(data)
        return connection

    def count_in_flight(self):
        lines = self.http.get("/metrics").text.splitlines()
        return next(float(line.split()[1]) for line in lines if line.startswith("tonespell_requests_in_hand "))


@contextmanager
def start_server(directory, *arguments):
    python = [sys.executable, "-W", "error::DeprecationWarning"]
    command = [*python, "-m", "tonespell", "serve", "--port", "0", "--threads", "1", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, cwd=directory, text=True, **pipes) as process:
        try:
            first_line = process.stdout.readline()
            assert "serving at" in first_line, first_line + process.stdout.read()
            url = first_line.split()[-1]
            with httpx.Client(base_url=url, trust_env=False, timeout=TIMEOUT_SECONDS) as http:
                yield Server(url, directory, process, http)
        finally:
            process.kill()
