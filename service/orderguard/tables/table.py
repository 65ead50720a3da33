"""Cells, rows and tables, whatever kind of file they came from."""

import json
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple

from orderguard.errors import InvalidInputError

MAX_BYTES = 512 * 2**20
"""The most that is unpacked, taken from a pipe, or held in memory."""
TOP_ROWS = 60


@dataclass(frozen=True, slots=True)
class Formatted:
    """A sheet's number, date or truth value, and the text that Excel shows for it."""

    value: object
    text: str

    def __str__(self) -> str:
        return self.text


class NoValue(str):
    """A sheet's cell that shows an error, such as `#N/A`. It is empty for a formula that was never run."""

    @property
    def cause(self) -> str:
        return f"the error {self}" if self else "a formula with no saved value: save the workbook in Excel"


class Row(NamedTuple):
    line: int
    cells: list[Any]
    """Strings, unless the format has other types. `...` stands for a key that a JSON object lacks."""
    source: str = ""
    """The row as a text file spells it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Grid:
    """All the rows of a file or a sheet. Each call of `rows` starts from the top, and ends the one before."""

    kind: Literal["delimited", "json", "workbook", "parquet"]
    rows: Callable[[], Iterator[Row]]
    encoding: str = "utf-8"
    sheet: str = ""
    origin: Any = None
    """What its own format's writer needs to keep it as it was: a dialect, a schema or a workbook."""

    @cached_property
    def top(self) -> list[Row]:
        """The first rows that are not blank, as text. An error among them is left for a full reading."""
        top: list[Row] = []
        with suppress(InvalidInputError):
            rows = (row._replace(cells=[cell_text(c).strip() for c in row.cells]) for row in self.rows())
            top.extend(islice((row for row in rows if any(row.cells)), TOP_ROWS))
        return top


@dataclass(frozen=True, kw_only=True)
class Table:
    """The rows of a grid under its header, and where the wanted columns are in them."""

    grid: Grid
    header: Row
    """Its cells are all blank if the file has none."""
    indices: dict[str, int]
    notes: list[str] = field(default_factory=list)
    """What the user should know about the way that it was read."""

    @property
    def names(self) -> list[str]:
        return self.header.cells

    def rows(self) -> Iterator[Row]:
        """The rows, filled up to the header's width. A blank line is one only inside a single column."""
        width, blank = len(self.names), 0
        for row in self.grid.rows():
            if row.line <= self.header.line:
                continue
            if not row.cells:
                blank += width == 1
                continue
            yield from (Row(line, [""]) for line in range(row.line - blank, row.line))
            blank, missing = 0, width - len(row.cells)
            yield Row(row.line, row.cells + [""] * missing) if missing > 0 else row

    def text(self, row: Row, column: str) -> str:
        """A row's text in one of the wanted columns: trimmed, and the same however it was saved."""
        text = cell_text(row.cells[self.indices[column]]).strip()
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))

    def fault(self, row: Row) -> str | None:
        """Why a row's wanted cells cannot be read, to follow "the row" or its line."""
        if surplus := [cell for cell in row.cells[len(self.names) :] if cell.strip()]:
            return (
                f"has {len(row.cells)} cells where {len(self.names)} are expected; put quotes around "
                f"a text that holds the separator. The cells left over are {surplus}"
            )
        for column, index in self.indices.items():
            if isinstance(cell := row.cells[index], NoValue):
                return f"has no {column}, but {cell.cause}"
        return None

    def repeats_header(self, row: Row) -> bool:
        """Whether a row is the header again, as in files that were joined. One word alone may be data."""
        return (
            len(self.names) > 1
            and self.names[0] in str(row.cells[0])  # Nearly every row stops here.
            and any(self.names)
            and all(
                isinstance(cell, str) and cell.strip() == name
                for cell, name in zip(row.cells, self.names, strict=False)
            )
        )

    def keys(self) -> list[str]:
        """A name of its own for each column, for formats that need one."""
        return distinct(name or f"column_{number}" for number, name in enumerate(self.names, 1))


@dataclass(frozen=True)
class Answered:
    """A table on its way out. A writer adds to the table's notes what the user should know."""

    table: Table
    added: Mapping[str, object]
    """The new columns: each one's name, and a value of its type."""
    rows: Iterable[tuple[Row, list[Any]]]
    """Each of the table's rows, and its new cells."""

    def values(self) -> Iterator[list[Any]]:
        """Each whole row, for a format with types of its own."""
        width = len(self.table.names)
        return ([*map(cell_value, row.cells[:width]), *added] for row, added in self.rows)


def cell_text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if cell is None or cell is ...:
        return ""
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, bool | list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def cell_spelling(cell: object) -> str:
    """A cell's text as it is written out, where 1.0 stays a float."""
    return repr(cell) if type(cell) is float else cell_text(cell)


def cell_value(cell: object) -> object:
    return cell.value if isinstance(cell, Formatted) else cell


def distinct(names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """The names, with `_2`, `_3` and so on after any that is taken already."""
    seen, result = set(taken), []
    for name in names:
        new, number = name, 1
        while new in seen:
            new = f"{name}_{(number := number + 1)}"
        seen.add(new)
        result.append(new)
    return result


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInputError(f"it holds more than {MAX_BYTES // 2**20} MiB, the limit for a table")
