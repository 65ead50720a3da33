"""Reads forms in memory. Starlette's parsers replace bytes that are not UTF-8, and write to disk."""

import math
import re
from typing import Any, NamedTuple
from urllib.parse import unquote_to_bytes

from python_multipart import create_form_parser
from python_multipart.multipart import Field, File

from orderguard.cancellation import stop_if_cancelled
from orderguard.errors import InvalidInputError

MOST_FIELDS = 32
STEP_BYTES = 2**16
UNREADABLE = f"the form cannot be read: it must be UTF-8, with at most {MOST_FIELDS} fields"


class Upload(NamedTuple):
    name: str
    content: bytes


def read_urlencoded(content: bytes) -> list[tuple[str, str]]:
    if content.count(b"&") >= MOST_FIELDS:
        raise InvalidInputError(UNREADABLE)
    fields = (field.partition(b"=") for field in content.split(b"&") if field)
    try:
        return [(_unquote(name), _unquote(value)) for name, _, value in fields]
    except UnicodeDecodeError as error:
        raise InvalidInputError(UNREADABLE) from error


def _unquote(value: bytes) -> str:
    """Decodes in pieces that end before a `%`. All at once takes 70 times the value's size."""
    decoded = []
    for piece in re.finditer(rb"(?s).{1,%d}[^%%]*" % STEP_BYTES, value.replace(b"+", b" ")):
        stop_if_cancelled()
        decoded.append(unquote_to_bytes(piece[0]))
    return b"".join(decoded).decode()


def read_multipart(content: bytes, content_type: str) -> list[tuple[str, Any]]:
    """Each part's name, with its text or its Upload."""
    parts: list[Field | File] = []
    headers, config = {"Content-Type": content_type.encode("latin-1")}, {"MAX_MEMORY_FILE_SIZE": math.inf}
    try:
        parser = create_form_parser(headers, parts.append, parts.append, config)
        for start in range(0, len(content), STEP_BYTES):
            stop_if_cancelled()
            parser.write(content[start : start + STEP_BYTES])
            if len(parts) > MOST_FIELDS:
                raise InvalidInputError(UNREADABLE)
        parser.finalize()
        return [((part.field_name or b"").decode(), _value(part)) for part in parts]
    except ValueError as error:
        raise InvalidInputError(UNREADABLE) from error


def _value(part: Field | File) -> str | Upload:
    if isinstance(part, Field):
        return (part.value or b"").decode()
    part.file_object.seek(0)
    return Upload((part.file_name or b"").decode(errors="replace"), part.file_object.read())
