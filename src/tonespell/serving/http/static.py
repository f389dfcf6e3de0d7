"""Serve the web page and its assets."""

import mimetypes
import secrets
from pathlib import Path
from typing import Any, override

from fastapi import FastAPI, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

PAGE_DIRECTORY = Path(__file__).with_name("page")
#: The nonce admits the one <style> element that CodeMirror creates.
_CONTENT_SECURITY_POLICY = "default-src 'self'; style-src 'self' 'nonce-{}'; base-uri 'none'; frame-ancestors 'none'"


class _RevalidatedFiles(StaticFiles):
    """With heuristic caching, a browser would mix the modules of two versions after an upgrade."""

    @override
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers["Cache-Control"] = "no-cache"
        return response


def mount_page(app: FastAPI) -> None:
    template = (PAGE_DIRECTORY / "index.html").read_text("utf-8")

    @app.get("/", include_in_schema=False)
    async def get_page() -> Response:
        nonce = secrets.token_urlsafe(16)
        headers = {"Content-Security-Policy": _CONTENT_SECURITY_POLICY.format(nonce), "Cache-Control": "no-cache"}
        return HTMLResponse(template.replace("{nonce}", nonce), headers=headers)

    mimetypes.add_type("text/javascript", ".js")  # The registry of some Windows machines maps it to text/plain.
    app.mount("/page", _RevalidatedFiles(directory=PAGE_DIRECTORY))
