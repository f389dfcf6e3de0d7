import signal
import socket
from contextlib import ExitStack, suppress
from unittest.mock import Mock

import psutil
import pytest
import uvicorn
from uvicorn.server import ServerState

from tonespell.serving.http.connection import TimeoutProtocol
from tools.http_client import encode_request, generate_text, start_server, wait_until

HEALTH_REQUEST = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
#: The response echoes the text, at six bytes a character: more than the kernel's socket buffers hold.
LARGE_RESPONSE_REQUEST = encode_request("/api/check", {"text": "\1" * 3_000_000})
LARGE_TEXT_OPTIONS = ("--max-characters", "3000000")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    options = ("--model", "fast", "--client-timeout", "1", *LARGE_TEXT_OPTIONS)
    with start_server(tmp_path_factory.mktemp("project"), *options) as server:
        server.http.headers["connection"] = "close"
        yield server


def read_until_closed(connection):
    data = bytearray()
    with suppress(ConnectionResetError):
        while chunk := connection.recv(1 << 16):
            data += chunk
    return bytes(data)


def is_open_on_server(server, connection):
    return connection.getsockname() in [item.raddr for item in psutil.Process(server.process.pid).net_connections()]


@pytest.mark.parametrize(
    ("data", "expected_response_count"),
    [(b"", 0), (b"G", 0), (HEALTH_REQUEST[:-2], 0), (HEALTH_REQUEST, 1), (HEALTH_REQUEST + HEALTH_REQUEST[:-2], 1)],
    ids=["no bytes", "partial request line", "partial headers", "keep-alive", "partial second request"],
)
def test_connection_without_a_request_is_closed(server, data, expected_response_count):
    with server.send_bytes(data) as connection:
        assert read_until_closed(connection).count(b"HTTP/1.1 ") == expected_response_count


@pytest.mark.parametrize(
    "prefix",
    [
        b"GET /health HTTP/1.1\r\nX-Padding: ",
        HEALTH_REQUEST + b"GET /health HTTP/1.1\r\nX-Padding: ",
        b"GET /health HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n",
        b"POST /api/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100000\r\n\r\n",
        b"POST /api/check HTTP/1.1\r\nHost: localhost\r\nContent-Length: 1000000000\r\n\r\n",
    ],
    ids=["headers", "second request", "unused body", "body", "rejected body"],
)
def test_sending_one_byte_at_a_time_does_not_extend_the_timeout(server, prefix):
    with server.send_bytes(prefix) as connection, pytest.raises(ConnectionError):
        wait_until(lambda: connection.sendall(b"a"))


@pytest.mark.parametrize("path", ["/api/check", "/api/fix?name=a.txt", "/v2/check"])
def test_partial_body_gets_408_and_releases_capacity(server, path):
    with server.send_bytes(encode_request(path, b"0123456789")[:-5]) as connection:
        response = read_until_closed(connection)
    assert response.startswith(b"HTTP/1.1 408")
    assert b"connection: close" in response.lower()
    assert server.count_in_flight() == 0


def test_client_that_stops_reading_is_disconnected(server):
    with server.send_bytes(LARGE_RESPONSE_REQUEST) as connection:
        assert connection.recv(12, socket.MSG_WAITALL) == b"HTTP/1.1 200"
        wait_until(lambda: not is_open_on_server(server, connection))
        assert len(read_until_closed(connection)) < 18_000_000


def test_write_timeout_restarts_while_the_client_reads():
    loop, transport = Mock(), Mock(**{"get_extra_info.return_value": None})
    config = uvicorn.Config(Mock(), log_config=None)
    protocol = TimeoutProtocol(timeout_seconds=1, config=config, server_state=ServerState(), app_state={}, _loop=loop)
    protocol.connection_made(transport)
    transport.get_write_buffer_size.return_value = 300
    protocol.pause_writing()
    for buffer_size, expected_abort in ((200, False), (100, False), (100, True)):
        transport.get_write_buffer_size.return_value = buffer_size
        _, callback, *arguments = loop.call_later.call_args.args
        callback(*arguments)
        assert transport.abort.called == expected_abort


@pytest.mark.parametrize(
    ("signals", "shutdown_timeout"),
    [([signal.SIGTERM], "0.5"), ([signal.SIGINT], "0.5"), ([signal.SIGTERM, signal.SIGINT], "3600")],
    ids=["SIGTERM", "SIGINT", "SIGINT during shutdown"],
)
def test_signal_ends_the_server_with_requests_in_flight(tmp_path, signals, shutdown_timeout):
    options = ("--client-timeout", "3600", "--shutdown-timeout", shutdown_timeout, *LARGE_TEXT_OPTIONS)
    with start_server(tmp_path, *options) as server, ExitStack() as stack:
        stalled_reader = stack.enter_context(server.send_bytes(LARGE_RESPONSE_REQUEST))
        assert stalled_reader.recv(1) == b"H"
        long_request = encode_request("/api/check", {"text": generate_text(400_000)})
        idle_connection, *busy_connections = (
            stack.enter_context(server.send_bytes(data)) for data in (b"", long_request, long_request[:-1])
        )
        wait_until(lambda: server.count_in_flight() == 2)
        for signal_number in signals:
            server.process.send_signal(signal_number)
            assert read_until_closed(idle_connection) == b""
        assert server.process.communicate(timeout=60)[0] == ""
        assert server.process.returncode == 128 + signals[-1]
        assert list(map(read_until_closed, busy_connections)) == [b"", b""]
