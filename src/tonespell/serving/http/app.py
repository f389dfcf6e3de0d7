"""Assemble the ASGI application."""

from importlib.metadata import version

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp

from tonespell.errors import TonespellError
from tonespell.serving.http import languagetool, native
from tonespell.serving.http.admission import AdmissionMiddleware
from tonespell.serving.http.fast_path import FastPathMiddleware
from tonespell.serving.http.responses import HttpError, handle_error
from tonespell.serving.http.service import Service
from tonespell.serving.http.static import mount_page


def create_app(service: Service) -> ASGIApp:
    app = FastAPIOffline(
        title="tonespell",
        version=version("tonespell"),
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None},
        # FastAPI would send queries and error messages to any OpenTelemetry exporter that the environment configures.
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False),
        exception_handlers=dict.fromkeys(
            (HttpError, TonespellError, RequestValidationError, HTTPException), handle_error
        ),
    )
    app.include_router(router := native.create_router(service))
    [check_route] = (route for route in router.routes if isinstance(route, APIRoute) and route.name == "check")
    app.add_middleware(FastPathMiddleware, check_route.endpoint)
    app.include_router(languagetool.create_router(service))

    # `name` determines the operationId in the OpenAPI schema.
    @app.get("/health", name="health")
    async def get_health() -> dict[str, str]:
        """Responds once the models are loaded."""
        return {"status": "ok"}

    @app.get("/metrics", name="metrics", response_class=Response)
    async def get_metrics(request: Request) -> Response:
        """Metrics in the Prometheus text format."""
        service.access.check_api_key(request.headers)
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    mount_page(app)
    return CORSMiddleware(
        AdmissionMiddleware(app, service.access, service.limits, service.metrics),
        allow_origin_regex=service.access.origin_pattern,
        allow_methods=["GET", "POST", "DELETE"],
        allow_headers=["Authorization"],
        expose_headers=["Tonespell-Edits", "Tonespell-Unsafe-Edits", "Tonespell-Annotated", "Tonespell-Warning"],
    )
