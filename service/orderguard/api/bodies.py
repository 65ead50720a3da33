"""Reads a request's body within limits on size, time and memory, and its JSON within one on values."""

import asyncio
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fastapi import Request
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from orderguard.api.problems import SlowBodyError, unreadable_json
from orderguard.errors import OverloadedError, TooLargeError
from orderguard.runtime.devices import release_free_memory
from orderguard.serving.context import request_context
from orderguard.serving.monitor import Monitor

INLINE_BYTES, INLINE_COMMAS = 2048, 32
"""A request within both is quicker to answer on the event loop than to hand to the executor."""
SMALL_BYTES = 64 * 2**10
"""The size up to which a body is always read, so that large ones cannot crowd it out."""
LARGEST_BODIES = 8
"""The memory for all larger bodies in progress, as a multiple of `max_body_bytes`."""
CONNECTION_BYTES = 4096
"""What an upload with no key is charged before it has sent anything."""
TRIM_SECONDS = 0.25
"""How long after the last large request its memory goes back to the system."""
VALUES_PER_TEXT, OTHER_VALUES = 4, 8192
"""The JSON values that a body may hold for each text that it may hold, and for its options."""


@dataclass
class LimitBody:
    """Reads the whole body before the route does. `is_json` says that FastAPI will parse it."""

    app: ASGIApp
    service: Monitor
    is_json: bool

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        uploads: Uploads = scope["app"].state.uploads
        body = await uploads.read(Request(scope, receive))
        try:
            size = len(body) + len(scope["query_string"])
            request_context().is_large = size > INLINE_BYTES or body.count(b",") > INLINE_COMMAS
            if self.is_json:
                _check_values(body, self.service)
            await self.app(scope, replaying(body, receive), send)
        finally:
            uploads.release(len(body))


def replaying(body: bytes, receive: Receive) -> Receive:
    """A `receive` that first gives a body which has already been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again


class Uploads:
    """The memory that all bodies in progress share.

    Those that may yet show a key have a budget of their own, in which the oldest gives way to a new one.
    So callers with no key keep out nobody who has one, whether it is in a header or in the body.
    """

    def __init__(self, service: Monitor) -> None:
        self._service = service
        self.authenticated_bytes = self.unauthenticated_bytes = 0
        self._unauthenticated: dict[asyncio.Timeout, int] = {}

    @property
    def _budget(self) -> int:
        return LARGEST_BODIES * max(self._service.settings.max_body_bytes, SMALL_BYTES)

    async def read(self, request: Request) -> bytes:
        """The body, which counts against the budget until it is released."""
        held = 0

        def charge(size: int) -> None:
            nonlocal held
            if size > SMALL_BYTES:
                self.authenticated_bytes += size - held
                held = size
                if self.authenticated_bytes > self._budget:
                    raise OverloadedError("too many large requests are in progress: retry shortly")

        try:
            return await self._read(request, asyncio.timeout(self._service.settings.timeout), charge)
        except BaseException:
            self.release(held)
            raise

    def release(self, size: int) -> None:
        if size > SMALL_BYTES:
            self.authenticated_bytes -= size
            if not self.authenticated_bytes:
                # Each thread keeps the memory that it has freed, so their peaks would add up.
                asyncio.get_running_loop().call_later(TRIM_SECONDS, release_free_memory)

    async def read_unauthenticated(self, request: Request) -> bytes:
        timeout = asyncio.timeout(self._service.settings.timeout)
        self._unauthenticated[timeout] = 0

        def charge(size: int) -> None:
            if timeout not in self._unauthenticated:
                return
            self.unauthenticated_bytes += size + CONNECTION_BYTES - self._unauthenticated[timeout]
            self._unauthenticated[timeout] = size + CONNECTION_BYTES
            while self.unauthenticated_bytes > self._budget:
                oldest = next(iter(self._unauthenticated))
                self.unauthenticated_bytes -= self._unauthenticated.pop(oldest)
                if not oldest.expired():
                    oldest.reschedule(0)

        try:
            return await self._read(request, timeout, charge)
        except SlowBodyError:
            if timeout in self._unauthenticated:
                raise
            raise OverloadedError("too many uploads with no key are in progress: retry") from None
        finally:
            self.unauthenticated_bytes -= self._unauthenticated.pop(timeout, 0)

    async def _read(self, request: Request, timeout: asyncio.Timeout, charge: Callable[[int], None]) -> bytes:
        self._check_size(int(request.headers.get("content-length", 0)))
        content, has_more = bytearray(), True
        try:
            async with timeout:
                charge(0)
                while has_more:
                    if (message := await request.receive())["type"] == "http.disconnect":
                        raise ClientDisconnect
                    content += message.get("body", b"")
                    has_more = message.get("more_body", False)
                    self._check_size(len(content))
                    charge(len(content))
        except TimeoutError:
            seconds = self._service.settings.timeout
            raise SlowBodyError(f"the body did not arrive within {seconds:g} s") from None
        return bytes(content)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._service.settings.max_body_bytes):
            raise TooLargeError(f"a request's body may have {limit} bytes: send less text at once")


def read_json(content: bytes, service: Monitor) -> Any:
    """Parses JSON for a route that reads its own body."""
    _check_values(content, service)
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise unreadable_json(error) from error


def _check_values(content: bytes, service: Monitor) -> None:
    """Counts JSON's values before it is parsed: each costs far more to parse and validate than to send."""
    if len(content) <= OTHER_VALUES:
        return
    texts = max(limits.max_texts for limits in service.limits)
    most = VALUES_PER_TEXT * texts + OTHER_VALUES
    if _has_more_values(content.decode(json.detect_encoding(content), "replace"), most):
        raise TooLargeError(f"a request may hold {texts} texts, and its JSON {most} values: send several")


def _has_more_values(text: str, most: int) -> bool:
    """Counts the commas and closed brackets outside strings. Brackets that only nest are the parser's."""
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    if unescaped.count('"') > 4 * most:
        return True
    structure = "".join(unescaped.split('"')[::2])
    commas = structure.count(",")
    return commas + (commas and structure.count("]") + structure.count("}")) > most
