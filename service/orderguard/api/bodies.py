"""Reads a request's body within limits on its size, its time, and the memory of all large ones together."""

import asyncio
from typing import ClassVar

from fastapi import Request

from orderguard.errors import OverloadedError, TooLargeError
from orderguard.settings import Settings

SMALL_BYTES = 64 * 2**10
"""A body up to this size is always read, so large ones cannot crowd it out."""
LARGEST_BODIES = 8
"""The larger bodies in progress may add up to this many of the largest size."""


class SlowBodyError(Exception):
    """The caller stopped sending."""


class BoundedRequest(Request):
    """Stops reading at a limit, whether or not the body's length was declared. Call `release` at the end."""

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
                    raise OverloadedError("too many large requests are in progress: retry shortly")
        return bytes(content)

    def _hold(self, size: int) -> None:
        if size != self._held:
            BoundedRequest._held_by_all += size - self._held
            self._held = size

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise TooLargeError(f"a request's body may have {limit} bytes: send less text at once")
