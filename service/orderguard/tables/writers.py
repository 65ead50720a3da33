"""Writes a table back with new columns, a row at a time, in the format that the file's name asks for."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, datetime, time, timedelta
from itertools import chain, islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

from orderguard.errors import InvalidInputError, first_line
from orderguard.tables.grids import cell_text, pyarrow
from orderguard.tables.reading import Table

Added = Mapping[str, object]
"""The new columns: each one's name, and a value of its type. The last is for errors."""
Rows = Iterable[list[Any]]
Writer = Callable[[IO[bytes], Table, Added, Rows], None]

SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1
PARQUET_ROWS = 8192

# A sign before nothing but digits and their punctuation is a number, an amount or a telephone number.
_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d\s.,%€$£]*(?:(?<=\d)[eE][-+]?\d+)?\Z))")
_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def choose_writer(path: Path, table: Table, *, rows: int, same_suffix: bool) -> Writer:
    """The writer for a file of this name. Raises InvalidInputError now if it could not hold the table."""
    suffix, own = path.suffix.lower(), table.grid.separator if len(table.names) > 1 else ""
    if suffix == ".xlsx":
        if rows >= SHEET_ROWS or len(table.names) > SHEET_COLUMNS - 8:
            raise InvalidInputError(
                f"{path}: the table is too large for a sheet; write a .csv or .parquet file"
            )
        return _write_workbook
    if suffix == ".parquet":
        pyarrow()
        return _write_parquet
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _write_json_array if suffix == ".json" else _write_json_lines
    usual = {".csv": own.strip() or ",", ".tsv": "\t", ".tab": "\t", ".txt": own or "\t", "": own or ","}
    if suffix not in usual:
        raise InvalidInputError(f"{path}: name a .csv, .tsv, .jsonl, .json, .xlsx or .parquet file")
    separator = own if same_suffix and own else usual[suffix]
    return lambda *arguments: _write_delimited(*arguments, separator=separator)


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


def json_line(value: object) -> bytes:
    # A lone surrogate becomes its escape, which is what JSON spells it with.
    return json.dumps(value, ensure_ascii=False, default=str).encode(errors="backslashreplace") + b"\n"


def _write_delimited(stream: IO[bytes], table: Table, added: Added, rows: Rows, *, separator: str) -> None:
    # Excel reads UTF-8 only after a byte order mark, and is the likely source of any other encoding.
    encoding = "utf-8" if table.grid.encoding in ("utf-8", "ascii") else "utf-8-sig"
    stream.write("".encode(encoding))

    def write(line: str) -> None:
        stream.write((line[:-2] + table.grid.newline).encode(errors="backslashreplace"))

    # The writer quotes both kinds of line break only if its own lines end in both.
    writer = csv.writer(SimpleNamespace(write=write), delimiter=separator, lineterminator="\r\n")
    writer.writerows(map(_no_formula, cells) for cells in chain([[*table.names, *added]], rows))


def _no_formula(cell: object) -> str:
    text = cell if type(cell) is str else _spelled(cell)
    return f"'{text}" if not text[:1].isalnum() and _FORMULA.match(text) else text


def _spelled(cell: object) -> str:
    return repr(cell) if type(cell) is float else cell_text(cell)


def _json_objects(table: Table, added: Added, rows: Rows) -> Iterator[bytes]:
    names = [*_keys(table), *added]
    for cells in rows:
        yield json_line({name: cell for name, cell in zip(names, cells, strict=True) if cell is not ...})


def _keys(table: Table) -> list[str]:
    return distinct(name or f"column_{number}" for number, name in enumerate(table.names, 1))


def _write_json_lines(stream: IO[bytes], table: Table, added: Added, rows: Rows) -> None:
    stream.writelines(_json_objects(table, added, rows))


def _write_json_array(stream: IO[bytes], table: Table, added: Added, rows: Rows) -> None:
    stream.write(b"[")
    for index, line in enumerate(_json_objects(table, added, rows)):
        stream.write((b",\n" if index else b"\n") + line[:-1])
    stream.write(b"\n]\n")


def _write_workbook(stream: IO[bytes], table: Table, added: Added, rows: Rows) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # In memory, since a zip that meets a full disk complains a second time when it is collected.
    packed = io.BytesIO()
    book = Workbook(packed, {"constant_memory": True, "remove_timezone": True, "use_zip64": True})
    sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", " ", table.grid.sheet)[:31] or None)
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}

    def write(row: int, column: int, cell: Any) -> None:
        if isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif (type(cell) is float and math.isfinite(cell)) or (type(cell) is int and abs(cell) < 10**15):
            sheet.write_number(row, column, cell)
        elif style := next((style for kind, style in formats.items() if isinstance(cell, kind)), None):
            sheet.write_datetime(row, column, cell, style)
        elif text := cell_text(cell):
            sheet.write_string(row, column, text.encode(errors="backslashreplace").decode())

    for column, name in enumerate([*table.names, *added]):
        write(0, column, name)
    for row, cells in enumerate(rows, 1):
        for column, cell in enumerate(cells):
            write(row, column, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    stream.write(packed.getbuffer())


def overflows(write: Writer, cells: Sequence[object]) -> bool:
    """Whether this writer would cut one of these cells."""
    return write is _write_workbook and any(len(cell_text(c)) > SHEET_CELL_CHARACTERS for c in cells)


def _write_parquet(stream: IO[bytes], table: Table, added: Added, rows: Rows) -> None:
    arrow = pyarrow()
    schema = table.grid.schema or arrow.schema(zip(_keys(table), _arrow_types(table), strict=True))
    for name, example in added.items():
        schema = schema.append(arrow.field(name, arrow.infer_type([example])))

    def array(cells: Sequence[Any], kind: Any) -> Any:
        if kind == arrow.string():
            texts = (None if cell is None or cell is ... else _spelled(cell) for cell in cells)
            return arrow.array([text and text.encode(errors="backslashreplace") for text in texts], kind)
        blank = () if table.grid.schema else (..., "")
        return arrow.array([None if cell in blank else cell for cell in cells], kind)

    remaining = iter(rows)
    try:
        with arrow.parquet.ParquetWriter(stream, schema) as writer:
            while batch := list(islice(remaining, PARQUET_ROWS)):
                columns = list(map(array, zip(*batch, strict=True), schema.types))
                writer.write_batch(arrow.record_batch(columns, schema=schema))
    except arrow.ArrowException as error:
        raise InvalidInputError(f"the table cannot be written as Parquet ({first_line(error)})") from error


def _arrow_types(table: Table) -> list[Any]:
    """Each column's type, which is text unless all its cells share a simpler one."""
    arrow = pyarrow()
    seen: list[set[type]] = [set() for _ in table.names]
    for _, cells in table.rows() if table.grid.kind != "delimited" else ():
        for kinds, cell in zip(seen, cells, strict=False):
            if cell not in (None, ..., ""):
                kinds.add(str if type(cell) is int and abs(cell) > 2**53 else type(cell))
    known: dict[frozenset[type], Any] = {
        frozenset([bool]): arrow.bool_(),
        frozenset([int]): arrow.int64(),
        frozenset([float]): arrow.float64(),
        frozenset([int, float]): arrow.float64(),
        frozenset([date]): arrow.date32(),
        frozenset([datetime]): arrow.timestamp("us"),
    }
    return [known.get(frozenset(kinds), arrow.string()) for kinds in seen]
