"""Reads an xlsx workbook with its number formats, errors and formulas, which libraries leave out."""

import posixpath
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from zipfile import BadZipFile, ZipFile

from orderguard.errors import InvalidInputError, first_line
from orderguard.tables.formats.number_formats import BUILT_IN, EPOCH_1900, EPOCH_1904, formatted
from orderguard.tables.table import Formatted, Grid, NoValue, Row

WORKBOOK_PART = "xl/workbook.xml"
SHEET_ROWS, SHEET_COLUMNS, SHEET_CELL_CHARACTERS = 2**20, 2**14, 2**15 - 1
SPARSE_SHEET_CELLS = 1_000_000
"""Rows are filled to the sheet's width, so a nearly empty sheet past this size is refused."""

_ESCAPES = re.compile(r"(?:_x[0-9A-Fa-f]{4}_)+")


@cache
def column_number(letters: str) -> int:
    """1 for A."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def column_letters(number: int) -> str:
    before, last = divmod(number - 1, 26)
    return (column_letters(before) if before else "") + chr(65 + last)


class Workbook:
    """An xlsx package: a zip of XML parts."""

    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._parts = {name.lower(): name for name in archive.namelist()}  # Links ignore letter case.
        with reading():
            book, parts = self._xml(WORKBOOK_PART), self.related(WORKBOOK_PART, "worksheet")
            self.sheets: dict[str, str] = {}
            """Each sheet's part, by its name. The hidden ones come last."""
            for sheet in sorted(book.iterfind("{*}sheets/*"), key=lambda s: "idden" in s.get("state", "")):
                key = next(value for name, value in sheet.items() if name.endswith("}id"))
                if key in parts:
                    self.sheets[sheet.attrib["name"]] = parts[key]
        if not self.sheets:
            raise InvalidInputError("it has no sheet of cells")
        settings = {name for element in book for name, value in element.items() if value in ("1", "true")}
        self._epoch = EPOCH_1904 if "date1904" in settings else EPOCH_1900
        self._is_uncalculated = "fullCalcOnLoad" in settings

    def grids(self) -> list[Grid]:
        """One for each sheet, which is read when its rows are first asked for."""
        cells = cache(self._cells)

        def rows(sheet: str) -> Iterator[Row]:
            filled, columns = cells(sheet)
            for line in range(1, max(filled, default=0) + 1):
                yield Row(
                    line, [filled[line].get(column, "") for column in columns] if line in filled else []
                )

        return [
            Grid(kind="workbook", rows=partial(rows, name), sheet=name, origin=self) for name in self.sheets
        ]

    def related(self, part: str, kind: str) -> dict[str, str]:
        """The parts of one kind that a part refers to, by their ids."""
        folder, name = posixpath.split(part)
        links = self._parts.get(f"{folder}/_rels/{name}.rels".lower())
        paths = {
            link.attrib["Id"]: posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/")
            for link in (self._xml(links) if links else ())
            if link.attrib["Type"].endswith(f"/{kind}")
        }
        return {key: self._parts.get(path.lower(), path) for key, path in paths.items()}

    def _xml(self, part: str) -> Element:
        return ElementTree.fromstring(self.archive.read(part))

    def _elements(self, part: str, name: str) -> Iterator[Element]:
        with self.archive.open(part) as stream:
            for _, element in ElementTree.iterparse(stream):
                if element.tag.endswith(f"}}{name}"):
                    yield element
                    element.clear()

    @cached_property
    def _strings(self) -> list[str]:
        parts = self.related(WORKBOOK_PART, "sharedStrings").values()
        return [_rich_text(item) for part in parts for item in self._elements(part, "si")]

    @cached_property
    def _formats(self) -> dict[str, str]:
        """Each style's number format."""
        formats = {}
        for styles in map(self._xml, self.related(WORKBOOK_PART, "styles").values()):
            own = styles.iterfind("{*}numFmts/*")
            codes = BUILT_IN | {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in own}
            for index, style in enumerate(styles.iterfind("{*}cellXfs/*")):
                formats[str(index)] = codes.get(int(style.get("numFmtId", 0)), "General")
        return formats

    def _cells(self, sheet: str) -> tuple[dict[int, dict[int, Any]], range]:
        """The cells that are not blank, by row and column, and the columns that they span."""
        rows: dict[int, dict[int, Any]] = {}
        line = 0
        with reading():
            for row in self._elements(self.sheets[sheet], "row"):
                line, column = int(row.get("r", line + 1)), 0
                for cell in row:
                    column = column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
                    if (value := self._value(cell)) != "" or isinstance(value, NoValue):
                        rows.setdefault(line, {})[column] = value
        columns = range(min(map(min, rows.values()), default=1), max(map(max, rows.values()), default=0) + 1)
        last = max(rows, default=0)
        if len(columns) * last > max(SPARSE_SHEET_CELLS, 50 * sum(map(len, rows.values()))):
            raise InvalidInputError(
                f"the sheet {sheet!r} is nearly empty, yet reaches column {column_letters(columns[-1])} "
                f"and row {last}: delete the stray cells there"
            )
        return rows, columns

    def _value(self, cell: Element) -> object:
        parts = {child.tag.rpartition("}")[2]: child for child in cell}
        kind, text = cell.get("t", "n"), (parts["v"].text or "") if "v" in parts else None
        # Programs that cannot calculate save a formula with no value, or with 0 and a plea to recalculate.
        placeholders = ("", "0") if self._is_uncalculated else ("",)
        if "f" in parts and (text is None or (kind == "n" and text in placeholders)):
            return NoValue()
        if "is" in parts:
            return _rich_text(parts["is"])
        if not text or kind == "str":
            return _unescape(text or "")
        if kind == "s":
            return self._strings[int(text)]
        if kind == "e":
            return NoValue(text)
        if kind == "b":
            return Formatted(text == "1", "TRUE" if text == "1" else "FALSE")
        if kind == "d":
            return text
        code = self._formats.get(cell.get("s", "0"), "General")
        return (
            int(text) if code == "General" and text.isdigit() else formatted(float(text), code, self._epoch)
        )


@contextmanager
def reading() -> Iterator[None]:
    try:
        yield
    except (ElementTree.ParseError, BadZipFile, zlib.error, EOFError, LookupError, ValueError) as error:
        raise InvalidInputError(f"it is damaged ({first_line(error)})") from error


def _rich_text(item: Element) -> str:
    """The text of a string and its runs, without its phonetic guide."""
    texts = (text for child in item if not child.tag.endswith("}rPh") for text in child.iter())
    return _unescape("".join(text.text or "" for text in texts if text.tag.endswith("}t")))


def _unescape(text: str) -> str:
    """The escapes are UTF-16, so an emoji takes two."""
    return _ESCAPES.sub(
        lambda run: bytes.fromhex(re.sub("[_x]", "", run[0])).decode("utf-16-be", "surrogatepass"), text
    )
