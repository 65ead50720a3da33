"""CSV, TSV and their like."""

import codecs
import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice, product
from typing import IO

from orderguard.errors import InvalidInputError
from orderguard.tables.table import Answered, Grid, Row, cell_spelling

MAX_CELL_CHARACTERS = 16 * 2**20
SEPARATORS = "\t;|,"
SAMPLE_LINES, SAMPLE_CHARACTERS = 100, 30_000

# A sign before nothing but digits and their punctuation is a number, an amount or a telephone number.
_MIGHT_BE_FORMULA = re.compile(r"\s*(?:[=@]|[-+](?![\d\s.,%€$£]*(?:(?<=\d)[eE][-+]?\d+)?\Z))")
_CALL_OR_DDE = re.compile(r"[-+*/^&=<>(,;@]\s*[^\W\d][\w.]*\(|\w\|\s*(?:'[^']*'|[^\s|!]*)\s*!")

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))

Lines = Callable[[], Iterator[str]]


@dataclass(frozen=True)
class Dialect:
    separator: str
    lines: Lines = lambda: iter(())
    newline: str = "\n"
    spaced: bool = False
    """Whether spaces stand between a separator and an opening quote."""
    quoted: bool = True
    """Otherwise quote marks are part of the text, as in many tab-separated data sets."""

    def rows(self) -> Iterator[Row]:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in self.lines():
                taken.append(line)
                yield line

        reader = csv.reader(
            lines(),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=True,
        )
        number = 1
        try:
            for cells in reader:
                yield Row(number, cells, "".join(taken))
                number = reader.line_num + 1
                taken.clear()
        except csv.Error as error:
            raise InvalidInputError(
                f'line {number} cannot be read ({error}); a cell that opens with " must close with it, '
                'and a " inside it is written ""'
            ) from error

    def join(self, cells: Iterable[str]) -> str:
        return self.separator.join(map(self._spell, cells))

    def _spell(self, cell: str) -> str:
        if not self.quoted:
            return re.sub(r"[\t\r\n]", " ", cell)
        return _quote(cell) if self.separator in cell or '"' in cell or "\n" in cell or "\r" in cell else cell


def read(lines: Lines, encoding: str, separator: str | None = None) -> Grid:
    first = list(islice(filter(str.strip, lines()), SAMPLE_LINES))
    sample = "".join(first)
    dialect = Dialect(separator or _sniff(first), lines, "\r\n" if "\r\n" in sample else "\n")
    if dialect.separator == "\t":
        dialect = replace(dialect, quoted=_uses_quoting(dialect))
    else:
        start = rf"(?<![^{dialect.separator}\r\n])"
        unquoted = re.sub(rf'{start}"[^"]*(?:""[^"]*)*"', "_", sample)
        dialect = replace(dialect, spaced=bool(re.search(rf'{start} +"', unquoted)))
    return Grid(kind="delimited", rows=dialect.rows, encoding=encoding, origin=dialect)


def unsplit(grid: Grid) -> Grid:
    """A file read again as a list of texts, in which a comma is punctuation."""
    if grid.kind != "delimited" or grid.origin.separator == "\t":
        return grid
    return read(grid.origin.lines, grid.encoding, "\t")


def _sniff(lines: Sequence[str]) -> str:
    """The separator that gives the lines under a title or two one width. For a ragged file, CleverCSV's."""
    if all("\t" in line for line in lines):  # Prose has commas on every line too, but never tabs.
        return "\t"
    for titles, separator in product(range(min(3, max(1, len(lines) - 1))), SEPARATORS):
        with suppress(csv.Error):
            rows = islice(csv.reader(lines[titles:], delimiter=separator), SAMPLE_LINES // 4)
            if len(widths := set(map(len, rows))) == 1 and widths != {1}:
                return separator
    from clevercsv import Detector  # It is slow to import.

    dialect = Detector().detect("".join(lines)[:SAMPLE_CHARACTERS], delimiters=SEPARATORS)
    return (dialect and dialect.delimiter) or "\t"


def _uses_quoting(dialect: Dialect) -> bool:
    """Whether a tab file's quote marks wrap its cells. The first may come too late for a sample."""
    has_marks = needs_them = False
    try:
        for row in (row for row in dialect.rows() if '"' in row.source):
            if any('"' in cell and _quote(cell) not in row.source for cell in row.cells):
                return False
            # A quotation that opens in one row and closes in a later one leaves every line whole.
            tabs = {line.count("\t") for line in re.findall(r"[^\r\n]+", row.source)}
            if len(tabs) == 1 and any("\t" in cell and "\n" in cell for cell in row.cells):
                return False
            has_marks = True
            wrapped = "".join(cell for cell in row.cells if _quote(cell) in row.source)
            needs_them |= row.line == 1 or not wrapped or bool(re.search(r'["\t\r\n,;]', wrapped))
    except InvalidInputError:
        return False  # Any fault but one of quoting comes up again when the rows are read.
    return needs_them or not has_marks


def write(stream: IO[bytes], answered: Answered, separator: str) -> None:
    """Copies each row as it was spelled, if the separator is its own, and adds the new cells."""
    table, grid = answered.table, answered.table.grid
    own = grid.origin if grid.kind == "delimited" else Dialect("")
    keeps_spelling = own.separator == separator
    dialect = own if keeps_spelling else replace(own, separator=separator, quoted=True)
    # Excel reads UTF-8 only after a byte order mark, and is the likely source of any other encoding.
    if grid.kind == "workbook" or grid.encoding != "utf-8":
        stream.write(codecs.BOM_UTF8)
    escaped = 0
    for row, added in chain([(table.header, list(answered.added))], answered.rows):
        cells = [cell_spelling(cell) for cell in row.cells[: len(table.names)]]
        formulas = sum(map(_runs, cells))
        escaped += formulas
        text = row.source.rstrip("\r\n")
        ending = row.source[len(text) :] if keeps_spelling else ""
        if formulas or not (keeps_spelling and text and len(cells) == len(row.cells)):
            text = dialect.join(f"'{cell}" if _runs(cell) else cell for cell in cells)
        new = (f"'{cell}" if _MIGHT_BE_FORMULA.match(cell) else cell for cell in map(cell_spelling, added))
        line = text + separator + dialect.join(new) + (ending or dialect.newline)
        stream.write(line.encode(errors="backslashreplace"))
    if escaped:
        table.notes.append(
            f"your cells that a spreadsheet would run as formulas now start with ': {escaped:,}"
        )


def _runs(cell: str) -> bool:
    """Whether a spreadsheet would run this: a formula, or a sign before a function call or a DDE link."""
    sign = cell.lstrip()[:1]
    return (sign == "=" and bool(cell.strip().strip("="))) or (
        sign in ("+", "-", "@") and bool(_CALL_OR_DDE.search(cell))
    )


def _quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'
