"""Parquet, through pyarrow."""

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from importlib import import_module
from itertools import islice
from types import ModuleType
from typing import IO, Any

from orderguard.errors import InvalidInputError, first_line
from orderguard.tables.table import Answered, Grid, Row, Table, cell_spelling, cell_value

GROUP_ROWS = 8192


def pyarrow() -> ModuleType:
    try:
        import_module("pyarrow.parquet")
    except ImportError as error:
        raise InvalidInputError(
            "Parquet needs the parquet extra: run `pip install '.[parquet]'` in orderguard's checkout"
        ) from error
    return import_module("pyarrow")


def read(stream: IO[bytes]) -> Grid:
    arrow = pyarrow()
    try:
        file = arrow.parquet.ParquetFile(stream)
    except (arrow.ArrowException, OSError) as error:
        raise InvalidInputError(f"it is damaged ({first_line(error)})") from error

    def rows() -> Iterator[Row]:
        yield Row(0, file.schema_arrow.names)
        batches = ([column.to_pylist() for column in batch.columns] for batch in file.iter_batches(1024))
        try:
            for line, cells in enumerate((row for batch in batches for row in zip(*batch, strict=True)), 1):
                yield Row(line, list(cells))
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InvalidInputError(f"it cannot be read ({first_line(error)})") from error

    return Grid(kind="parquet", rows=rows, origin=file.schema_arrow)


def write(stream: IO[bytes], answered: Answered) -> None:
    arrow, table = pyarrow(), answered.table
    is_parquet = table.grid.kind == "parquet"
    schema = table.grid.origin if is_parquet else arrow.schema(zip(table.keys(), _types(table), strict=True))
    for name, example in answered.added.items():
        schema = schema.append(arrow.field(name, arrow.infer_type([example])))

    def array(cells: Sequence[Any], kind: Any) -> Any:
        if kind == arrow.string():
            texts = (None if cell is None or cell is ... else cell_spelling(cell) for cell in cells)
            return arrow.array([text and text.encode(errors="backslashreplace") for text in texts], kind)
        blank = () if is_parquet else (..., "")
        return arrow.array([None if cell in blank else cell for cell in cells], kind)

    rows = answered.values()
    try:
        with arrow.parquet.ParquetWriter(stream, schema) as writer:
            while batch := list(islice(rows, GROUP_ROWS)):
                columns = list(map(array, zip(*batch, strict=True), schema.types))
                writer.write_batch(arrow.record_batch(columns, schema=schema))
    except arrow.ArrowException as error:
        raise InvalidInputError(f"the table cannot be written as Parquet ({first_line(error)})") from error


def _types(table: Table) -> list[Any]:
    """Each column's type, which is text unless all its cells share a simpler one."""
    arrow = pyarrow()
    seen: list[set[type]] = [set() for _ in table.names]
    for row in table.rows() if table.grid.kind != "delimited" else ():
        for kinds, cell in zip(seen, map(cell_value, row.cells), strict=False):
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
