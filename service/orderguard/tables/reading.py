"""The one reader of users' tables: probes, training data, evaluation data and the rows to answer."""

import io
import logging
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from orderguard.decoding import encoding_of, is_guess, text_lines
from orderguard.errors import InvalidInputError
from orderguard.languages import is_language
from orderguard.tables.grids import Grid, Line, cell_text, check_size, grids
from orderguard.tables.headers import Wanted, find_header, first_full_row, fold, most_regular

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell, trimmed. Empty for an optional column that the file lacks."""
        return self.cells.get(column, "")


@dataclass(frozen=True, kw_only=True)
class Table:
    """The rows of a grid from `first_line` on, and where the wanted columns are in them."""

    grid: Grid
    names: list[str]
    """The header's cells. They are all blank if there is none."""
    indices: dict[str, int]
    first_line: int
    notes: list[str] = field(default_factory=list)
    """What the user should know about the way that it was read."""

    def rows(self) -> Iterator[Line]:
        """The rows, filled up to the header's width. A blank line is one only inside a single column."""
        width, blank = len(self.names), 0
        for line, cells in self.grid.rows():
            if line < self.first_line:
                continue
            if not cells:
                blank += width == 1
                continue
            for before in range(line - blank, line):
                yield before, [""]
            blank = 0
            yield line, cells if len(cells) >= width else cells + [""] * (width - len(cells))

    def text(self, cells: Sequence[object], column: str) -> str:
        """A row's text in one of the wanted columns: trimmed, and the same however it was saved."""
        text = cell_text(cells[self.indices[column]]).strip()
        return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))

    def surplus(self, cells: Sequence[str]) -> str | None:
        """What is wrong with a row that has more cells than the header."""
        if len(cells) <= len(self.names) or not "".join(cells[len(self.names) :]).strip():
            return None
        return (
            f"has {len(cells)} cells where {len(self.names)} are expected; "
            "put quotes around a text that holds the separator"
        )

    def repeats_header(self, cells: Sequence[object]) -> bool:
        """Whether a row is the header again, as in files that were joined. One word alone may be data."""
        return (
            len(self.names) > 1
            and self.names[0] in str(cells[0])  # Nearly every row stops here.
            and any(self.names)
            and all(
                isinstance(cell, str) and cell.strip() == name
                for cell, name in zip(cells, self.names, strict=False)
            )
        )


@contextmanager
def open_table(
    stream: IO[bytes],
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    chosen: Mapping[str, str] | None = None,
    headerless: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """Finds the columns in a file. `chosen` has the user's own names for any of them.

    With `headerless`, a file with no header may hold exactly `columns`, in that order.
    """
    with ExitStack() as temporary:
        every = grids(stream, temporary, encoding)
        candidates = [grid for grid in every if sheet is None or fold(grid.sheet) == fold(sheet)]
        if not candidates:
            raise InvalidInputError(
                f"it has no sheet {sheet!r}; it has {show([g.sheet for g in every]) or 'none'}"
            )
        table = _find_table(candidates, Wanted(columns, optional, chosen or {}), headerless)
        table.notes.extend(_guess_note(table.grid, encoding))
        if table.grid.sheet and sum(bool(grid.top) for grid in candidates) > 1:
            table.notes.append(f"only the sheet {table.grid.sheet!r} was read")
        yield table


def open_lines(stream: IO[bytes], encoding: str | None = None) -> Table:
    """A file with one text a line, as a table whose only column is `text`."""
    codec = encoding or encoding_of(stream)

    def rows() -> Iterator[Line]:
        lines = enumerate(text_lines(stream, codec), 1)
        return ((number, [line.rstrip("\r\n")]) for number, line in lines if not line.isspace() and line)

    grid = Grid(kind="delimited", rows=rows, encoding=codec)
    return Table(
        grid=grid, names=["text"], indices={"text": 0}, first_line=1, notes=_guess_note(grid, encoding)
    )


def read_table(
    source: Path | bytes,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    headerless: bool = True,
    name: str | None = None,
    encoding: str | None = None,
) -> list[TableRow]:
    """Reads at least one row, each with every one of `columns` filled.

    `name` stands for the file in messages.
    """
    name = name or (str(source) if isinstance(source, Path) else "the table")
    try:
        check_size(source.stat().st_size if isinstance(source, Path) else len(source))
        stream = io.BytesIO(source.read_bytes() if isinstance(source, Path) else source)
        with open_table(
            stream, columns, optional=optional, headerless=headerless, encoding=encoding
        ) as table:
            rows = list(_checked_rows(table, columns))
        if not rows:
            raise InvalidInputError("it has a header but no rows")
        if not any(table.names) and "label" in columns:
            _check_headerless_labels(rows, columns)
    except OSError as error:
        raise InvalidInputError(f"cannot read {name}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from error
    for note in table.notes:
        log.warning("%s: %s", name, note)
    return rows


class UnclearColumnError(InvalidInputError):
    """A table lacks a column that is needed, or has several that might be it."""

    def __init__(self, message: str, column: str) -> None:
        super().__init__(message)
        self.column = column


def show(cells: Sequence[str]) -> str:
    """Cells, short enough for a message."""
    shown = ", ".join(repr(cell if len(cell) <= 60 else f"{cell[:60]}…") for cell in cells if cell)
    return shown if len(shown) <= 1000 else f"{shown[:1000]}…"


def _find_table(candidates: Sequence[Grid], wanted: Wanted, headerless: bool) -> Table:
    if header := find_header(candidates, wanted):
        indices = wanted.indices(header.names)
        for column, index in indices.items():
            same = [header.names[at] for at in wanted.matches(column, header.names)]
            if list(map(fold, same)).count(name := fold(header.names[index])) > 1:
                raise UnclearColumnError(f"its header has two columns named {name}", column)
        notes = _titles_note(header.index, header.line)
        return Table(
            grid=header.grid, names=header.names, indices=indices, first_line=header.line + 1, notes=notes
        )
    grid = most_regular(candidates)
    if not grid.top:
        list(grid.rows())  # It may be unreadable from its first line on.
        raise InvalidInputError("it is empty")
    first = first_full_row(grid)
    named = wanted.indices(first.names)
    if not (missing := [column for column in wanted.required if column not in named]):
        raise InvalidInputError(
            f"line {first.line}, {show(first.names)}, does not fit the rows around it as their header: "
            "remove any titles, and name every column"
            if first.index + 1 < len(grid.top)
            else "it has a header but no rows"
        )
    if (named and len(first.names) > 1) or (not headerless and (wanted.chosen or len(missing) == 1)):
        lacks = ", ".join(wanted.chosen.get(column, column) for column in missing)
        raise UnclearColumnError(f"it has no column {lacks}; its header is {show(first.names)}", missing[0])
    if len(wanted.required) == 1 and candidates[0].top:
        grid = candidates[0]  # In a list of sentences, commas are punctuation.
    if headerless and (table := _by_position(grid, wanted.required)):
        return table
    raise _needs_header(wanted.required, first.line, first.names)


def _by_position(grid: Grid, columns: Sequence[str]) -> Table | None:
    """Assigns columns by position, below any title. Tatoeba's last column, a credit, is ignored."""
    widths = [sum(bool(cell) and not cell.startswith("CC-BY") for cell in cells) for _, cells in grid.top]
    first = next((index for index, width in enumerate(widths) if width >= len(columns)), None)
    if first is None or widths[first] > len(columns) or first > widths.count(len(columns)):
        return None
    line, cells = grid.top[first]
    filled = [index for index, cell in enumerate(cells) if cell]
    is_header = len(filled) > 1 and all(is_language(cells[index]) for index in filled)
    return Table(
        grid=grid,
        names=[""] * len(cells),
        indices=dict(zip(columns, filled, strict=False)),
        first_line=line + is_header,
        notes=_titles_note(first, line),
    )


def _guess_note(grid: Grid, given: str | None) -> list[str]:
    return (
        [f"it is not Unicode, and was read as {grid.encoding}"]
        if is_guess(grid.encoding) and not given
        else []
    )


def _titles_note(titles: int, line: int) -> list[str]:
    return [f"the table starts at line {line}; what is above was taken for a title"] if titles else []


def _checked_rows(table: Table, required: Sequence[str]) -> Iterator[TableRow]:
    repeats = []
    for line, cells in table.rows():
        if table.repeats_header(cells):
            repeats.append(line)
            continue
        if surplus := table.surplus(cells):
            raise InvalidInputError(f"line {line} {surplus}")
        row = {column: table.text(cells, column) for column in table.indices}
        if not (empty := [column for column in required if not row[column]]):
            yield TableRow(line, row)
        elif shown := show([cell_text(cell).strip() for cell in cells]):
            raise InvalidInputError(f"line {line} has no {empty[0]}: {shown}")
    if repeats:
        table.notes.append(
            f"rows that repeat the header were left out: {len(repeats)}, from line {repeats[0]}"
        )


def _check_headerless_labels(rows: Sequence[TableRow], columns: Sequence[str]) -> None:
    """Refuses a first label that never recurs: it is an unknown header, or a text in the wrong column."""
    if not any(row["label"] == rows[0]["label"] for row in rows[1:]):
        raise _needs_header(columns, rows[0].line, list(rows[0].cells.values()))


def _needs_header(columns: Sequence[str], line: int, cells: Sequence[str]) -> InvalidInputError:
    return InvalidInputError(
        f"it needs a header that names {', '.join(columns)}; line {line} is {show(cells)}"
    )
