"""The text and dictionary endpoints of the JSON API. The docstrings become the OpenAPI schema."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response, Security
from fastapi.security import HTTPBearer

from tonespell.edits import Result
from tonespell.serving.http.file_routes import add_file_routes
from tonespell.serving.http.responses import JsonResponse
from tonespell.serving.http.schemas import (
    CheckManyRequest,
    CheckManyResponse,
    CheckRequest,
    CheckResponse,
    DictionaryResponse,
    TermRequest,
    serialize_edit,
)
from tonespell.serving.http.service import Service, offload_if_large


def _serialize_result(result: Result) -> dict[str, Any]:
    return {"corrected": result.corrected, "edits": [serialize_edit(result.text, edit) for edit in result.edits]}


def create_router(service: Service) -> APIRouter:
    # AdmissionMiddleware checks the key: this dependency only documents it. A route's `name` is its operationId.
    router = APIRouter(prefix="/api", dependencies=[Security(HTTPBearer())] if service.access.api_key else [])

    @router.post("/check", name="check", response_model=CheckResponse)
    async def check_text(body: CheckRequest) -> Response:
        """Find the errors in a text."""
        overrides = body.to_overrides()
        [result] = await service.check_texts([body.text], overrides)
        fields = {"languages": await service.detect_languages(body.text, overrides)} if body.detect_languages else {}
        return await offload_if_large(len(body.text), lambda: JsonResponse(_serialize_result(result) | fields))

    @router.post("/check-many", name="check_many", response_model=CheckManyResponse)
    async def check_texts(body: CheckManyRequest) -> Response:
        """Find the errors in many texts. The results are in the same order."""
        results = await service.check_texts(body.texts, body.to_overrides())
        size = sum(map(len, body.texts))
        return await offload_if_large(size, lambda: JsonResponse({"results": list(map(_serialize_result, results))}))

    add_file_routes(router, service)

    @router.get("/dictionary")
    def list_dictionary() -> DictionaryResponse:
        """List the terms in tonespell-words.txt. A remotely reachable server responds with 403."""
        return DictionaryResponse(terms=service.list_terms())

    @router.post("/dictionary", status_code=204)
    def add_to_dictionary(body: TermRequest) -> None:
        """Add a term to tonespell-words.txt. A remotely reachable server responds with 403."""
        service.add_term(body.term)

    @router.delete("/dictionary", status_code=204)
    def remove_from_dictionary(term: Annotated[str, Query(min_length=1)]) -> None:
        """Remove a term from tonespell-words.txt, if it is there. A remotely reachable server responds with 403."""
        service.remove_term(term)

    return router
