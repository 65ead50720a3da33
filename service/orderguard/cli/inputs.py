"""What the offline commands read: a file or a pipe, as a document, as lines or as a table."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from orderguard.errors import InvalidInputError
from orderguard.text.decoding import decode
from orderguard.text.grids import MAX_BYTES
from orderguard.text.plain import FENCE
from orderguard.text.tables import read_table

TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".xlsx", ".xls", ".ods"}
HTML_SUFFIXES = {".html", ".htm", ".xhtml"}

_LINE = re.compile(r"[^\r\n]*+(?:\r\n|\r|\n)?")
_CHARSET = re.compile(r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)([\w-]+)""", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Entry:
    line: int
    text: str
    pair: str | None = None

    @property
    def place(self) -> str:
        more = len(re.findall(r"\r\n?|\n", self.text.rstrip()))
        return f"lines {self.line} to {self.line + more}" if more else f"line {self.line}"


class Input:
    def __init__(self, file: Path | None) -> None:
        file = None if file == Path("-") else file
        self.name = str(file or "standard input")
        self.suffix = Path(file.name.lower().removesuffix(".gz")).suffix if file else ""
        if not file and sys.stdin.isatty():
            raise InvalidInputError("name a FILE, or pipe the text in")
        try:
            with file.open("rb") if file else sys.stdin.buffer as stream:
                self._content = stream.read(MAX_BYTES + 1)
        except OSError as error:
            raise InvalidInputError(f"cannot read {self.name}: {error.strerror}") from error
        if len(self._content) > MAX_BYTES:
            raise InvalidInputError(f"{self.name} holds more than {MAX_BYTES // 2**20} MiB: split it")

    def lines(self) -> list[Entry]:
        """The lines, each with its line break."""
        return [Entry(number, line) for number, line in enumerate(_LINE.findall(self._text()), 1) if line]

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

    def page(self) -> Entry:
        """HTML that declares UTF-8, as its translation will be, if it declared a charset at all."""
        return Entry(1, _CHARSET.sub(_declare_utf8, self._text(), count=1))

    def rows(self, *, with_pairs: bool) -> list[Entry]:
        rows = read_table(
            self._content, ["text"], optional=["pair"] if with_pairs else [], headerless=False, name=self.name
        )
        return [Entry(row.line, row["text"], row.cells.get("pair")) for row in rows]

    def _text(self) -> str:
        try:
            return decode(self._content)
        except InvalidInputError as error:
            raise InvalidInputError(f"{self.name} cannot be read as text: {error}") from error


def _declare_utf8(match: re.Match[str]) -> str:
    return match[0] if match[2].lower() == "utf-8" else f"{match[1]}utf-8"
