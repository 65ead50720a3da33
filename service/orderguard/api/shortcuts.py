"""A short way into the routes that take only a JSON body, which are those that run models.

For a sentence, FastAPI's routing and dependencies hold the GIL longer than all the rest of a request.
The route itself, its schema and its gate are the same either way.
"""

import inspect
from collections.abc import Callable, Coroutine, Mapping
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from orderguard.api.replies import json_response
from orderguard.api.schemas import validate

Handler = Callable[[Request], Coroutine[Any, Any, Response]]


class Shortcuts:
    """Stands before the app, and hands a POST of JSON with no query string straight to its handler."""

    def __init__(self, app: FastAPI, handlers: Mapping[str, Handler]) -> None:
        self._app, self._handlers = app, handlers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        handler = self._handlers.get(scope["path"]) if scope.get("method") == "POST" else None
        if not handler or scope["query_string"] or not _is_json(scope):
            await self._app(scope, receive, send)
            return
        response = await handler(Request({**scope, "app": self._app}, receive))
        await response(scope, receive, send)


def direct_handler(endpoint: Callable[..., Any], *, exclude_none: bool) -> Handler | None:
    """What FastAPI would do to call the endpoint, if that needs nothing but a `body`."""
    others = dict(inspect.signature(endpoint).parameters)
    schema = others.pop("body").annotation if "body" in others else None
    if not (isinstance(schema, type) and issubclass(schema, BaseModel)):
        return None
    if any(other.default is not None for other in others.values()):
        return None

    async def handle(request: Request) -> Response:
        if not await request.body():
            raise RequestValidationError([{"loc": ("body",), "msg": "Field required"}])
        reply = await endpoint(body=validate(schema, await request.json()))
        return reply if isinstance(reply, Response) else json_response(reply, exclude_none=exclude_none)

    return handle


def _is_json(scope: Scope) -> bool:
    given = next((value for name, value in scope["headers"] if name == b"content-type"), b"")
    return given.partition(b";")[0] == b"application/json"
