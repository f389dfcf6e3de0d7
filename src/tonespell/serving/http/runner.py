"""Run the application on uvicorn until a signal arrives."""

import asyncio
import gc
import os
import signal
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Timer
from types import FrameType
from typing import cast, override

import uvicorn

from tonespell.errors import TonespellError
from tonespell.serving.http.app import create_app
from tonespell.serving.http.connection import TimeoutProtocol
from tonespell.serving.http.service import Service


class _Server(uvicorn.Server):
    """Exits at most `shutdown_timeout_seconds` after a signal.

    uvicorn's timeout_graceful_shutdown only cancels coroutines: the interpreter would still join busy worker threads.
    """

    def __init__(self, config: uvicorn.Config, shutdown_timeout_seconds: float) -> None:
        super().__init__(config)
        self._shutdown_timeout_seconds = shutdown_timeout_seconds

    @override
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # Parsing and serializing a file cannot be interrupted. With one thread, at most one such stage outlives its
        # client, and the others wait in the queue, where cancellation removes them.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1, "file"))
        await super().startup(sockets)

    @override
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        exit_code = 128 + sig
        if not self.should_exit:
            timer = Timer(self._shutdown_timeout_seconds, os._exit, [exit_code])
            timer.daemon = True
            timer.start()
        elif sig == signal.SIGINT:
            os._exit(exit_code)
        super().handle_exit(sig, frame)


def create_server(service: Service) -> uvicorn.Server:
    protocol_factory = partial(TimeoutProtocol, timeout_seconds=service.limits.client_timeout_seconds)
    config = uvicorn.Config(
        create_app(service),
        http=cast(type[TimeoutProtocol], protocol_factory),
        ws="none",
        lifespan="off",
        proxy_headers=False,  # Nothing reads the address or the scheme of a client.
        server_header=False,
        log_level="warning",
        access_log=False,  # It would contain the text of a GET request.
    )
    return _Server(config, service.limits.shutdown_timeout_seconds)


def run_server(service: Service, port: int) -> None:
    address, is_ipv6 = service.access.bind_address, ":" in service.access.bind_address
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        raise TonespellError(f"cannot listen on {address}, port {port}: {error.strerror or error}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    server, host = create_server(service), f"[{address}]" if is_ipv6 else address
    print(f"tonespell: serving at http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    gc.freeze()  # Later collections skip the modules and tables, which live as long as the process.
    server.run([listener])
