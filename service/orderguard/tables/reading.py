"""The one reader of users' tables: probes, training data, evaluation data and the rows to answer."""

import io
import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO

from orderguard.decoding import encoding_of, is_guess, text_lines
from orderguard.errors import InvalidInputError
from orderguard.languages import is_language
from orderguard.tables.formats.delimited import Dialect, unsplit
from orderguard.tables.grids import grids
from orderguard.tables.headers import Wanted, find_header, first_full_row, fold
from orderguard.tables.table import TOP_ROWS, Grid, Row, Table, cell_text, cell_value, check_size

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell, trimmed. Empty for an optional column that the file lacks."""
        return self.cells.get(column, "")


@contextmanager
def open_tables(
    stream: IO[bytes],
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    chosen: Mapping[str, str] | None = None,
    headerless: bool = False,
    sheets: Sequence[str] = (),
    encoding: str | None = None,
) -> Iterator[list[Table]]:
    """Finds the columns in a file, or in each of `sheets`. `chosen` has the user's own names for any of them.

    With `headerless`, a file with no header may hold exactly `columns`, in that order.
    """
    wanted = Wanted(columns, optional, chosen or {})
    with ExitStack() as temporary:
        every = grids(stream, temporary, encoding)
        choices = [[grid] for grid in dict.fromkeys(_sheet(every, name) for name in sheets)] or [every]
        tables = [_find_table(candidates, wanted, headerless) for candidates in choices]
        for table in tables:
            table.notes.extend(_guess_note(table.grid, encoding))
            if not sheets and len(every) > 1:
                table.notes.append(f"only the sheet {table.grid.sheet!r} was read")
        yield tables


def open_lines(stream: IO[bytes], encoding: str | None = None) -> Table:
    """A file with one text a line, as a table whose only column is `text`."""
    codec = encoding or encoding_of(stream)

    def rows() -> Iterator[Row]:
        lines = enumerate(text_lines(stream, codec), 1)
        return (Row(number, [line.rstrip("\r\n")]) for number, line in lines if line.strip())

    grid = Grid(kind="delimited", rows=rows, encoding=codec, origin=Dialect("\t"))
    return Table(grid=grid, header=Row(0, ["text"]), indices={"text": 0}, notes=_guess_note(grid, encoding))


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
        with open_tables(stream, columns, optional=optional, headerless=headerless, encoding=encoding) as [
            table
        ]:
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


def _sheet(every: Sequence[Grid], name: str) -> Grid:
    named = [grid for grid in every if fold(grid.sheet) == fold(name)]
    if not named:
        raise InvalidInputError(
            f"it has no sheet {name!r}; it has {show([g.sheet for g in every]) or 'none'}"
        )
    return max(named, key=lambda grid: grid.sheet == name)


def _find_table(candidates: Sequence[Grid], wanted: Wanted, headerless: bool) -> Table:
    """The table in the first grid whose header has a column's own name, or else a synonym."""
    found = []
    for grid in candidates:
        if header := find_header(grid, wanted):
            if wanted.is_certain(header.cells):
                return _under_header(grid, header, wanted)
            found.append((grid, header))
    if found:
        return _under_header(*found[0], wanted)
    for grid in candidates:
        list(islice(grid.rows(), TOP_ROWS))  # It may be unreadable.
    if not (filled := [grid for grid in candidates if grid.top]):
        raise InvalidInputError("it is empty")
    return _without_header(filled[0], wanted, headerless)


def _under_header(grid: Grid, header: Row, wanted: Wanted) -> Table:
    indices = wanted.indices(header.cells)
    for column, index in indices.items():
        same = [header.cells[at] for at in wanted.matches(column, header.cells)]
        if list(map(fold, same)).count(name := fold(header.cells[index])) > 1:
            raise UnclearColumnError(f"its header has two columns named {name}", column)
    notes = _titles_note(grid, header)
    return Table(
        grid=unsplit(grid) if len(header.cells) == 1 else grid, header=header, indices=indices, notes=notes
    )


def _without_header(grid: Grid, wanted: Wanted, headerless: bool) -> Table:
    """The columns by position if that may be, and otherwise the reason that no row is the header."""
    first = first_full_row(grid)
    named = wanted.indices(first.cells)
    if not (missing := [column for column in wanted.required if column not in named]):
        raise InvalidInputError(
            f"line {first.line}, {show(first.cells)}, does not fit the rows around it as their header: "
            "remove any titles, and name every column"
            if first != grid.top[-1]
            else "it has a header but no rows"
        )
    if (named and len(first.cells) > 1) or (not headerless and (wanted.chosen or len(missing) == 1)):
        lacks = ", ".join(wanted.chosen.get(column, column) for column in missing)
        it = f"the sheet {grid.sheet!r}" if grid.sheet else "it"
        raise UnclearColumnError(f"{it} has no column {lacks}; its header is {show(first.cells)}", missing[0])
    if headerless and (
        table := _by_position(unsplit(grid) if len(wanted.required) == 1 else grid, wanted.required)
    ):
        return table
    raise _needs_header(wanted.required, first.line, first.cells)


def _by_position(grid: Grid, columns: Sequence[str]) -> Table | None:
    """Assigns columns by position, below any title. Tatoeba's last column, a credit, is ignored."""
    widths = [sum(bool(cell) and not cell.startswith("CC-BY") for cell in row.cells) for row in grid.top]
    first = next((index for index, width in enumerate(widths) if width >= len(columns)), None)
    if first is None or widths[first] > len(columns) or first > widths.count(len(columns)):
        return None
    row = grid.top[first]
    filled = [index for index, cell in enumerate(row.cells) if cell]
    is_header = len(filled) > 1 and all(is_language(row.cells[index]) for index in filled)
    return Table(
        grid=grid,
        header=Row(row.line if is_header else row.line - 1, [""] * len(row.cells)),
        indices=dict(zip(columns, filled, strict=False)),
        notes=_titles_note(grid, row),
    )


def _guess_note(grid: Grid, given: str | None) -> list[str]:
    note = f"it is not Unicode, and was read as {grid.encoding}"
    return [note] if is_guess(grid.encoding) and not given else []


def _titles_note(grid: Grid, first: Row) -> list[str]:
    note = f"the table starts at line {first.line}; what is above was taken for a title"
    return [note] if first != grid.top[0] else []


def _checked_rows(table: Table, required: Sequence[str]) -> Iterator[TableRow]:
    repeats = []
    for row in table.rows():
        if table.repeats_header(row):
            repeats.append(row.line)
            continue
        if fault := table.fault(row):
            raise InvalidInputError(f"line {row.line} {fault}")
        # Labels and scores are a sheet's values, since a format may round them.
        values = row._replace(cells=list(map(cell_value, row.cells)))
        texts = {column: table.text(values, column) for column in table.indices}
        if not (empty := [column for column in required if not texts[column]]):
            yield TableRow(row.line, texts)
        elif shown := show([cell_text(cell).strip() for cell in row.cells]):
            raise InvalidInputError(f"line {row.line} has no {empty[0]}: {shown}")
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
