"""The router for every route that needs the API key, and the middleware that each of them runs under."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Response, Security
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.types import ASGIApp, Receive, Scope, Send

from orderguard.api.access import RequireKey
from orderguard.api.bodies import LimitBody
from orderguard.api.middleware import AnswerErrors, CancelOnDisconnect, RecordRequests
from orderguard.api.problems import Refuse, problem
from orderguard.api.replies import json_response
from orderguard.serving.monitor import Monitor


def protected_router(
    service: Monitor, refuse: Refuse = problem, key_field: str | None = None, **options: Any
) -> APIRouter:
    """A router whose routes are within the server's limits. `key_field` can also carry the key."""

    class ProtectedRoute(APIRoute):
        """Middleware goes around each route, not the app, since errors take the route's protocol's form."""

        def __init__(self, path: str, endpoint: Callable[..., Any], **settings: Any) -> None:
            exclude_none = settings.get("response_model_exclude_none", False)
            super().__init__(path, _replying_in_json(endpoint, exclude_none), **settings)
            app: ASGIApp = CancelOnDisconnect(super().handle)
            app = LimitBody(app, service, is_json=self.body_field is not None)
            app = RequireKey(app, service, key_field)
            app = AnswerErrors(app, service, refuse)
            self._protected = RecordRequests(app, service, path)

        async def handle(self, scope: Scope, receive: Receive, send: Send) -> None:
            await self._protected(scope, receive, send)

    # This only describes the key, which gives /docs a field to type it into.
    described = [Security(HTTPBearer(auto_error=False))] if service.settings.api_key else []
    return APIRouter(route_class=ProtectedRoute, dependencies=described, **options)


def _replying_in_json(endpoint: Callable[..., Any], exclude_none: bool) -> Callable[..., Any]:
    """FastAPI would validate the reply again, and write even a huge one on the event loop."""

    @functools.wraps(endpoint)
    async def wrapped(**arguments: Any) -> Response:
        reply = await endpoint(**arguments)
        return reply if isinstance(reply, Response) else await json_response(reply, exclude_none=exclude_none)

    return wrapped if inspect.iscoroutinefunction(endpoint) else endpoint
