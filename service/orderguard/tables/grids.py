"""From a file's bytes to rows of cells, in every form that people save tables in.

The content decides the form, never the file's name. Errors leave the name to the caller.
"""

import csv
import gzip
import json
import re
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from itertools import chain, dropwhile, islice
from pathlib import PurePosixPath
from types import ModuleType
from typing import IO, Any, Literal

from python_calamine import CalamineError, CalamineWorkbook

from orderguard.decoding import encoding_of, text_lines
from orderguard.errors import InvalidInputError, first_line

MAX_BYTES = 512 * 2**20
"""The most that is unpacked, taken from a pipe, or held in memory."""
MAX_CELL_CHARACTERS = 16 * 2**20
TOP_ROWS = 60
SPARSE_SHEET_CELLS = 1_000_000
"""Calamine holds every cell up to a sheet's last one, so a nearly empty sheet past this size is refused."""

Line = tuple[int, list[Any]]
"""A row's line number and its cells. A cell is a string, unless its format has other types."""

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Z]{1,3})(\d{1,9})["'][^<>]*(?<!/)>(?!</)""")
_QUOTED_CELL = re.compile(r'(?<![^\t\n])"([^"]*(?:""[^"]*)*)"(?![^\t\n])')
_NEWLINE = re.compile(r"\r\n?")

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


@dataclass(frozen=True, kw_only=True)
class Grid:
    """One way to read a file. Each call of `rows` starts from the top, and ends the one before."""

    kind: Literal["delimited", "json", "workbook", "parquet"]
    rows: Callable[[], Iterator[Line]]
    separator: str = ""
    newline: str = "\n"
    encoding: str = "utf-8"
    sheet: str = ""
    schema: Any = None
    """A Parquet file's."""

    @property
    def has_titles(self) -> bool:
        """Whether anything may stand above the header."""
        return self.kind in ("delimited", "workbook")

    @cached_property
    def top(self) -> list[tuple[int, list[str]]]:
        """The first rows that are not blank, as text. An error among them is left for a full reading."""
        top: list[tuple[int, list[str]]] = []
        with suppress(InvalidInputError):
            rows = ((line, [cell_text(cell).strip() for cell in cells]) for line, cells in self.rows())
            top.extend(islice((row for row in rows if any(row[1])), TOP_ROWS))
        return top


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


def grids(stream: IO[bytes], temporary: ExitStack, encoding: str | None = None) -> list[Grid]:
    """The ways to read a file: one for each sheet or separator. `temporary` holds unpacked copies."""
    try:
        if _starts(stream, b"\x1f\x8b"):
            stream = temporary.enter_context(spooled(gzip.GzipFile(fileobj=stream, mode="rb")))
        if _starts(stream, b"PK\x03\x04"):
            archive = zipfile.ZipFile(stream)
            check_size(sum(member.file_size for member in archive.infolist()))
            if _WORKBOOK_PARTS.intersection(archive.namelist()):
                _check_corners(archive)
                return _sheets(stream)
            stream = temporary.enter_context(spooled(archive.open(_only_table(archive))))
        if _starts(stream, _OLD_EXCEL):
            return _sheets(stream)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, CalamineError, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"it is damaged or locked ({first_line(error)})") from error
    if _starts(stream, b"PAR1\x15"):
        return [_parquet(stream)]
    encoding = encoding or encoding_of(stream)
    lines = partial(text_lines, stream, encoding)
    start = "".join(line[:1000] for line in islice(filter(str.strip, lines()), 3))
    if re.match(r'\s*(\[\s*)?\{\s*"', start):
        return [_json(lines, encoding)]
    newline = "\r\n" if "\r\n" in start else "\n"
    sample = _quoting_sample(lines())
    readers = {mark: partial(_separated, lines, mark, _is_spaced(sample, mark)) for mark in "\t,;|"}
    if not _uses_quoting(sample):
        readers["\t"] = partial(_bare_tabs, lines)
    return [
        Grid(kind="delimited", rows=rows, separator=mark, newline=newline, encoding=encoding)
        for mark, rows in readers.items()
    ]


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InvalidInputError(f"it holds more than {MAX_BYTES // 2**20} MiB, the limit for a table")


def spooled(source: Any) -> IO[bytes]:
    """A copy that can be read again and again, in a temporary file."""
    with ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        while block := source.read(2**20):
            check_size(copy.tell() + len(block))
            try:
                copy.write(block)
            except OSError as error:
                raise InvalidInputError(
                    f"it cannot be copied to the temporary folder {tempfile.gettempdir()} "
                    f"({error.strerror}): make room there, or set TMPDIR to another"
                ) from error
        copy.seek(0)
        on_failure.pop_all()
    return copy


def pyarrow() -> ModuleType:
    try:
        import_module("pyarrow.parquet")
    except ImportError as error:
        raise InvalidInputError(
            "Parquet needs the parquet extra: run `pip install '.[parquet]'` in orderguard's checkout"
        ) from error
    return import_module("pyarrow")


def _starts(stream: IO[bytes], mark: bytes) -> bool:
    stream.seek(0)
    start = stream.read(len(mark))
    stream.seek(0)
    return start == mark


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


def _check_corners(archive: zipfile.ZipFile) -> None:
    for name in filter(re.compile(r"xl/worksheets/[^/]+\.xml").fullmatch, archive.namelist()):
        count, columns, last_row = 0, {b"A"}, 0
        with archive.open(name) as sheet:
            rest = b""
            while block := sheet.read(2**20):
                cells = _FILLED_CELL.findall(rest + block)
                rest = block[-200:]
                count += len(cells)
                columns.update(column for column, _ in cells)
                last_row = max([last_row, *(int(row) for _, row in cells)])
        last_column = max(columns, key=lambda column: (len(column), column)).decode()
        width = sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(last_column)))
        if width * last_row > max(SPARSE_SHEET_CELLS, 50 * count):
            raise InvalidInputError(
                f"a sheet is nearly empty, yet reaches column {last_column} and row {last_row}: "
                "delete the stray cells there"
            )


def _sheets(stream: IO[bytes]) -> list[Grid]:
    stream.seek(0)
    book = CalamineWorkbook.from_filelike(stream)
    return [
        Grid(
            kind="workbook",
            rows=partial(_sheet_rows, book.get_sheet_by_name(name, load_merged_cells=False)),
            sheet=name,
        )
        for name in book.sheet_names
    ]


def _sheet_rows(sheet: Any) -> Iterator[Line]:
    for line, cells in enumerate(sheet.iter_rows() if sheet.height else (), 1):
        yield line, [int(c) if type(c) is float and c.is_integer() and abs(c) < 2**53 else c for c in cells]


def _parquet(stream: IO[bytes]) -> Grid:
    arrow = pyarrow()
    try:
        file = arrow.parquet.ParquetFile(stream)
    except (arrow.ArrowException, OSError) as error:
        raise InvalidInputError(f"it is damaged ({first_line(error)})") from error

    def rows() -> Iterator[Line]:
        yield 0, file.schema_arrow.names
        batches = ([column.to_pylist() for column in batch.columns] for batch in file.iter_batches(1024))
        try:
            yield from enumerate((list(row) for batch in batches for row in zip(*batch, strict=True)), 1)
        except (arrow.ArrowException, OSError, ValueError, OverflowError) as error:
            raise InvalidInputError(f"it cannot be read ({first_line(error)})") from error

    return Grid(kind="parquet", rows=rows, schema=file.schema_arrow)


def _json(lines: Callable[[], Iterator[str]], encoding: str) -> Grid:
    """Every key that any object has, as a header, then the objects' values. An absent key gives `...`."""
    keys = list(dict.fromkeys(key for _, record in _json_records(lines()) for key in record))

    def rows() -> Iterator[Line]:
        yield 0, keys
        for line, record in _json_records(lines()):
            yield line, [record.get(key, ...) for key in keys]

    return Grid(kind="json", rows=rows, encoding=encoding)


def _json_records(lines: Iterator[str]) -> Iterator[tuple[int, dict[str, object]]]:
    """Streams while each line is a whole object. From the first that is not, the rest is read at once."""
    for number, line in enumerate(lines, 1):
        record = None
        with suppress(ValueError, RecursionError):
            record = json.loads(line)
        if isinstance(record, dict):
            yield number, record
        elif line.strip():
            yield from _json_objects("".join(_within_limit(chain([line], lines))), number)


def _within_limit(lines: Iterable[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        check_size(size := size + len(line))
        yield _NEWLINE.sub("\n", line)


def _json_objects(text: str, line: int) -> Iterator[tuple[int, dict[str, object]]]:
    decoder, between = json.JSONDecoder(), re.compile(r"[\s,\[\]]*")
    start = end = 0
    while (gap := between.match(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            record, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else first_line(error)
            raise InvalidInputError(f"line {line} is not valid JSON ({cause})") from error
        if not isinstance(record, dict):
            raise InvalidInputError(f"line {line} is not a JSON object")
        yield line, record


def _separated(lines: Callable[[], Iterator[str]], separator: str, spaced: bool) -> Iterator[Line]:
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=spaced, strict=True)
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


def _bare_tabs(lines: Callable[[], Iterator[str]]) -> Iterator[Line]:
    return enumerate(csv.reader(lines(), delimiter="\t", quoting=csv.QUOTE_NONE), 1)


def _quoting_sample(lines: Iterator[str]) -> str:
    """The first lines, and those from the next quote mark on, which may come anywhere in a long file."""
    sample = [*islice(lines, 1000)]
    if sum(line.count('"') for line in sample) % 2 == 0:
        lines = dropwhile(lambda line: '"' not in line, lines)
    sample += islice(lines, 5000)
    quotes = sum(line.count('"') for line in sample)
    for line in islice(lines, 5000):  # It must not end inside a cell.
        if quotes % 2 == 0:
            break
        sample.append(line)
        quotes += line.count('"')
    return _NEWLINE.sub("\n", "".join(sample))


def _is_spaced(text: str, separator: str) -> bool:
    """Whether spaces stand between a separator and an opening quote. Otherwise they belong to their cells."""
    mark = re.escape(separator)
    outside = re.sub(rf'(?<![^{mark}\n])"[^"]*(?:""[^"]*)*"', "_", text)
    return bool(re.search(rf'(?<![^{mark}\n]) +"', outside))


def _uses_quoting(text: str) -> bool:
    """Whether quote marks in a tab file wrap its cells, as in spreadsheets, or are part of the text."""
    cells = _QUOTED_CELL.findall(text)
    if not cells or '"' in (bare := _QUOTED_CELL.sub("", text)):
        return False
    if any("\t" in cell and "\n" in cell for cell in cells):
        # A quotation that opens in one row and closes in a later one leaves every line whole.
        return len({line.count("\t") for line in text.split("\n") if line}) > 1
    every_text_is_quoted = not any(char.isalpha() for char in bare.partition("\n")[2])
    reasons = '"\t\n' if "," in bare else '"\t\n,'
    return every_text_is_quoted or any(reason in cell for cell in cells for reason in reasons)
