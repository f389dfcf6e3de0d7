"""The connection timeouts that uvicorn lacks.

Its keep-alive timer starts only after a response and stops at the next byte, and it has no write timeout.
"""

import asyncio
from typing import Any, override

from uvicorn.protocols.http.h11_impl import H11Protocol


class TimeoutProtocol(H11Protocol):
    """Closes a connection that has no request in flight, or whose response makes no progress, for `timeout_seconds`.

    A request is in flight from the end of its headers. AdmissionMiddleware times out its body.
    """

    def __init__(self, *, timeout_seconds: float, **arguments: Any) -> None:
        super().__init__(**arguments)
        self._timeout_seconds = timeout_seconds
        self._idle_timer: asyncio.TimerHandle | None = None
        self._write_timer: asyncio.TimerHandle | None = None

    @override
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Any unsent byte blocks transport.close(), so any unsent byte must trigger pause_writing.
        transport.set_write_buffer_limits(high=0)
        self._restart_idle_timer()

    @override
    def connection_lost(self, exc: Exception | None) -> None:
        for timer in filter(None, (self._idle_timer, self._write_timer)):
            timer.cancel()
        super().connection_lost(exc)

    @override
    def on_response_complete(self) -> None:
        self._restart_idle_timer()
        super().on_response_complete()

    @override
    def pause_writing(self) -> None:
        super().pause_writing()
        self._start_write_timer()

    @override
    def resume_writing(self) -> None:
        if self._write_timer:
            self._write_timer.cancel()
        super().resume_writing()

    def _restart_idle_timer(self) -> None:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._idle_timer = self.loop.call_later(self._timeout_seconds, self._close_if_idle)

    def _close_if_idle(self) -> None:
        if self.cycle is None or self.cycle.response_complete:
            self.transport.close()

    def _start_write_timer(self) -> None:
        buffer_size = self.transport.get_write_buffer_size()
        self._write_timer = self.loop.call_later(self._timeout_seconds, self._abort_if_stalled, buffer_size)

    def _abort_if_stalled(self, previous_buffer_size: int) -> None:
        if self.transport.get_write_buffer_size() < previous_buffer_size:
            self._start_write_timer()
        else:
            self.transport.abort()
