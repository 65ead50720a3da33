"""What every protocol's routes share: the API key, body limits, disconnects, errors and request metrics."""

import asyncio
import functools
import hmac
import logging
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from secrets import token_hex
from typing import Any, ClassVar

from fastapi import APIRouter, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from orderguard import errors
from orderguard.api.problems import problem, status_of
from orderguard.logs import requests_log
from orderguard.serving.service import Service, chosen_model
from orderguard.settings import Settings

log = logging.getLogger(__name__)

CLIENT_CLOSED_REQUEST = 499
REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)

Refuse = Callable[[int, str], Response]
"""A protocol's reply to an error, from the native status and the message."""
FindKey = Callable[[Request], Awaitable[str]]
Handler = Callable[[Request], Coroutine[Any, Any, Response]]

SMALL_BYTES = 64 * 2**10
"""The size up to which a body is always read, so that large ones cannot crowd it out."""
LARGEST_BODIES = 8
"""The memory for all larger bodies in progress, as a multiple of `max_body_bytes`."""


class SlowBodyError(Exception):
    """The caller stopped sending."""


class BoundedRequest(Request):
    """A request that reads its body within limits on size, time and memory. Call `release` at the end."""

    _held_by_all: ClassVar[int] = 0

    def __init__(self, request: Request, settings: Settings) -> None:
        super().__init__(request.scope, request.receive)
        self._settings = settings
        self._held = 0

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._check_size(int(self.headers.get("content-length", 0)))
            try:
                async with asyncio.timeout(self._settings.timeout):
                    self._body = await self._read()
            except TimeoutError:
                raise SlowBodyError(f"the body did not arrive within {self._settings.timeout:g} s") from None
        return self._body

    def release(self) -> None:
        self._hold(0)

    async def _read(self) -> bytes:
        content = bytearray()
        async for chunk in self.stream():
            content += chunk
            self._check_size(len(content))
            if chunk and len(content) > SMALL_BYTES:
                self._hold(len(content))
                if self._held_by_all > LARGEST_BODIES * self._settings.max_body_bytes:
                    raise errors.OverloadedError("too many large requests are in progress: retry shortly")
        return bytes(content)

    def _hold(self, size: int) -> None:
        if size != self._held:
            BoundedRequest._held_by_all += size - self._held
            self._held = size

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise errors.TooLargeError(f"a request's body may have {limit} bytes: send less text at once")


async def bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else ""


def gated_router(
    service: Service, refuse: Refuse = problem, find_key: FindKey = bearer_key, **options: Any
) -> APIRouter:
    class GatedRoute(APIRoute):
        def get_route_handler(self) -> Handler:
            return Gate(service, self.path, super().get_route_handler(), refuse, find_key).handle

    # The gate checks the key. This only describes it, which gives /docs a field to type it into.
    described = [Security(HTTPBearer(auto_error=False))] if service.settings.api_key else []
    return APIRouter(route_class=GatedRoute, dependencies=described, **options)


class Gate:
    def __init__(
        self, service: Service, route: str, handler: Handler, refuse: Refuse, find_key: FindKey
    ) -> None:
        self._service, self._route, self._handler = service, route, handler
        self._refuse, self._find_key = refuse, find_key
        self._meters = functools.cache(functools.partial(service.metrics.request_meters, route))

    async def handle(self, incoming: Request) -> Response:
        began = time.perf_counter()
        chosen_model.set("")
        request = BoundedRequest(incoming, self._service.settings)
        given = request.headers.get("x-request-id", "")
        request_id = given if REQUEST_ID.fullmatch(given) else token_hex(16)
        try:
            response = await self._answer(request)
        except errors.OrderguardError as error:
            response = self._refuse(status_of(error), str(error))
        except SlowBodyError as error:
            response = self._refuse(408, str(error))
        except ClientDisconnect:
            response = Response(status_code=CLIENT_CLOSED_REQUEST)
        except Exception:
            log.exception("request %s failed", request_id, extra={"fields": {"request_id": request_id}})
            response = self._refuse(500, f"the server failed: its log has more under request {request_id}")
        finally:
            request.release()
        response.raw_headers.append((b"x-request-id", request_id.encode()))
        self._record(request_id, response.status_code, time.perf_counter() - began)
        return response

    async def _answer(self, request: Request) -> Response:
        try:
            if key := self._service.settings.api_key:
                _authorize(await self._find_key(request), key.get_secret_value())
            await request.body()
            return await _cancel_on_disconnect(self._handler, request)
        except RequestValidationError as error:
            raise errors.InvalidInputError(_explain(error, request)) from error
        except HTTPException as error:
            raise errors.InvalidInputError(
                "the body cannot be parsed: send UTF-8 JSON that is not deeply nested"
            ) from error

    def _record(self, request_id: str, code: int, seconds: float) -> None:
        model = chosen_model.get()
        count, duration = self._meters(model, code)
        count.inc()
        duration.observe(seconds)
        if requests_log.isEnabledFor(logging.INFO):
            fields = {"request_id": request_id, "model": model, "route": self._route, "code": code}
            requests_log.info("request", extra={"fields": fields | {"seconds": round(seconds, 4)}})


def _authorize(given: str, expected: str) -> None:
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise errors.UnauthorizedError(
            "the API key is missing or wrong: send it as `Authorization: Bearer KEY`"
        )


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
        if watcher.done() and not handling.uncancel():
            raise ClientDisconnect from None
        raise
    finally:
        watcher.cancel()


def _explain(error: RequestValidationError, request: Request) -> str:
    if isinstance(error.body, bytes):
        sent = request.headers.get("content-type", "none")
        return f"send JSON with `content-type: application/json`, not {sent!r}"
    problems = error.errors()
    if problems[0]["type"] == "json_invalid":
        reason, at = problems[0]["ctx"]["error"], problems[0]["loc"][-1]
        return f"the body is not valid JSON: {reason} at character {at}"
    return "; ".join(
        f"`{'.'.join(map(str, each['loc'][1:]))[:80] or 'body'}`: {each['msg']}" for each in problems[:3]
    )
