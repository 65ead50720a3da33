"""ASGI middleware for request ids, metrics, logs and traces, for errors, and for callers who hang up."""

import asyncio
import functools
import logging
import re
import time
from dataclasses import dataclass
from random import getrandbits

from fastapi import Response
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orderguard.api.problems import Refuse, no_such_route, status_of
from orderguard.errors import OrderguardError
from orderguard.logs import requests_log
from orderguard.serving.context import RequestContext, current_request
from orderguard.serving.monitor import Monitor

log = logging.getLogger(__name__)

CLIENT_CLOSED_REQUEST = 499
REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)


class RecordRequests:
    """Gives each request an id, and then counts, logs and traces it."""

    def __init__(self, app: ASGIApp, service: Monitor, route: str) -> None:
        self._app, self._route = app, route
        self._meters = functools.cache(functools.partial(service.metrics.request_meters, route))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        given = Headers(scope=scope).get("x-request-id", "")
        context = RequestContext(given if REQUEST_ID.fullmatch(given) else f"{getrandbits(128):032x}")
        current_request.set(context)

        async def send_and_record(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], (b"x-request-id", context.id.encode())]
                self._record(scope, context, message["status"])
            await send(message)

        await self._app(scope, receive, send_and_record)

    def _record(self, scope: Scope, context: RequestContext, code: int) -> None:
        seconds = time.monotonic() - context.began
        count, duration = self._meters(context.model, code)
        count.inc()
        duration.observe(seconds)
        if traces := scope["app"].state.traces:
            traces.record(context, Headers(scope=scope), method=scope["method"], route=self._route, code=code)
        if requests_log.isEnabledFor(logging.INFO):
            fields = {"request_id": context.id, "model": context.model, "route": self._route, "code": code}
            requests_log.info("request", extra={"fields": fields | {"seconds": round(seconds, 4)}})


@dataclass
class AnswerErrors:
    """Answers whatever a route raises, in its protocol's form."""

    app: ASGIApp
    service: Monitor
    refuse: Refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self.app(scope, receive, send)
            return
        except OrderguardError as error:
            response = self.refuse(status_of(error), str(error))
            _clear_tracebacks(error)
        except HTTPException as error:
            response = no_such_route(error, self.refuse)
        except ClientDisconnect:
            response = Response(status_code=CLIENT_CLOSED_REQUEST)
        except asyncio.CancelledError:
            if not self.service.draining:
                raise
            response = self.refuse(503, "the server stopped before it could answer: retry")
        except Exception:
            request_id = current_request.get().id
            log.exception("request %s failed", request_id, extra={"fields": {"request_id": request_id}})
            response = self.refuse(500, f"the server failed: its log has more under request {request_id}")
        await response(scope, receive, send)


def _clear_tracebacks(error: BaseException | None) -> None:
    """Frees what a refused request had built. Its error is in a cycle with the future that carried it."""
    while error and error.__traceback__:
        error.__traceback__, error = None, error.__cause__ or error.__context__


@dataclass
class CancelOnDisconnect:
    """Cancels a route when its caller hangs up before the reply. The body must come as one message."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, handling = await receive(), asyncio.current_task()
        assert handling

        async def receive_body() -> Message:
            return body

        async def watch() -> None:
            await receive()  # After the body, the only message is the disconnect.
            handling.cancel()

        async def send_unwatched(message: Message) -> None:
            watcher.cancel()
            await send(message)

        watcher = asyncio.create_task(watch())
        try:
            await self.app(scope, receive_body, send_unwatched)
        except asyncio.CancelledError:
            if watcher.done() and not watcher.cancelled() and not handling.uncancel():
                raise ClientDisconnect from None
            raise
        finally:
            watcher.cancel()
