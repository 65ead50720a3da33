"""From a file's bytes to rows of cells, in every form that people save tables in.

The content decides the form, never the file's name. Errors leave the name to the caller.
"""

import csv
import gzip
import io
import json
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import PurePosixPath

from python_calamine import CalamineError, CalamineWorkbook

from orderguard.errors import InvalidInputError, first_line
from orderguard.text.decoding import decode

MAX_BYTES = 512 * 2**20

Line = tuple[int, list[str]]
Grid = Callable[[], Iterator[Line]]
"""One way to read a file, from the top each time: line numbers with their cells."""

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')


def grids(data: bytes) -> list[Grid]:
    """The ways to read a file, likeliest first: one for each sheet, or for each separator."""
    check_size(len(data))
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
            check_size(len(data))
        if data.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(data))
            check_size(sum(member.file_size for member in archive.infolist()))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                return _sheets(data)
            data = archive.read(_only_table(archive))
        if data.startswith(_OLD_EXCEL):
            return _sheets(data)
    except (zipfile.BadZipFile, zlib.error, CalamineError, OSError, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"it is damaged or locked ({first_line(error)})") from error
    text = decode(data).replace("\r\n", "\n").replace("\r", "\n")
    if re.match(r'\s*(\[\s*)?\{\s*"', text):
        return [list(_json_lines(text)).__iter__]
    return [partial(_tabbed, text), *(partial(_separated, text, separator) for separator in ",;|")]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInputError(f"it holds more than {MAX_BYTES // 2**20} MiB, the limit for a table")


def _only_table(archive: zipfile.ZipFile) -> str:
    names = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir()
        and not re.match(r"[._]|readme|licen[cs]e", PurePosixPath(member.filename).name, re.IGNORECASE)
    ]
    if len(names) != 1:
        raise InvalidInputError(f"the zip holds {len(names)} data files; unpack it and name one")
    return names[0]


def _sheets(data: bytes) -> list[Grid]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    sheets = (book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names)
    cells = ([[_cell(value) for value in row] for row in sheet] for sheet in sheets)
    return [list(enumerate(rows, 1)).__iter__ for rows in cells]


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return json.dumps(value) if isinstance(value, bool | list | dict) else str(value)


def _json_lines(text: str) -> Iterator[Line]:
    """Every key that any object has, as a header, then the objects' values."""
    records = list(_json_records(text))
    keys = list(dict.fromkeys(key for _, record in records for key in record))
    yield 0, keys
    for line, record in records:
        yield line, [_cell(record.get(key)) for key in keys]


def _json_records(text: str) -> Iterator[tuple[int, dict[str, object]]]:
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    line, start, end = 1, 0, 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"line {line} is not valid JSON ({first_line(error)})") from error
        if not isinstance(record, dict):
            raise InvalidInputError(f"line {line} is not a JSON object")
        yield line, record


def _separated(text: str, separator: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InvalidInputError(
            f'line {line} cannot be read ({error}); a cell that opens with " must close with it, '
            'and a " inside it is written ""'
        ) from error


def _tabbed(text: str) -> Iterator[Line]:
    if _uses_quoting(text):
        return _separated(text, "\t")
    return ((number, line.rstrip("\n").split("\t")) for number, line in enumerate(io.StringIO(text), 1))


def _uses_quoting(text: str) -> bool:
    """Whether quote marks in a tab file wrap its cells, as in spreadsheets, or are part of the text."""
    cells = _QUOTED_CELL.findall(text) if '"' in text else []
    if not cells or '"' in (bare := _QUOTED_CELL.sub("", text)):
        return False
    if any("\t" in cell and "\n" in cell for cell in cells):
        # A quotation that opens in one row and closes in a later one leaves every line whole.
        return len({line.count("\t") for line in text.split("\n") if line}) > 1
    every_text_is_quoted = not any(char.isalpha() for char in bare.partition("\n")[2])
    reasons = '"\t\n' if "," in bare else '"\t\n,'
    return every_text_is_quoted or any(reason in cell for cell in cells for reason in reasons)
