"""Opens a file as rows of cells. The content decides the format, never the file's name."""

import gzip
import re
import tempfile
import zipfile
import zlib
from contextlib import ExitStack, suppress
from functools import partial
from itertools import islice
from pathlib import PurePosixPath
from typing import IO, Any

from python_calamine import CalamineError

from orderguard.decoding import encoding_of, text_lines
from orderguard.errors import InvalidInputError, first_line
from orderguard.tables.formats import delimited, parquet, records, sheets, xlsx
from orderguard.tables.table import Grid, check_size

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_OTHER_WORKBOOK_PARTS = {"xl/workbook.bin", "content.xml"}


def grids(stream: IO[bytes], temporary: ExitStack, encoding: str | None = None) -> list[Grid]:
    """A grid for each sheet, or the file's only one. `temporary` holds unpacked copies."""
    try:
        if _starts(stream, b"\x1f\x8b"):
            stream = temporary.enter_context(spooled(gzip.GzipFile(fileobj=stream, mode="rb")))
        if _starts(stream, b"PK\x03\x04"):
            archive = zipfile.ZipFile(stream)
            check_size(sum(member.file_size for member in archive.infolist()))
            if xlsx.WORKBOOK_PART in archive.namelist():
                return xlsx.Workbook(archive).grids()
            if _OTHER_WORKBOOK_PARTS.intersection(archive.namelist()):
                return sheets.read(stream)
            if "[Content_Types].xml" in archive.namelist():
                raise InvalidInputError("it is an Office document, but not a workbook")
            stream = temporary.enter_context(spooled(archive.open(_only_table(archive))))
        if _starts(stream, _OLD_EXCEL):
            return sheets.read(stream)
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, CalamineError, EOFError, RuntimeError) as error:
        raise InvalidInputError(f"it is damaged or locked ({first_line(error)})") from error
    if _starts(stream, b"PAR1\x15"):
        return [parquet.read(stream)]
    encoding = encoding or encoding_of(stream)
    lines = partial(text_lines, stream, encoding)
    start = "".join(line[:1000] for line in islice(filter(str.strip, lines()), 3))
    is_json = re.match(r'\s*(\[\s*)?\{\s*"', start)
    return [records.read(lines, encoding) if is_json else delimited.read(lines, encoding)]


def spooled(source: Any) -> IO[bytes]:
    """A copy that can be read again and again, in a temporary file."""
    with ExitStack() as on_failure:
        copy = on_failure.enter_context(tempfile.TemporaryFile())
        while block := source.read(2**20):
            check_size(copy.tell() + len(block))
            try:
                copy.write(block)
                copy.flush()
            except OSError as error:
                with suppress(OSError):  # Closing tries to write the rest again.
                    copy.close()
                raise InvalidInputError(
                    f"it cannot be copied to the temporary folder {tempfile.gettempdir()} "
                    f"({error.strerror}): make room there, or set TMPDIR to another"
                ) from error
        copy.seek(0)
        on_failure.pop_all()
    return copy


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
