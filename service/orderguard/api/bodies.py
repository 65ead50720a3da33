"""Reads a request's body within limits on size, time and memory, and its JSON within one on values."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from itertools import islice
from typing import Any, ClassVar
from urllib.parse import unquote_plus, unquote_to_bytes

from fastapi import Request

from orderguard.errors import InvalidInputError, OverloadedError, TooLargeError
from orderguard.settings import Settings

SMALL_BYTES = 64 * 2**10
"""The size up to which a body is always read, so that large ones cannot crowd it out."""
LARGEST_BODIES = 8
"""The memory for all larger bodies in progress, as a multiple of `max_body_bytes`."""
CONNECTION_BYTES = 4096
"""What an upload with no key is charged before it has sent anything."""
VALUES_PER_TEXT, OTHER_VALUES = 4, 8192
"""The JSON values that a body may hold for each text that it may hold, and for its options."""
LONGEST_KEY = 8192

most_texts: ContextVar[int] = ContextVar("most_texts", default=Settings.model_fields["max_texts"].default)


class SlowBodyError(Exception):
    """The caller stopped sending."""


class BoundedRequest(Request):
    """A request that reads its body within the limits. Call `release` at the end.

    Until it is `trusted`, it draws on a budget of its own, where the oldest upload gives way to a new one.
    So callers with no key keep out nobody who has one, whether it is in a header or in the body.
    """

    _held_by_all: ClassVar[int] = 0
    _held_by_strangers: ClassVar[int] = 0
    _strangers: ClassVar[dict[int, "BoundedRequest"]] = {}

    def __init__(self, request: Request, settings: Settings) -> None:
        super().__init__(request.scope, request.receive)
        self._settings = settings
        self._held = 0
        self._trusted = self._evicted = False

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            self._check_size(int(self.headers.get("content-length", 0)))
            try:
                async with asyncio.timeout(self._settings.timeout) as self._patience:
                    self._body = await self._read()
            except TimeoutError:
                if self._evicted:
                    raise OverloadedError("too many uploads with no key are in progress: retry") from None
                raise SlowBodyError(f"the body did not arrive within {self._settings.timeout:g} s") from None
            finally:
                if not self._trusted:
                    self.release()
        return self._body

    async def json(self) -> Any:
        if not hasattr(self, "_json"):
            self._json = read_json(await self.body())
        return self._json

    def trust(self) -> None:
        self._trusted = True
        self._hold(len(getattr(self, "_body", b"")))

    def release(self) -> None:
        if self._strangers.pop(id(self), None) is not None:
            BoundedRequest._held_by_strangers -= self._held
        else:
            BoundedRequest._held_by_all -= self._held
        self._held = 0

    async def _read(self) -> bytes:
        content = bytearray()
        self._hold(0)
        async for chunk in self.stream():
            content += chunk
            self._check_size(len(content))
            if chunk:
                self._hold(len(content))
        return bytes(content)

    def _hold(self, size: int) -> None:
        budget = LARGEST_BODIES * max(self._settings.max_body_bytes, SMALL_BYTES)
        if not (self._trusted or self._evicted):
            self._strangers[id(self)] = self
            BoundedRequest._held_by_strangers += size + CONNECTION_BYTES - self._held
            self._held = size + CONNECTION_BYTES
            while self._held_by_strangers > budget:
                next(iter(self._strangers.values()))._evict()
        elif self._trusted and size > SMALL_BYTES:
            BoundedRequest._held_by_all += size - self._held
            self._held = size
            if self._held_by_all > budget:
                raise OverloadedError("too many large requests are in progress: retry shortly")

    def _evict(self) -> None:
        self.release()
        self._evicted = True
        if not self._patience.expired():
            self._patience.reschedule(0)

    def _check_size(self, size: int) -> None:
        if size > (limit := self._settings.max_body_bytes):
            raise TooLargeError(f"a request's body may have {limit} bytes: send less text at once")


def read_json(content: bytes) -> Any:
    """Parses JSON, after counting its values: each costs far more to parse and validate than to send."""
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
        if _has_more_values(text, most := VALUES_PER_TEXT * most_texts.get() + OTHER_VALUES):
            raise TooLargeError(
                f"a request may hold {most_texts.get()} texts, and its JSON {most} values: send several"
            )
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidInputError(
            f"the body is not valid JSON: {error.msg} at character {error.pos}"
        ) from error
    except (ValueError, RecursionError) as error:
        raise InvalidInputError(
            "the body cannot be parsed: send UTF-8 JSON that is not deeply nested"
        ) from error


def _has_more_values(text: str, most: int) -> bool:
    """Counts the commas and closed brackets outside strings. Brackets that only nest are the parser's."""
    if len(text) <= most:
        return False
    unescaped = text.replace("\\\\", "").replace('\\"', "")
    if unescaped.count('"') > 4 * most:
        return True
    structure = "".join(unescaped.split('"')[::2])
    commas = structure.count(",")
    return commas + (commas and structure.count("]") + structure.count("}")) > most


def unquote(value: bytes) -> str:
    """A form's value, decoded in pieces that end before a `%`. All at once takes 70 times its size."""
    pieces = re.finditer(rb"(?s).{1,65536}[^%]*", value.replace(b"+", b" "))
    return b"".join(unquote_to_bytes(piece[0]) for piece in pieces).decode()


def field_values(content: bytes, content_type: str, name: str) -> Iterator[str]:
    """What a short field seems to hold in JSON, a multipart form or a form, found without parsing them."""
    text, most = content.decode(json.detect_encoding(content), "replace"), f"{{0,{LONGEST_KEY}}}"
    read: Callable[[str], str]
    if "multipart/" in content_type.lower():
        pattern, read = rf'name="?{name}"?\r\n(?:[^\r\n]{{1,200}}\r\n){{0,8}}\r\n([^\r]{most})', str
    elif text.lstrip().startswith("{"):
        pattern, read = rf'"{name}"\s{most}:\s{most}("(?:[^"\\]|\\.){most}")', json.loads
    else:
        pattern, read = rf"{name}(?<![^&]{name})=([^&]{most})", unquote_plus
    for match in islice(re.finditer(pattern, text), 16):
        with suppress(ValueError):
            yield read(match[1])
