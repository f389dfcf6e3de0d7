"""JSON responses, and error responses in the format that each protocol's clients expect."""

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from tonespell.inference.stored_model import encode_json

_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 408: {"Connection": "close"}, 503: {"Retry-After": "1"}}
_DEFAULT_CODES = {401: "unauthorized", 403: "forbidden", 408: "timeout", 413: "too_large", 503: "busy"}


class HttpError(Exception):
    """Becomes a response with `status_code`. The message is sent to the client, with `code` for translating it."""

    def __init__(self, status_code: int, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.status_code, self.code = status_code, code or _DEFAULT_CODES.get(status_code, "invalid_request")


class JsonResponse(JSONResponse):
    def render(self, content: object) -> bytes:
        return encode_json(content)


def build_error_response(path: str, error: HttpError) -> Response:
    headers = _ERROR_HEADERS.get(error.status_code)
    if path.startswith("/v2/"):
        return PlainTextResponse(f"Error: {error}".encode(errors="replace"), error.status_code, headers)
    return JsonResponse({"detail": str(error), "code": error.code}, error.status_code, headers)


async def handle_error(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        detail = error.errors()[0]
        status_code = 413 if detail["type"] == "too_long" else 422
        error = HttpError(status_code, f"{'.'.join(map(str, detail['loc']))}: {detail['msg']}")
    elif isinstance(error, HTTPException):
        error = HttpError(error.status_code, error.detail)
    elif not isinstance(error, HttpError):
        error = HttpError(400, str(error))
    return build_error_response(request.scope["path"], error)
