"""A user's table of texts and, if it has them, their right answers."""

import json
import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from orderguard.audit.probes.choose import find_label
from orderguard.errors import InvalidInputError
from orderguard.tables.reading import TableRow, open_lines, read_table, show
from orderguard.tables.table import check_size
from orderguard.types import TaskName

COLUMNS: dict[TaskName, tuple[str, ...]] = {
    "classification": ("text", "label", "score"),
    "embedding": ("text", "score", "label"),
    "tagging": ("text", "entities"),
    "translation": ("source", "target"),
}
"""Each task's column of texts, and then those that may hold its answers."""


class Row(NamedTuple):
    line: int
    text: str
    pair: str | None = None
    expected: str = ""
    slice: str = ""


class Span(NamedTuple):
    start: int
    end: int
    label: str


def read_spans(cell: str) -> set[Span]:
    """Entities, in the form that `orderguard tag` writes."""
    return {
        Span(int(each["start"]), int(each["end"]), str(each["label"])) for each in json.loads(cell or "[]")
    }


def spans_cell(spans: Iterable[Span]) -> str:
    return json.dumps([span._asdict() for span in sorted(spans)], ensure_ascii=False)


@dataclass(frozen=True)
class Dataset:
    name: str
    rows: list[Row]

    @property
    def has_answers(self) -> bool:
        return any(row.expected for row in self.rows)

    def error(self, row: Row, fault: str) -> InvalidInputError:
        return InvalidInputError(f"{self.name}: line {row.line} {fault}")

    def find_labels(self, labels: tuple[str, ...]) -> dict[str, str]:
        """The model's label for each that the table has. Raises an error that names all the unknown ones."""
        first = {row.expected: row for row in reversed(self.rows) if row.expected}
        # pandas writes a column of whole numbers that has a gap as 0.0 and 1.0.
        found = {
            name: find_label(name, labels) or find_label(name.removesuffix(".0"), labels) or ""
            for name in first
        }
        if unknown := sorted(first[name] for name, label in found.items() if not label):
            others = f", as are {show([row.expected for row in unknown[1:]])}" if unknown[1:] else ""
            fault = f"has the label {show([unknown[0].expected])}, which is unknown{others}"
            raise self.error(unknown[0], f"{fault}; the model's are {show(labels)}")
        return found

    def number(self, row: Row) -> float:
        with suppress(ValueError):
            if math.isfinite(number := float(row.expected.replace(",", "."))):
                return number
        raise self.error(row, f"needs a number as its score, and has {row.expected[:60]!r}")


def read_dataset(path: Path, task: TaskName, by: str | None = None) -> Dataset:
    """`by` names the column that slices the rows."""
    text, *answers = COLUMNS[task]
    optional = ["pair"] if "score" in answers else []
    rows = _read(path, text, answers, optional)
    answer = next((column for column in answers if column in rows[0].cells), "")
    slices = _slices(path, text, by) if by else [""] * len(rows)
    return Dataset(
        str(path),
        [
            Row(row.line, row[text], row["pair"] or None, row[answer], name)
            for row, name in zip(rows, slices, strict=True)
        ],
    )


def _read(path: Path, text: str, answers: list[str], optional: list[str]) -> list[TableRow]:
    """A table with an answer in every row, which needs no header; else one with a header; else a list."""
    try:
        return read_table(path, [text, answers[0]], optional=optional)
    except InvalidInputError:
        with suppress(InvalidInputError):
            return read_table(path, [text], optional=[*answers, *optional], headerless=False)
        with suppress(InvalidInputError, OSError):
            if path.suffix.lower() == ".txt" and (lines := _lines(path, text)):
                return lines
        raise


def _lines(path: Path, column: str) -> list[TableRow]:
    """One text a line. A file with tabs is a table that could not be read, and gives none."""
    check_size(path.stat().st_size)
    with path.open("rb") as stream:
        table = open_lines(stream)
        rows = [TableRow(row.line, {column: table.text(row, "text")}) for row in table.rows()]
    return [] if any("\t" in row[column] for row in rows) else rows


def _slices(path: Path, text: str, by: str) -> list[str]:
    rows = read_table(path, [text], optional=[by], headerless=False)
    if by not in rows[0].cells:
        raise InvalidInputError(f"{path} has no column {by}, which --by names")
    return [row[by] or "(empty)" for row in rows]
