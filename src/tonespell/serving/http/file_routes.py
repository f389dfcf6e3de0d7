"""The file endpoints of the JSON API. The docstrings become the OpenAPI schema."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from tonespell.edits import Edit
from tonespell.formats.document import Document
from tonespell.formats.prose import UnsafeEdit
from tonespell.project.workspace import CheckedFile
from tonespell.serving.http.responses import JsonResponse
from tonespell.serving.http.schemas import ApplyEditsRequest, CheckFileResponse, FixRequest, serialize_edit
from tonespell.serving.http.service import Service
from tonespell.serving.http.uploads import Upload, list_safe_alternatives, locate_accepted_edits, serialize_document

_BINARY = {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}}
_BINARY_REQUEST = {"requestBody": _BINARY}


def _build_review_response(file: CheckedFile, languages: list[str]) -> Response:
    document = file.document
    edits = [
        serialize_edit(document.prose.text, prose_edit)
        | {
            "alternatives": list_safe_alternatives(document, prose_edit),
            "location": document.describe_location(edit.start),
            "unsafe_reason": edit.reason if isinstance(edit, UnsafeEdit) else None,
        }
        for edit, prose_edit in sorted(file.prose_edits.items(), key=lambda pair: pair[1].start)
    ]
    properties = {"is_binary": document.is_binary, "is_annotated": document.is_read_only, "warning": document.warning}
    return JsonResponse({"text": document.prose.text, "edits": edits, "languages": languages, **properties})


def _build_file_response(document: Document, data: bytes, edits: list[Edit], unsafe_count: int = 0) -> Response:
    # A PDF highlights the edits of kind "unknown" too.
    edit_count = sum(document.is_read_only or edit.is_change for edit in edits)
    headers = {
        "Tonespell-Edits": str(edit_count),
        "Tonespell-Unsafe-Edits": str(unsafe_count),
        "Content-Disposition": "attachment",
    }
    if document.is_read_only:
        headers["Tonespell-Annotated"] = "true"
    if document.warning:
        headers["Tonespell-Warning"] = document.warning
    return Response(serialize_document(document, data, edits), headers=headers, media_type="application/octet-stream")


def add_file_routes(router: APIRouter, service: Service) -> None:
    """Work on a whole file runs on the default executor, as in `Service.check_file`."""

    @router.post("/fix", name="fix", response_class=Response, responses={200: _BINARY}, openapi_extra=_BINARY_REQUEST)
    async def fix_file(query: Annotated[FixRequest, Query()], request: Request) -> Response:
        """Send a file's bytes, and get the corrected file.

        The header Tonespell-Edits counts the edits that were applied, and Tonespell-Unsafe-Edits those skipped
        because they could damage the file. A PDF is returned with highlights and notes instead, and with the header
        Tonespell-Annotated. An unsupported file type gets status 415.
        """
        file = await service.check_file(Upload(await request.body(), query.name, query.encoding), query.to_overrides())
        unsafe_count = len(file.unsafe_edits)
        return await asyncio.to_thread(_build_file_response, file.document, file.data, file.safe_edits, unsafe_count)

    @router.post("/check-file", name="check_file", response_model=CheckFileResponse, openapi_extra=_BINARY_REQUEST)
    async def check_file(query: Annotated[FixRequest, Query()], request: Request) -> Response:
        """Send a file's bytes, and get its prose and edits for review. The server does not keep the file."""
        overrides = query.to_overrides()
        file = await service.check_file(Upload(await request.body(), query.name, query.encoding), overrides)
        languages = await service.detect_languages(file.document.prose.text, overrides, file.target.extension)
        return await asyncio.to_thread(_build_review_response, file, languages)

    @router.post("/apply-edits", name="apply_edits", response_class=Response, responses={200: _BINARY})
    async def apply_edits(body: ApplyEditsRequest) -> Response:
        """Send a file with the accepted edits from /api/check-file, and get it with only those, as from /api/fix."""
        document = await service.open_document(Upload(body.content, body.name, body.encoding))
        edits = await asyncio.to_thread(locate_accepted_edits, document, (edit.to_edit() for edit in body.edits))
        return await asyncio.to_thread(_build_file_response, document, body.content, edits)
