"""Adds columns to a workbook's sheets, and copies all else byte for byte.

Libraries that load and save a workbook drop what they do not model, such as charts and images.
"""

import html
import math
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, NamedTuple
from xml.sax.saxutils import escape, quoteattr
from zipfile import ZipFile

from orderguard.errors import InvalidInputError
from orderguard.tables.formats.xlsx import (
    SHEET_CELL_CHARACTERS,
    SHEET_COLUMNS,
    SHEET_ROWS,
    WORKBOOK_PART,
    Workbook,
    column_letters,
    column_number,
    reading,
)
from orderguard.tables.table import Answered, Table, cell_text


def _element(name: str) -> re.Pattern[str]:
    """Matches an element that cannot hold its own kind. The groups are its prefix, attributes and content."""
    return re.compile(rf"<(\w+:|){name}(?=[\s/>])([^>]*?)(?:/>|>(.*?)</\1{name}\s*>)", re.DOTALL)


_ROW, _CELL, _COLUMN, _SHEET_DATA = map(_element, ["row", "c", "col", "sheetData"])
_TABLE, _TABLE_COLUMNS, _DEFINED_NAME = map(_element, ["table", "tableColumns", "definedName"])
_DIMENSION, _MERGE_OR_FORMULA = _element("dimension"), _element("(?:mergeCell|f)")
_SORTED = re.compile(r"<(\w+:|)(?:autoFilter|sortState)(\s[^>]*)>")
_NOT_FOR_XML = re.compile(r"[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Area(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, reference: str) -> "Area":
        """Reads `A1`, `$A$1:$C$9` or `A:C`."""
        corners = re.findall(r"([A-Z]+)\$?(\d*)", reference) or [("A", "1")]
        (left, top), (right, bottom) = corners[0], corners[-1]
        return cls(column_number(left), int(top or 1), column_number(right), int(bottom or SHEET_ROWS))

    def __str__(self) -> str:
        return f"{column_letters(self.left)}{self.top}:{column_letters(self.right)}{self.bottom}"


def check(tables: Sequence[Table], suffix: str) -> None:
    """Refuses a workbook that has no room for answers, or a part that a file of this name would lose."""
    book: Workbook = tables[0].grid.origin
    with reading():
        types = book.archive.read("[Content_Types].xml")
        if damaged := book.archive.testzip():
            raise InvalidInputError(f"its part {damaged} is damaged")
        for table in tables:
            _first_free_column(book.archive.read(book.sheets[table.grid.sheet]).decode(), table, 2)
    if b".template." in types:
        raise InvalidInputError("it is a template: save it as a workbook first")
    if (b"sheet.macroEnabled.main" in types) != (suffix == ".xlsm"):
        raise InvalidInputError(
            "it has no macros: name an .xlsx file"
            if suffix == ".xlsm"
            else "its macros cannot be kept in an .xlsx file: name an .xlsm file"
        )
    if b"digital-signature" in types:
        raise InvalidInputError("its digital signature cannot be kept: remove it, or write a .csv file")


def write(stream: IO[bytes], sheets: Sequence[Answered]) -> None:
    book: Workbook = sheets[0].table.grid.origin
    with reading():
        edited = {WORKBOOK_PART: book.archive.read(WORKBOOK_PART)}
        for answered in sheets:
            _edit(book, answered, edited)
        with ZipFile(stream, "w") as archive:
            for member in book.archive.infolist():
                if member.filename in edited:
                    archive.writestr(copy(member), edited.pop(member.filename))
                else:
                    with book.archive.open(member) as part, archive.open(copy(member), "w") as same:
                        shutil.copyfileobj(part, same)


def _edit(book: Workbook, answered: Answered, edited: dict[str, bytes]) -> None:
    """Puts in `edited` the sheet, and the table object or the filter that grows with it."""
    table, names = answered.table, list(answered.added)
    part = book.sheets[table.grid.sheet]
    xml = book.archive.read(part).decode()
    new = NewColumns(table.header.line, _first_free_column(xml, table, len(names)), names)
    data = _SHEET_DATA.search(xml)
    assert data, "the table was read from it"
    before, after = _DIMENSION.sub(new.widen, xml[: data.start(3)]), new.join_filter(xml[data.end(3) :])
    sortable, totals = list(map(_area, _SORTED.finditer(after))), range(0)
    for name in book.related(part, "table").values():
        definition = book.archive.read(name).decode()
        for element in _TABLE.finditer(definition):
            area = _area(element)
            # A table that a query fills lists its columns in another part too.
            is_plain = _attribute(element, "tableType") in ("", "worksheet")
            if is_plain and area.top == new.header and new.adjoins(area):
                totals = range(area.bottom, 0, -1)[: int(_attribute(element, "totalsRowCount") or 0)]
                edited[name] = new.join_table(definition).encode()
            else:
                sortable.append(area)
    if any(area.right < new.first and area.top <= new.header <= area.bottom for area in sortable):
        table.notes.append(
            f"the answers start in column {column_letters(new.first)}, outside a filter or table object: "
            "widen that before you sort it"
        )
    edited[WORKBOOK_PART] = new.join_filter_name(edited[WORKBOOK_PART].decode(), table.grid.sheet).encode()
    rows = ((row.line, added) for row, added in answered.rows if row.line not in totals)
    filled = new.fill(data[3], data[1], chain([(new.header, names)], rows))
    edited[part] = b"".join(map(str.encode, chain([before], filled, [after])))


@dataclass(frozen=True)
class NewColumns:
    header: int
    first: int
    names: Sequence[str]

    def adjoins(self, area: Area) -> bool:
        return area.left < self.first <= area.right + 1 and area.bottom >= self.header

    def widened(self, area: Area) -> Area:
        return area._replace(right=max(area.right, self.first + len(self.names) - 1))

    def widen(self, element: re.Match[str]) -> str:
        """An element whose range now reaches the last new column."""
        reference = f'ref="{self.widened(_area(element))}"'
        return re.sub(r"""(?<=\s)ref=(["']).*?\1""", reference, element[0], count=1)

    def join_filter(self, xml: str) -> str:
        """Sorting moves only the columns inside a filter or a table, and would part rows from answers."""
        return _SORTED.sub(lambda found: self.widen(found) if self.adjoins(_area(found)) else found[0], xml)

    def join_filter_name(self, xml: str, sheet: str) -> str:
        """LibreOffice takes a filter's range from the workbook's hidden name for it."""

        def widen(name: re.Match[str]) -> str:
            owner, _, reference = (name[3] or "").rpartition("!")
            is_own = html.unescape(owner) in (sheet, "'" + sheet.replace("'", "''") + "'")
            if not (is_own and "_FilterDatabase" in name[2] and self.adjoins(area := Area.of(reference))):
                return name[0]
            absolute = re.sub(r"([A-Z]+)", r"$\1$", str(self.widened(area)))
            return name[0].replace(f"!{reference}", f"!{absolute}")

        return _DEFINED_NAME.sub(widen, xml)

    def join_table(self, xml: str) -> str:
        def columns(old: re.Match[str]) -> str:
            prefix, ids = old[1], [int(number) for number in re.findall(r"""\sid=["'](\d+)""", old[3])]
            new = (
                f'<{prefix}tableColumn id="{number}" name={quoteattr(name)}/>'
                for number, name in enumerate(self.names, max(ids) + 1)
            )
            count = len(ids) + len(self.names)
            return f'<{prefix}tableColumns count="{count}">{old[3]}{"".join(new)}</{prefix}tableColumns>'

        return _TABLE_COLUMNS.sub(columns, _TABLE.sub(self.widen, self.join_filter(xml)))

    def fill(self, data: str, prefix: str, new: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[str]:
        """A sheet's rows, with new cells in those whose numbers are given."""
        rows = _numbered_rows(data)
        number, row = next(rows)
        for line, values in new:
            while number < line:
                yield row[0]
                number, row = next(rows)
            # A blank row may be left out of the file.
            attributes, content = (row[2], row[3] or "") if number == line else (f' r="{line}"', "")
            attributes = re.sub(r"""\sspans=(["']).*?\1""", "", attributes)
            yield f"<{prefix}row{attributes}>{self._cells(content, prefix, line, values)}</{prefix}row>"
            if number == line:
                number, row = next(rows, (2**63, row))
        if number < 2**63:
            yield data[row.start() :]

    def _cells(self, content: str, prefix: str, line: int, values: Sequence[Any]) -> str:
        cells = dict(_numbered_cells(content))
        left = [cell for column, cell in cells.items() if column < self.first]
        style = _attribute(left[-1], "s") if left and line == self.header else ""
        spelled = {column: cell[0] for column, cell in cells.items()}
        for column, value in enumerate(values, self.first):
            if value not in (None, ""):
                place = f' r="{column_letters(column)}{line}"' + (style and f' s="{style}"')
                spelled[column] = _cell(value, place, prefix)
        return "".join(spelled[column] for column in sorted(spelled))


def _cell(value: object, attributes: str, prefix: str) -> str:
    """A number or a truth value as such, and all else as text, which is never a formula."""
    if isinstance(value, bool):
        kind, content = "b", f"<{prefix}v>{value:d}</{prefix}v>"
    elif isinstance(value, int | float) and math.isfinite(value):
        kind, content = "n", f"<{prefix}v>{value}</{prefix}v>"
    else:
        text = escape(cell_text(value)[:SHEET_CELL_CHARACTERS])
        text = _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        kind = "inlineStr"
        content = f'<{prefix}is><{prefix}t xml:space="preserve">{text}</{prefix}t></{prefix}is>'
    return f'<{prefix}c{attributes} t="{kind}">{content}</{prefix}c>'


def _first_free_column(xml: str, table: Table, count: int) -> int:
    """Where, right of the texts, so many columns in a row are visible and hold nothing beside the table."""
    taken: set[int] = set()
    start = SHEET_COLUMNS
    for line, row in _numbered_rows(xml):
        filled = {column for column, cell in _numbered_cells(row[3] or "") if cell[3]}
        start = min(start, *filled, SHEET_COLUMNS)
        if line >= table.header.line:
            taken |= filled
    # An array formula may be saved without the cells that it fills.
    for area in (_area(found) for found in _MERGE_OR_FORMULA.finditer(xml) if "ref" in found[2]):
        if area.bottom >= table.header.line:
            taken.update(range(area.left, area.right + 1))
    for column in _COLUMN.finditer(xml):
        if _attribute(column, "hidden") in ("1", "true") or _attribute(column, "width") == "0":
            taken.update(range(int(_attribute(column, "min")), int(_attribute(column, "max")) + 1))
    for first in range(start + max(table.indices.values()) + 1, SHEET_COLUMNS - count + 2):
        if taken.isdisjoint(range(first, first + count)):
            return first
    raise InvalidInputError(
        f"the sheet {table.grid.sheet!r} has too few empty, visible columns for the answers: "
        "unhide some beside the table, or write a .csv file"
    )


def _numbered_rows(xml: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for row in _ROW.finditer(xml):
        yield (number := int(_attribute(row, "r") or number + 1)), row


def _numbered_cells(row: str) -> Iterator[tuple[int, re.Match[str]]]:
    number = 0
    for cell in _CELL.finditer(row):
        yield (number := column_number(_attribute(cell, "r").rstrip("0123456789")) or number + 1), cell


def _area(element: re.Match[str]) -> Area:
    return Area.of(_attribute(element, "ref"))


def _attribute(element: re.Match[str], name: str) -> str:
    found = re.search(rf"""\s{name}\s*=\s*["']([^"']*)""", element[2])
    return found[1] if found else ""
