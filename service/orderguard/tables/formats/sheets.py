"""Workbooks as bare values: reading xls, xlsb and ods, and writing a new xlsx."""

import io
import math
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from python_calamine import CalamineWorkbook, CellError

from orderguard.tables.table import Answered, Grid, NoValue, Row, cell_text

_TIME_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def read(stream: IO[bytes]) -> list[Grid]:
    stream.seek(0)
    book = CalamineWorkbook.from_filelike(stream)
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names)
    return [Grid(kind="workbook", rows=partial(_rows, sheet), sheet=sheet.name) for sheet in sheets]


def _rows(sheet: Any) -> Iterator[Row]:
    for line, cells in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.height else (), 1):
        yield Row(line, list(map(_value, cells)))


def _value(cell: object) -> object:
    if isinstance(cell, CellError):
        return NoValue(cell.value)
    return int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell


def write(stream: IO[bytes], sheets: Sequence[Answered], scratch: Path) -> None:
    """`scratch` is a folder to make and remove, for the rows until they are zipped."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # In memory, since a zip that meets a full disk complains a second time when it is collected.
    packed = io.BytesIO()
    options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True, "tmpdir": scratch}
    scratch.mkdir(mode=0o700, exist_ok=True)
    try:
        book = Workbook(packed, options)
        styles = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
        for answered in sheets:
            sheet = book.add_worksheet(re.sub(r"[][:*?/\\']", " ", answered.table.grid.sheet)[:31] or None)
            for row, cells in enumerate(chain([[*answered.table.names, *answered.added]], answered.values())):
                for column, cell in enumerate(cells):
                    _write_cell(sheet, row, column, cell, styles)
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    stream.write(packed.getbuffer())


def _write_cell(sheet: Any, row: int, column: int, cell: Any, styles: dict[type, Any]) -> None:
    if isinstance(cell, bool):
        sheet.write_boolean(row, column, cell)
    elif (type(cell) is float and math.isfinite(cell)) or (type(cell) is int and abs(cell) < 10**15):
        sheet.write_number(row, column, cell)
    elif style := next((style for kind, style in styles.items() if isinstance(cell, kind)), None):
        sheet.write_datetime(row, column, cell, style)
    elif text := cell_text(cell):
        sheet.write_string(row, column, text.encode(errors="backslashreplace").decode())
