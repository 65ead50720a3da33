"""JSON Lines, and JSON arrays of objects."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import IO

from orderguard.errors import InvalidInputError, first_line
from orderguard.tables.table import Answered, Grid, Row, cell_value, check_size

Record = tuple[int, dict[str, object], str]
"""An object's line, its content, and its text."""


def read(lines: Callable[[], Iterator[str]], encoding: str) -> Grid:
    """Every key that any object has, as a header, then the objects' values."""
    keys = list(dict.fromkeys(key for _, record, _ in _records(lines()) for key in record))

    def rows() -> Iterator[Row]:
        yield Row(0, keys)
        for line, record, source in _records(lines()):
            yield Row(line, [record.get(key, ...) for key in keys], source)

    return Grid(kind="json", rows=rows, encoding=encoding)


def _records(lines: Iterator[str]) -> Iterator[Record]:
    """Streams while each line is a whole object. From the first that is not, the rest is read at once."""
    for number, line in enumerate(lines, 1):
        record = None
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
        if isinstance(record, dict):
            yield number, record, line.strip()
        elif line.strip():
            yield from _objects("".join(_within_limit(chain([line], lines))), number)


def _within_limit(lines: Iterable[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        check_size(size := size + len(line))
        yield line.rstrip("\r\n") + "\n"


def _objects(text: str, line: int) -> Iterator[Record]:
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    start = end = 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else first_line(error)
            raise InvalidInputError(f"line {line} is not valid JSON ({cause})") from error
        if not isinstance(record, dict):
            raise InvalidInputError(f"line {line} is not a JSON object")
        yield line, record, re.sub(r"\n\s*", " ", text[start:end])


def json_line(value: object) -> bytes:
    # A lone surrogate becomes its escape, which is what JSON spells it with.
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


def write_lines(stream: IO[bytes], answered: Answered) -> None:
    stream.writelines(_lines(answered))


def write_array(stream: IO[bytes], answered: Answered) -> None:
    stream.write(b"[")
    for index, line in enumerate(_lines(answered)):
        stream.write((b",\n" if index else b"\n") + line[:-1])
    stream.write(b"\n]\n")


def _lines(answered: Answered) -> Iterator[bytes]:
    """An object that came from JSON keeps its spelling, and so every digit of its numbers."""
    keys = answered.table.keys()
    for row, added in answered.rows:
        new = dict(zip(answered.added, added, strict=True))
        if answered.table.grid.kind != "json":
            yield json_line(dict(zip(keys, map(cell_value, row.cells), strict=False)) | new)
        elif row.source[1:-1].strip():
            yield row.source[:-1].encode() + b", " + json_line(new)[1:]
        else:
            yield json_line(new)
