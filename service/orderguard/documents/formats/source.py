"""Edits a file's own text, so that all that is not translated comes back as it was."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TypeVar

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.passages import Nested, Part, Written
from orderguard.errors import MalformedFileError

T = TypeVar("T")
Edit = tuple[int, int, Written]

NEWLINE = re.compile(r"\r\n?|\n")
LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


def edited(text: str, edits: Iterable[Edit]) -> Iterator[Part]:
    """The text with each span replaced. The spans are in order."""
    done = 0
    for start, end, part in edits:
        yield text[done:start]
        yield replaced(text[start:end], part) if isinstance(part, str) else part
        done = end
    yield text[done:]


def replaced(source: str, new: str) -> Nested:
    """Text that stands in the place of some of the source, and needs no model."""
    return Nested(source, (), partial(str, new))


def newline_of(text: str) -> str:
    return match[0] if (match := NEWLINE.search(text)) else "\n"


def malformed(format: str, text: str, index: int, reason: str) -> MalformedFileError:
    """The error for a fault at a character of the text."""
    return MalformedFileError(format, line_at(text, index), reason)


def line_at(text: str, index: int) -> int:
    """The number of a character's line."""
    return 1 + text.count("\n", 0, index) + text.count("\r", 0, index) - text.count("\r\n", 0, index)


def read_twice(read: Callable[[], Iterator[T]]) -> Iterator[T]:
    """So a fault at a file's end is found before any of it is translated, and little is held."""
    for _ in read():
        stop_if_cancelled()
    return read()


def as_bytes(text: str, format: str) -> bytes:
    """UTF-8, for a parser that counts in bytes."""
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise malformed(format, text, error.start, "half of a surrogate pair") from error
