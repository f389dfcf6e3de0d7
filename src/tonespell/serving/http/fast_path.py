"""Call the endpoint of /api/check directly: FastAPI's routing and dependency injection cost a sixth of a request."""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from tonespell.errors import TonespellError
from tonespell.serving.http.responses import HttpError, handle_error
from tonespell.serving.http.schemas import CheckRequest


class FastPathMiddleware:
    """Handles only valid requests. `app` reads the body of any other again, which AdmissionMiddleware allows."""

    def __init__(self, app: ASGIApp, endpoint: Callable[[CheckRequest], Awaitable[Response]]) -> None:
        self._app, self._endpoint = app, endpoint

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if (body := await _parse_check_request(request)) is None:
            return await self._app(scope, receive, send)
        try:
            response = await self._endpoint(body)
        except (HttpError, TonespellError) as error:
            response = await handle_error(request, error)
        await response(scope, receive, send)


async def _parse_check_request(request: Request) -> CheckRequest | None:
    is_check = request.scope["path"] == "/api/check" and request.method == "POST"
    if is_check and request.headers.get("content-type", "").partition(";")[0] == "application/json":
        with suppress(ValueError, RecursionError):
            return CheckRequest.model_validate(json.loads((await request.receive())["body"]))
    return None
