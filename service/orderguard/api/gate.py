"""What every protocol's routes share: the key, the size limit, hang-ups, errors and request metrics."""

import asyncio
import hmac
import re
import time
from collections.abc import Awaitable, Callable, Coroutine
from secrets import token_hex
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from orderguard.api.problems import problem, status_of
from orderguard.errors import InvalidInputError, OrderguardError, TooLargeError, UnauthorizedError
from orderguard.logs import requests_log
from orderguard.serving.service import Service, chosen_model

CALLER_LEFT = 499
REQUEST_ID = re.compile(r"[\w.:=-]{1,128}", re.ASCII)

Refuse = Callable[[int, str], Response]
"""A protocol's reply to an error, from the native status and the message."""
FindKey = Callable[[Request], Awaitable[str]]
Handler = Callable[[Request], Coroutine[Any, Any, Response]]


async def bearer_key(request: Request) -> str:
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    return key.strip().encode("latin-1").decode(errors="replace") if scheme.lower() == "bearer" else ""


def gated_router(
    service: Service, refuse: Refuse = problem, find_key: FindKey = bearer_key, **options: Any
) -> APIRouter:
    class GatedRoute(APIRoute):
        def get_route_handler(self) -> Handler:
            return Gate(service, self.path, super().get_route_handler(), refuse, find_key).handle

    return APIRouter(route_class=GatedRoute, **options)


class BoundedRequest(Request):
    """Stops reading at the limit, whether or not the body's length was declared."""

    limit: int

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            content = bytearray()
            self._check(int(self.headers.get("content-length", 0)))
            async for chunk in self.stream():
                content += chunk
                self._check(len(content))
            self._body = bytes(content)
        return self._body

    def _check(self, size: int) -> None:
        if size > self.limit:
            raise TooLargeError(f"a request's body may have {self.limit} bytes: send less text at once")


class Gate:
    def __init__(
        self, service: Service, route: str, handler: Handler, refuse: Refuse, find_key: FindKey
    ) -> None:
        self._service, self._route, self._handler = service, route, handler
        self._refuse, self._find_key = refuse, find_key

    async def handle(self, incoming: Request) -> Response:
        began = time.perf_counter()
        chosen_model.set("")
        request = BoundedRequest(incoming.scope, incoming.receive)
        request.limit = self._service.settings.max_body_bytes
        try:
            await self._authorize(request)
            await request.body()
            response = await self._unless_caller_leaves(request)
        except OrderguardError as error:
            response = self._refuse(status_of(error), str(error))
        except ClientDisconnect:
            response = Response(status_code=CALLER_LEFT)
        self._account(request, response, time.perf_counter() - began)
        return response

    def _account(self, request: Request, response: Response, seconds: float) -> None:
        metrics, model, code = self._service.metrics, chosen_model.get(), response.status_code
        metrics.requests.labels(model, self._route, code).inc()
        metrics.request_duration.labels(model, self._route).observe(seconds)
        given = request.headers.get("x-request-id", "")
        request_id = response.headers["x-request-id"] = (
            given if REQUEST_ID.fullmatch(given) else token_hex(16)
        )
        fields = {"request_id": request_id, "model": model, "route": self._route, "code": code}
        requests_log.info("request", extra={"fields": fields | {"seconds": round(seconds, 4)}})

    async def _authorize(self, request: Request) -> None:
        if expected := self._service.settings.api_key:
            given = await self._find_key(request)
            if not hmac.compare_digest(given.encode(errors="replace"), expected.get_secret_value().encode()):
                raise UnauthorizedError(
                    "the API key is missing or wrong: send it as `Authorization: Bearer KEY`"
                )

    async def _unless_caller_leaves(self, request: Request) -> Response:
        """Once the body has been read, the only message left to receive is a disconnection."""
        handling = asyncio.current_task()
        assert handling

        async def watch() -> None:
            await request.receive()
            handling.cancel()

        watcher = asyncio.create_task(watch())
        try:
            return await self._handler(request)
        except asyncio.CancelledError:
            if watcher.done() and not handling.uncancel():
                raise ClientDisconnect from None
            raise
        except RequestValidationError as error:
            raise InvalidInputError(_explain(error, request)) from error
        except HTTPException as error:
            raise InvalidInputError(
                "the body cannot be parsed: send UTF-8 JSON that is not deeply nested"
            ) from error
        finally:
            watcher.cancel()


def _explain(error: RequestValidationError, request: Request) -> str:
    if isinstance(error.body, bytes):
        sent = request.headers.get("content-type", "none")
        return f"send JSON with `content-type: application/json`, not {sent!r}"
    problems = error.errors()
    if problems[0]["type"] == "json_invalid":
        return (
            f"the body is not valid JSON: {problems[0]['ctx']['error']} at character {problems[0]['loc'][-1]}"
        )
    return "; ".join(
        f"`{'.'.join(map(str, each['loc'][1:]))[:80] or 'body'}`: {each['msg']}" for each in problems[:3]
    )
