"""The application: every protocol's routes over one Service."""

from importlib import metadata

from fastapi import FastAPI, Request, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi_offline import FastAPIOffline
from starlette.datastructures import State
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from orderguard.api import health, native, page
from orderguard.api.adapters import huggingface, libretranslate, libretranslate_files, oip, openai, tei
from orderguard.api.adapters.tensors import HEADER_LENGTH
from orderguard.api.examples import fit_examples
from orderguard.api.gate import shortcuts_of
from orderguard.api.lanes import Lane
from orderguard.api.problems import problem
from orderguard.api.shortcuts import Shortcuts
from orderguard.serving.service import Service

REFUSALS = {"v2": oip.PROTOCOL.refuse, "models": huggingface.PROTOCOL.refuse}
"""By a path's first part, so that a client which asks for a route that we lack can read the error."""


class App:
    """The ASGI application, and the `state` that its routes share."""

    def __init__(self, entry: ASGIApp, state: State) -> None:
        self._entry, self.state = entry, state

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._entry(scope, receive, send)


def create_app(service: Service) -> App:
    app: FastAPI = FastAPIOffline(
        title="orderguard",
        version=metadata.version("orderguard"),
        summary=metadata.metadata("orderguard")["Summary"],
        redoc_url=None,
    )
    app.state.lanes = Lane("medium requests"), Lane("large requests")
    app.state.traces = None
    if endpoint := service.settings.otlp_endpoint:
        from orderguard.api.traces import Traces  # It needs an extra.

        app.state.traces = Traces(endpoint)
    protocols = native, health, libretranslate, libretranslate_files, huggingface, tei, openai, oip, page
    routers = [protocol.routes(service) for protocol in protocols]
    for router in routers:
        app.include_router(router)
    describe = app.openapi
    app.openapi = lambda: fit_examples(describe(), service.statuses())  # type: ignore[method-assign]

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        refuse = REFUSALS.get(request.url.path.split("/")[1], problem)
        response = refuse(error.status_code, f"{error.detail}: /docs lists the routes")
        response.headers.update(error.headers or {})
        return response

    entry: ASGIApp = Shortcuts(app, shortcuts_of(routers))
    if origins := service.settings.cors_origin:
        entry = CORSMiddleware(
            entry,
            allow_origins=origins,
            allow_methods=["GET", "POST"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "X-Request-Id", HEADER_LENGTH],
        )
    return App(entry, app.state)
