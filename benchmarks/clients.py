"""Closed-loop HTTP clients on one thread and plain sockets. They share the server's cores, so they must be cheap."""

import re
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from selectors import EVENT_READ, DefaultSelector

from tools.http_client import encode_request

_RESPONSE_HEAD = re.compile(rb"HTTP/1\.1 (\d+).*?\r\ncontent-length: (\d+).*?\r\n\r\n", re.DOTALL)


@dataclass
class _Exchange:
    start_time: float = field(default_factory=time.perf_counter)
    response: bytearray = field(default_factory=bytearray)

    def is_complete(self):
        if not (head := _RESPONSE_HEAD.match(self.response)):
            return False
        if head[1] != b"200":
            raise SystemExit(f"expected status 200, got status {head[1].decode()}")
        return len(self.response) == head.end() + int(head[2])


def time_requests(server, texts, client_count):
    """Post each text to /api/check, and return the latencies. A client sends its next text once it has a response."""
    requests, latencies, exchanges = (encode_request("/api/check", {"text": text}) for text in texts), [], {}

    def send_next_request(connection):
        if request := next(requests, None):
            exchanges[connection] = _Exchange()
            connection.sendall(request)
        else:
            selector.unregister(connection)

    with DefaultSelector() as selector, ExitStack() as stack:
        for _ in range(client_count):
            selector.register(connection := stack.enter_context(server.send_bytes(b"")), EVENT_READ)
            send_next_request(connection)
        while selector.get_map():
            for key, _ in selector.select():
                if not (data := key.fileobj.recv(1 << 16)):
                    raise SystemExit("the server closed a connection before its response was complete")
                exchange = exchanges[key.fileobj]
                exchange.response += data
                if exchange.is_complete():
                    latencies.append(time.perf_counter() - exchange.start_time)
                    send_next_request(key.fileobj)
    return latencies
