"""The application: every protocol's routes over one Service."""

from importlib import metadata

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from orderguard.api import audits, health, native, page
from orderguard.api.access import RefuseOtherSites
from orderguard.api.adapters import (
    cohere,
    huggingface,
    libretranslate,
    libretranslate_files,
    oip,
    openai,
    tei,
)
from orderguard.api.adapters.tensors import HEADER_LENGTH
from orderguard.api.bodies import Uploads
from orderguard.api.examples import fit_examples
from orderguard.api.problems import invalid_request, no_such_route, problem, unreadable_json
from orderguard.serving.monitor import Monitor
from orderguard.serving.service import Service

ANSWERING = native, libretranslate, libretranslate_files, huggingface, tei, openai, cohere, oip
REFUSALS = {"v2": oip.PROTOCOL.refuse, "models": huggingface.PROTOCOL.refuse}
"""By a path's first part, so that a client which asks for a route that we lack can read the error."""


def create_app(service: Monitor, *, is_loopback: bool) -> FastAPI:
    """`is_loopback` says that only this machine can reach the server."""
    app: FastAPI = FastAPIOffline(
        title="orderguard",
        version=metadata.version("orderguard"),
        summary=metadata.metadata("orderguard")["Summary"],
        redoc_url=None,
        exception_handlers={RequestValidationError: _on_invalid_request, HTTPException: _on_http_error},
        # FastAPI's own telemetry would record URLs and errors' messages, which may hold a caller's text.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.uploads, app.state.traces = Uploads(service), None
    if endpoint := service.settings.otlp_endpoint:
        from orderguard.api.traces import Traces  # It needs an extra.

        app.state.traces = Traces(endpoint)
    if isinstance(service, Service):  # A watcher forwards no traffic.
        for protocol in ANSWERING:
            app.include_router(protocol.routes(service))
    for module in (audits, health, page):
        app.include_router(module.routes(service))
    describe = app.openapi
    app.openapi = lambda: fit_examples(describe(), service.statuses())  # type: ignore[method-assign]
    app.add_middleware(RefuseOtherSites, service, is_loopback)
    if origins := service.settings.cors_origin:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-Id", HEADER_LENGTH],
        )
    return app


async def _on_invalid_request(request: Request, error: RequestValidationError) -> Response:
    """Hands the error on as one of ours, which the route's middleware answers."""
    raise invalid_request(error, request.headers.get("content-type", "none")) from error


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    if error.__cause__:  # FastAPI could not parse the body.
        raise unreadable_json(error.__cause__) from error
    return no_such_route(error, REFUSALS.get(request.url.path.split("/")[1], problem))
