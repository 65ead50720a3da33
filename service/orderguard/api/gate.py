"""What every protocol's routes share: the API key, bounds on work, hang-ups, errors and metrics."""

import asyncio
import functools
import hmac
import inspect
import logging
import re
import time
from collections.abc import Callable, Iterable
from random import getrandbits
from typing import Any

from fastapi import APIRouter, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from orderguard import errors
from orderguard.api.bodies import SMALL_BYTES, BoundedRequest, SlowBodyError, field_values, most_texts
from orderguard.api.lanes import Lane, on_lane
from orderguard.api.problems import problem, status_of
from orderguard.api.replies import json_response
from orderguard.api.shortcuts import Handler, direct_handler
from orderguard.logs import requests_log
from orderguard.serving.calls import Call, current_call
from orderguard.serving.service import Service, missed_deadline

log = logging.getLogger(__name__)

CLIENT_CLOSED_REQUEST = 499
REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)

Refuse = Callable[[int, str], Response]
"""A protocol's reply to an error, from the native status and the message."""

INLINE_BYTES, INLINE_COMMAS = 2048, 32
"""A request within both is quicker to answer on the server's loop than to hand to a lane."""


def gated_router(
    service: Service, refuse: Refuse = problem, key_field: str | None = None, **options: Any
) -> APIRouter:
    """A router whose routes are all within the server's bounds. `key_field` can also carry the key."""

    class GatedRoute(APIRoute):
        def __init__(self, path: str, endpoint: Callable[..., Any], **settings: Any) -> None:
            super().__init__(path, _writing_in_pieces(endpoint, self), **settings)
            direct = direct_handler(endpoint, exclude_none=self.response_model_exclude_none)
            self.shortcut = direct and Gate(service, self.path, direct, refuse, key_field).handle

        def get_route_handler(self) -> Handler:
            return Gate(service, self.path, super().get_route_handler(), refuse, key_field).handle

    # The gate checks the key. This only describes it, which gives /docs a field to type it into.
    described = [Security(HTTPBearer(auto_error=False))] if service.settings.api_key else []
    return APIRouter(route_class=GatedRoute, dependencies=described, **options)


def shortcuts_of(routers: Iterable[APIRouter]) -> dict[str, Handler]:
    """The gated handler of each fixed path that needs nothing from FastAPI."""
    routes = [route for router in routers for route in router.routes if isinstance(route, APIRoute)]
    return {
        route.path: shortcut
        for route in routes
        if (shortcut := getattr(route, "shortcut", None)) and not route.param_convertors
    }


def _writing_in_pieces(endpoint: Callable[..., Any], route: APIRoute) -> Callable[..., Any]:
    @functools.wraps(endpoint)
    async def wrapped(**arguments: Any) -> Any:
        reply = await endpoint(**arguments)
        if not on_lane() or isinstance(reply, Response) or route.dependant.response_param_name:
            return reply
        return json_response(reply, route.status_code or 200, exclude_none=route.response_model_exclude_none)

    return wrapped if inspect.iscoroutinefunction(endpoint) else endpoint


class Gate:
    def __init__(
        self, service: Service, route: str, handler: Handler, refuse: Refuse, key_field: str | None
    ) -> None:
        self._service, self._route, self._handler = service, route, handler
        self._refuse, self._key_field = refuse, key_field
        self._meters = functools.cache(functools.partial(service.metrics.request_meters, route))

    async def handle(self, incoming: Request) -> Response:
        current_call.set(call := Call())
        most_texts.set(max(limits.max_texts for limits in self._service.limits))
        request = BoundedRequest(incoming, self._service.settings)
        given = request.headers.get("x-request-id", "")
        request_id = given if REQUEST_ID.fullmatch(given) else f"{getrandbits(128):032x}"
        try:
            response = await self._answer(request, call)
        except errors.OrderguardError as error:
            response = self._refuse(status_of(error), str(error))
            _forget(error)
        except SlowBodyError as error:
            response = self._refuse(408, str(error))
        except ClientDisconnect:
            response = Response(status_code=CLIENT_CLOSED_REQUEST)
        except asyncio.CancelledError:
            if not self._service.draining:
                raise
            response = self._refuse(503, "the server stopped before it could answer: retry")
        except Exception:
            log.exception("request %s failed", request_id, extra={"fields": {"request_id": request_id}})
            response = self._refuse(500, f"the server failed: its log has more under request {request_id}")
        finally:
            request.release()
        response.raw_headers.append((b"x-request-id", request_id.encode()))
        self._record(request, call, request_id, response.status_code)
        return response

    async def _answer(self, request: BoundedRequest, call: Call) -> Response:
        if key := self._service.settings.api_key:
            await self._authorize(request, key.get_secret_value())
        request.trust()
        body = await request.body()
        size = len(body) + len(request.scope["query_string"])
        try:
            if size <= INLINE_BYTES and body.count(b",") <= INLINE_COMMAS:
                return await _cancel_on_disconnect(self._handler, request)
            lane = request.app.state.lanes[size > SMALL_BYTES]
            return await _cancel_on_disconnect(functools.partial(self._on_lane, lane, call), request)
        except RequestValidationError as error:
            raise errors.InvalidInputError(_explain(error, request)) from error
        except HTTPException as error:
            if isinstance(error.__cause__, errors.OrderguardError):
                raise error.__cause__ from None
            raise errors.InvalidInputError(f"the body cannot be parsed: {error.detail}") from error

    async def _authorize(self, request: BoundedRequest, key: str) -> None:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        bearer = (
            bearer.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else ""
        )
        given, how = [bearer], "Authorization: Bearer KEY"
        if self._key_field and not bearer:
            how, content_type = self._key_field, request.headers.get("content-type", "")
            given = request.query_params.getlist(how) or list(
                field_values(await request.body(), content_type, how)
            )
        if not any(hmac.compare_digest(each.encode(errors="replace"), key.encode()) for each in given):
            raise errors.UnauthorizedError(f"the API key is missing or wrong: send it as `{how}`")

    async def _on_lane(self, lane: Lane, call: Call, request: Request) -> Response:
        """Runs the route on a lane, and keeps the deadline from here, since the lane may be too busy to."""
        began, outcome = time.monotonic(), lane.start(lambda: self._handler(request), call)
        try:
            seconds = min(limits.timeout for limits in self._service.limits)
            await asyncio.wait([outcome], timeout=seconds)
            if not outcome.done():
                served = self._service.models.get(call.model)
                seconds = served.settings.timeout if served else self._service.longest_timeout
                await asyncio.wait([outcome], timeout=began + seconds - time.monotonic())
            if not outcome.done():
                raise missed_deadline(seconds)
            return outcome.result()
        finally:
            if outcome.cancel():
                call.abandon()

    def _record(self, request: Request, call: Call, request_id: str, code: int) -> None:
        model, seconds = call.model, time.monotonic() - call.began
        if traces := request.app.state.traces:
            traces.record(
                call,
                request.headers,
                method=request.method,
                route=self._route,
                code=code,
                request_id=request_id,
            )
        count, duration = self._meters(model, code)
        count.inc()
        duration.observe(seconds)
        if requests_log.isEnabledFor(logging.INFO):
            fields = {"request_id": request_id, "model": model, "route": self._route, "code": code}
            requests_log.info("request", extra={"fields": fields | {"seconds": round(seconds, 4)}})


def _forget(error: BaseException | None) -> None:
    """Frees what a refused request had built. Its error is in a cycle with the future that carried it."""
    while error and error.__traceback__:
        error.__traceback__, error = None, error.__cause__ or error.__context__


async def _cancel_on_disconnect(handler: Handler, request: Request) -> Response:
    """Runs the handler until the client disconnects, which is the only message left after the body."""
    handling = asyncio.current_task()
    assert handling

    async def watch() -> None:
        await request.receive()
        handling.cancel()

    watcher = asyncio.create_task(watch())
    try:
        return await handler(request)
    except asyncio.CancelledError:
        if watcher.done() and not watcher.cancelled() and not handling.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


def _explain(error: RequestValidationError, request: Request) -> str:
    if isinstance(error.body, bytes):
        sent = request.headers.get("content-type", "none")
        return f"send JSON with `content-type: application/json`, not {sent!r}"
    problems = error.errors()
    return "; ".join(
        f"`{'.'.join(map(str, each['loc'][1:]))[:80] or 'body'}`: {each['msg']}" for each in problems[:3]
    )
