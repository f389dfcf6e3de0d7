"""The server runs in a thread here, so that a test can block one stage of a request and count its calls."""

import socket
from contextlib import ExitStack
from threading import Event, Thread
from urllib.parse import urlencode

import httpx
import pytest

from tonespell.inference.model import Model
from tonespell.project.workspace import Workspace
from tonespell.serving.http import file_routes
from tonespell.serving.http.access import AccessPolicy
from tonespell.serving.http.limits import MAX_CONCURRENT_UPLOADS, Limits
from tonespell.serving.http.runner import create_server
from tonespell.serving.http.service import Service
from tools.http_client import TIMEOUT_SECONDS, Server, encode_request, generate_text, wait_until

SOURCE, TARGET = "Cảm ơn bạn đã chia sẽ.", "Cảm ơn bạn đã chia sẻ."
LONG_TEXT = generate_text(20_000)


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    limits = Limits(max_requests=8, max_characters=50_000, client_timeout_seconds=2, shutdown_timeout_seconds=60)
    uvicorn_server = create_server(Service({"model": "fast", "threads": 1}, None, AccessPolicy(), limits))
    listener = socket.create_server(("127.0.0.1", 0))
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread = Thread(target=uvicorn_server.run, args=[[listener]], daemon=True)
    thread.start()
    with httpx.Client(base_url=url, trust_env=False, timeout=TIMEOUT_SECONDS) as http:
        http.headers["connection"] = "close"
        yield Server(url, tmp_path, None, http)
    uvicorn_server.should_exit = True
    thread.join(TIMEOUT_SECONDS)


@pytest.fixture
def block_method(monkeypatch):
    """Make a method record each call and then block until the returned event is set."""
    released = Event()

    def block(owner, name):
        calls, original = [], getattr(owner, name)

        def wrapper(*arguments, **options):
            calls.append(arguments)
            assert released.wait(TIMEOUT_SECONDS)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, wrapper)
        return calls, released

    yield block
    released.set()


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/api/check", {"text": LONG_TEXT}),
        ("/api/check-many", {"texts": [LONG_TEXT[:10_000], LONG_TEXT[10_000:]]}),
        ("/api/fix?name=a.txt", LONG_TEXT.encode()),
        ("/v2/check", urlencode({"language": "zh-CN", "text": LONG_TEXT}).encode()),
    ],
    ids=["check", "check-many", "fix", "languagetool"],
)
def test_disconnect_stops_inference_after_the_current_batch(server, block_method, path, body):
    calls, released = block_method(Model, "predict")
    with server.send_bytes(encode_request(path, body)):
        wait_until(lambda: calls)
    wait_until(lambda: server.count_in_flight() == 0)
    released.set()
    # Scheduling is round-robin, so each of these would wait for another batch of a text that was not cancelled.
    for text in ("今天天气很好。", "我们一起去跑步。"):
        assert server.check(text)["corrected"] == text
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("owner", "stage"), [(Workspace, "open_document"), (Workspace, "locate_edits"), (file_routes, "serialize_document")]
)
def test_abandoned_uploads_release_capacity_and_their_queued_stages_never_run(server, block_method, owner, stage):
    calls, released = block_method(owner, stage)
    for _ in range(3):
        with ExitStack() as stack:
            for _ in range(MAX_CONCURRENT_UPLOADS):
                stack.enter_context(server.send_bytes(encode_request("/api/fix?name=a.txt", SOURCE.encode())))
            wait_until(lambda: calls and server.count_in_flight() == MAX_CONCURRENT_UPLOADS)
        wait_until(lambda: server.count_in_flight() == 0)
    assert server.check(f"{SOURCE}\n" * 1000)["corrected"] == f"{TARGET}\n" * 1000
    released.set()
    assert server.http.post("/api/fix?name=a.txt", content=SOURCE.encode()).content == TARGET.encode()
    assert len(calls) == 2


def test_client_timeout_does_not_cancel_a_request_in_flight(server, block_method):
    calls, released = block_method(Model, "predict")
    with server.send_bytes(encode_request("/api/check", {"text": "今天天气很好。"})) as connection:
        wait_until(lambda: calls)
        with server.send_bytes(b"") as later_connection:
            assert later_connection.recv(1) == b""
        released.set()
        assert connection.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
