"""The application: every protocol's routes over one Service."""

from importlib import metadata

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from orderguard.api import health, native
from orderguard.api.problems import problem
from orderguard.serving.service import Service


def create_app(service: Service) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="orderguard",
        version=metadata.version("orderguard"),
        summary=metadata.metadata("orderguard")["Summary"],
        redoc_url=None,
    )
    for protocol in (native, health):
        app.include_router(protocol.routes(service))

    @app.exception_handler(HTTPException)
    async def no_such_route(request: Request, error: HTTPException) -> Response:
        response = problem(error.status_code, f"{error.detail}: /docs lists the routes")
        response.headers.update(error.headers or {})
        return response

    return app
