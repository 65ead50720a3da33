"""What the offline commands read: a file or a pipe, as a document, as lines or as a table."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Self

from orderguard.decoding import decode, encoding_of
from orderguard.documents.formats.plain import FENCE
from orderguard.errors import InvalidInputError
from orderguard.tables.grids import spooled
from orderguard.tables.table import MAX_BYTES

TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".json", ".jsonl", ".ndjson", ".parquet"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".zip"),
}


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    text: str

    @property
    def place(self) -> str:
        more = len(re.findall(r"\r\n?|\n", self.text.rstrip()))
        return f"lines {self.line} to {self.line + more}" if more else f"line {self.line}"


class Input:
    """An open file, or a copy of what was piped in. Use it in `with`."""

    def __init__(self, file: Path | None, encoding: str | None = None) -> None:
        self.path = file = None if file == Path("-") else file
        self.name = str(file or "standard input")
        self.suffix = Path(file.name.lower().removesuffix(".gz")).suffix if file else ""
        if not file and sys.stdin.isatty():
            raise InvalidInputError("name a FILE, or pipe the text in")
        try:
            "a".encode(encoding or "utf-8")
        except LookupError:
            raise InvalidInputError(f"no encoding is called {encoding!r}; try utf-8 or cp1252") from None
        self.encoding = encoding and codecs.lookup(encoding).name
        with self.reading():
            if file and file.is_file():
                self.stream: IO[bytes] = file.open("rb")
            else:
                with file.open("rb") if file else sys.stdin.buffer as pipe:
                    self.stream = spooled(pipe)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stream.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Puts the file's name in the errors of a block that reads it."""
        try:
            yield
        except OSError as error:
            raise InvalidInputError(f"cannot read {self.name}: {error.strerror}") from error
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.name}: {error}") from error

    def is_table(self, otherwise: str) -> bool:
        """Whether its name is a table's or a list of texts'. `otherwise` is the way to read any other."""
        if self.suffix in ("", ".txt") or not (self.path and self.path.is_file()):
            return self.suffix in TABLE_SUFFIXES
        if self.suffix not in TABLE_SUFFIXES:
            known = ", ".join([".txt", *sorted(TABLE_SUFFIXES)])
            raise InvalidInputError(
                f"{self.name}: {self.suffix} files are not read, only {known}: {otherwise}"
            )
        return True

    def is_at(self, path: Path) -> bool:
        """Whether it is this file under any name or, if it was piped in, has this file's content."""
        if not path.is_file():
            return False
        if self.path and self.path.is_file():
            return path.samefile(self.path)
        if not 0 < self.stream.seek(0, os.SEEK_END) == path.stat().st_size:
            return False
        self.stream.seek(0)
        return self.stream.read() == path.read_bytes()

    @cached_property
    def codec(self) -> str:
        """The encoding that it is read in."""
        return self.encoding or encoding_of(self.stream)

    def text(self) -> str:
        """All of it, with its own line breaks."""
        if self.stream.seek(0, os.SEEK_END) > MAX_BYTES:
            raise InvalidInputError(f"{self.name} holds more than {MAX_BYTES // 2**20} MiB: split it")
        self.stream.seek(0)
        try:
            return decode(self.stream.read(), self.codec)
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.name} cannot be read as text: {error}") from error

    def lines(self) -> list[Entry]:
        """The lines, each with its line break."""
        return [Entry(number, line) for number, line in enumerate(io.StringIO(self.text(), newline=""), 1)]

    def paragraphs(self) -> Iterator[Entry]:
        """The text, cut only after blank lines, which no sentence crosses, and never inside fenced code."""
        first, lines, fenced = 1, [], False
        for line in self.lines():
            lines.append(line.text)
            fenced ^= bool(FENCE.match(line.text))
            if line.text.isspace() and not fenced:
                yield Entry(first, "".join(lines))
                first, lines = line.line + 1, []
        yield Entry(first, "".join(lines))
