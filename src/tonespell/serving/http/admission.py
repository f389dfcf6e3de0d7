"""Middleware that enforces access control, capacity and body limits, and cancels a request on disconnect."""

import asyncio
import logging
import time
import traceback
from collections.abc import Awaitable
from contextlib import ExitStack

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tonespell.serving.http.access import AccessPolicy
from tonespell.serving.http.limits import MAX_CONCURRENT_UPLOADS, MAX_UPLOAD_BYTES, CapacityLimiter, Limits
from tonespell.serving.http.metrics import Metrics
from tonespell.serving.http.responses import HttpError, build_error_response

_APPLY_EDITS_PATH, _LANGUAGETOOL_PATH = "/api/apply-edits", "/v2/check"
_UPLOAD_PATHS = ("/api/fix", "/api/check-file", _APPLY_EDITS_PATH)
_LIMITED_PATHS = ("/api/check", "/api/check-many", "/api/dictionary", *_UPLOAD_PATHS, _LANGUAGETOOL_PATH)
#: The non-standard status code that nginx logs for a disconnect.
_CLIENT_CLOSED_REQUEST = 499
_logger = logging.getLogger("tonespell")


class AdmissionMiddleware:
    def __init__(self, app: ASGIApp, access: AccessPolicy, limits: Limits, metrics: Metrics) -> None:
        self._app, self._access, self._limits, self._metrics = app, access, limits, metrics
        self._request_limiter = CapacityLimiter(limits.max_requests)
        self._upload_limiter = CapacityLimiter(MAX_CONCURRENT_UPLOADS)
        metrics.in_flight.set_function(lambda: self._request_limiter.in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path, start_time = Request(scope, receive), scope["path"], time.perf_counter()
        status_code = _CLIENT_CLOSED_REQUEST

        async def send_message(message: Message) -> None:
            nonlocal status_code
            if message["type"] == "http.response.start":
                status_code = message["status"]
                message["headers"] = [*message["headers"], (b"x-content-type-options", b"nosniff")]
            await send(message)

        try:
            self._access.check_host(request.headers)
            if path in _LIMITED_PATHS:
                await self._admit_request(request, path, send_message)
            else:
                await self._app(scope, receive, send_message)
        except HttpError as error:
            await build_error_response(path, error)(scope, receive, send_message)
        except ClientDisconnect:
            pass
        except Exception as error:
            # The message could quote a user's text, so only the type and the stack are logged.
            _logger.error("%s\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
        finally:
            label = path if path in _LIMITED_PATHS else "other"
            self._metrics.requests.labels(label, status_code).inc()
            self._metrics.latency.labels(label).observe(time.perf_counter() - start_time)

    async def _admit_request(self, request: Request, path: str, send: Send) -> None:
        self._access.check_origin(request.headers)
        if path != _LANGUAGETOOL_PATH:  # LanguageTool clients send the key in the form.
            self._access.check_api_key(request.headers)
        with self._request_limiter.acquire(), ExitStack() as stack:
            if path in _UPLOAD_PATHS:
                stack.enter_context(self._upload_limiter.acquire())
            max_bytes = MAX_UPLOAD_BYTES if path in _UPLOAD_PATHS else self._limits.max_body_bytes
            if path == _APPLY_EDITS_PATH:  # A file in base64, and its edits.
                max_bytes = max_bytes * 4 // 3 + self._limits.max_body_bytes
            body = await _read_body(request, max_bytes, self._limits.body_timeout_seconds)

            async def replay_body() -> Message:
                return {"type": "http.request", "body": body}

            await _cancel_on_disconnect(self._app(request.scope, replay_body, send), request.receive)


async def _cancel_on_disconnect(handler: Awaitable[None], receive: Receive) -> None:
    handler_task = asyncio.current_task()
    assert handler_task

    async def wait_for_disconnect() -> None:
        await receive()  # After the body, the only remaining ASGI message is http.disconnect.
        handler_task.cancel()

    disconnect_task = asyncio.create_task(wait_for_disconnect())
    try:
        await handler
    except asyncio.CancelledError:
        if not disconnect_task.done() or handler_task.uncancel():
            raise
    finally:
        disconnect_task.cancel()


async def _read_body(request: Request, max_bytes: int, timeout_seconds: float) -> bytes:
    size_error = HttpError(413, f"the request body is larger than {max_bytes:,} bytes")
    if int(request.headers.get("content-length", 0)) > max_bytes:
        raise size_error
    body = bytearray()
    try:
        async with asyncio.timeout(timeout_seconds):
            async for chunk in request.stream():
                body += chunk
                if len(body) > max_bytes:
                    raise size_error
    except TimeoutError:
        raise HttpError(408, f"the request body was not received within {timeout_seconds:g} seconds") from None
    return bytes(body)
