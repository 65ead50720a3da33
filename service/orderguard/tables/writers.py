"""Chooses how to write tables back with new columns, from the name of the file."""

from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from orderguard.errors import InvalidInputError
from orderguard.tables.formats import delimited, parquet, records, sheets, xlsx_editing
from orderguard.tables.formats.xlsx import SHEET_CELL_CHARACTERS, SHEET_COLUMNS, SHEET_ROWS, Workbook
from orderguard.tables.table import Answered, NoValue, Row, Table, cell_text

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".tab": "\t", ".txt": "\t", "": ","}
_WRITERS = {
    ".jsonl": records.write_lines,
    ".ndjson": records.write_lines,
    ".json": records.write_array,
    ".parquet": parquet.write,
}


class Writer:
    """Raises InvalidInputError at once if a file of this name could not hold the tables."""

    def __init__(self, path: Path, tables: Sequence[Table], *, rows: int, same_suffix: bool) -> None:
        self._path, self._suffix, self._same_suffix = path, path.suffix.lower(), same_suffix
        grid = tables[0].grid
        self._edits = isinstance(grid.origin, Workbook) and self._suffix in (".xlsx", ".xlsm")
        if self._edits:
            xlsx_editing.check(tables, self._suffix)
        elif self._suffix == ".xlsx":
            if rows >= SHEET_ROWS or len(tables[0].names) > SHEET_COLUMNS - 8:
                raise InvalidInputError("it is too large for a sheet: write a .csv or .parquet file")
        elif self._suffix not in _SEPARATORS | _WRITERS:
            raise InvalidInputError(f"for {path}, name a .csv, .tsv, .jsonl, .json, .xlsx or .parquet file")
        elif len(tables) > 1:
            raise InvalidInputError(f"{path} cannot hold several sheets: name an .xlsx file")
        elif self._suffix == ".parquet":
            parquet.pyarrow()
        if grid.kind == "workbook" and grid.origin is None:
            tables[0].notes.append(
                "only its values are copied: save it as .xlsx to keep its formats, formulas and other sheets"
            )

    def loss(self, row: Row, added: Sequence[Any]) -> str | None:
        """What of this row the file will lack."""
        copied = [] if self._edits else row.cells
        if self._suffix in (".xlsx", ".xlsm") and any(
            len(cell_text(cell)) > SHEET_CELL_CHARACTERS for cell in (*copied, *added)
        ):
            return f"a cell was cut to a sheet's limit of {SHEET_CELL_CHARACTERS:,} characters"
        unsaved = [cell for cell in copied if isinstance(cell, NoValue) and not cell]
        return f"a cell is {unsaved[0].cause}" if unsaved else None

    def write(self, stream: IO[bytes], answered: Sequence[Answered]) -> None:
        if self._edits:
            xlsx_editing.write(stream, answered)
        elif self._suffix == ".xlsx":
            sheets.write(stream, answered, self._path.with_name(f".{self._path.name[:100]}.parts"))
        elif self._suffix in _WRITERS:
            _WRITERS[self._suffix](stream, answered[0])
        else:
            delimited.write(stream, answered[0], self._separator(answered[0].table))

    def _separator(self, table: Table) -> str:
        """The table's own, unless the new name asks for another."""
        own = table.grid.origin.separator if table.grid.kind == "delimited" and len(table.names) > 1 else ""
        fits = self._same_suffix or self._suffix in (".txt", "") or (self._suffix == ".csv" and own != "\t")
        return own if own and fits else _SEPARATORS[self._suffix]
