"""The one reader of users' tables: probes, training data and evaluation data."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from orderguard.errors import InvalidInputError
from orderguard.text.grids import Grid, Line, check_size, grids
from orderguard.text.languages import is_language

HEADER_WITHIN = 30
ALIASES = {
    "text": "texts sentence sentence1 premise query question review utterance message comment content input",
    "pair": "textpair sentence2 hypothesis passage document",
    "label": "labels class category goldlabel sentiment intent target",
    "source": "src sourcetext sourcesentence original input text",
    "target": "tgt trg targettext targetsentence translation reference output",
    "text_a": "sentencea text1 sentence1 sourcea",
    "text_b": "sentenceb text2 sentence2 sourceb",
    "label_a": "label1",
    "label_b": "label2",
    "target_a": "target1 translationa",
    "target_b": "target2 translationb",
    "source_language": "sourcelang srclang",
    "target_language": "targetlang tgtlang language lang",
}


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        """The cell, trimmed. Empty for an optional column that the file lacks."""
        return self.cells.get(column, "")


@dataclass(frozen=True, slots=True)
class _Layout:
    places: dict[str, int]
    width: int
    header: list[str] | None = None


def read_table(
    source: Path | bytes,
    columns: Sequence[str],
    *,
    optional: Sequence[str] = (),
    headerless: bool = True,
    name: str | None = None,
) -> list[TableRow]:
    """Reads at least one row, each with every one of `columns` filled.

    With `headerless`, a file with no header may hold exactly `columns`, in that order.
    `name` stands for the file in messages.
    """
    name = name or (str(source) if isinstance(source, Path) else "the table")
    try:
        if isinstance(source, Path):
            check_size(source.stat().st_size)
            source = source.read_bytes()
        layout, lines = _find_layout(grids(source), columns, optional, headerless)
        rows = list(_rows(lines, layout, columns))
        if not rows:
            raise InvalidInputError("it has a header but no rows")
        if layout.header is None and "label" in columns:
            _check_unnamed_labels(rows, columns)
    except OSError as error:
        raise InvalidInputError(f"cannot read {name}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from error
    return rows


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and separators."""
    return re.sub(r"[\s_*:]|(?<=\w)[-.](?=\D)", "", unicodedata.normalize("NFKC", name).casefold())


def _find_layout(
    readings: Sequence[Grid], columns: Sequence[str], optional: Sequence[str], headerless: bool
) -> tuple[_Layout, Iterator[Line]]:
    tops = [_top(grid) for grid in readings]
    headers = [
        (len(places), -order, -index, _Layout(places, len(cells), cells))
        for order, top in enumerate(tops)
        for index, (_, cells) in enumerate(top)
        if (places := _places(cells, [*columns, *optional]))
    ]
    complete = [header for header in headers if header[-1].places.keys() >= set(columns)]
    if complete:
        _, order, index, layout = max(complete, key=lambda header: header[:3])
        names = [fold(cell) for cell in layout.header or []]
        for place in layout.places.values():
            if names.count(names[place]) > 1:
                raise InvalidInputError(f"its header has two columns named {names[place]}")
        return layout, islice(_filled(readings[-order]), 1 - index, None)
    if not any(tops):
        raise InvalidInputError("it is empty")
    for *_, layout in sorted(headers, key=lambda header: header[:3], reverse=True):
        if layout.header and (layout.width > 1 or not headerless):
            missing = ", ".join(column for column in columns if column not in layout.places)
            raise InvalidInputError(f"it has no column {missing}; its header is {_show(layout.header)}")
    grid, top = max(zip(readings, tops, strict=True), key=lambda reading: _regularity(reading[1]))
    if len(columns) == 1 and tops[0]:
        grid, top = readings[0], tops[0]  # In a list of sentences, commas are punctuation.
    if headerless and (found := _unnamed(grid, top, columns)):
        return found
    line, cells = top[0]
    raise InvalidInputError(
        f"it needs a header that names {', '.join(columns)}; line {line} is {_show(cells)}"
    )


def _filled(grid: Grid) -> Iterator[Line]:
    for line, raw in grid():
        cells = [cell.strip() for cell in raw]
        if any(cells):
            yield line, cells


def _top(grid: Grid) -> list[Line]:
    """The first rows. A fault among them is raised later, if this turns out to be the right reading."""
    top: list[Line] = []
    with suppress(InvalidInputError):
        top.extend(islice(_filled(grid), HEADER_WITHIN))
    return top


def _regularity(top: list[Line]) -> tuple[int, int]:
    """The right separator cuts the most rows into one number of cells."""
    widths = Counter(len(cells) for _, cells in top if len(cells) > 1)
    return max(widths.values(), default=0), len(top)


def _places(cells: Sequence[str], columns: Sequence[str]) -> dict[str, int]:
    """Where a header has each column. Its own name wins, then its aliases in order."""
    names = [fold(cell).replace("-", "") if len(cell) < 40 else "" for cell in cells]
    wanted = [(column, fold(column)) for column in columns]
    wanted += [(column, alias) for column in columns for alias in ALIASES.get(column, "").split()]
    places: dict[str, int] = {}
    for column, name in wanted:
        if name in names and column not in places and names.index(name) not in places.values():
            places[column] = names.index(name)
    return places


def _unnamed(grid: Grid, top: list[Line], columns: Sequence[str]) -> tuple[_Layout, Iterator[Line]] | None:
    """Columns by position, below any title. Tatoeba's last column, a credit, is passed over."""
    widths = [sum(bool(cell) and not cell.startswith("CC-BY") for cell in cells) for _, cells in top]
    first = next((index for index, width in enumerate(widths) if width >= len(columns)), None)
    if first is None or widths[first] > len(columns) or first > widths.count(len(columns)):
        return None
    line, cells = top[first]
    filled = [index for index, cell in enumerate(cells) if cell]
    layout = _Layout(dict(zip(columns, filled, strict=False)), len(cells))
    rest = islice(_filled(grid), first + 1, None)
    if all(is_language(cells[index]) for index in filled) and len(filled) > 1:
        return layout, rest
    return layout, chain([(line, cells)], rest)


def _rows(lines: Iterator[Line], layout: _Layout, required: Sequence[str]) -> Iterator[TableRow]:
    for line, cells in lines:
        if cells == layout.header:
            continue
        if any(cells[layout.width :]):
            raise InvalidInputError(
                f"line {line} has {len(cells)} cells where {layout.width} are expected; "
                "put quotes around a text that holds the separator"
            )
        cells += [""] * (layout.width - len(cells))
        row = {column: unicodedata.normalize("NFC", cells[place]) for column, place in layout.places.items()}
        for column in required:
            if not row[column]:
                raise InvalidInputError(f"line {line} has no {column}: {_show(cells)}")
        yield TableRow(line, row)


def _check_unnamed_labels(rows: Sequence[TableRow], columns: Sequence[str]) -> None:
    """A first label that never comes again is an unknown header, or a text in the wrong column."""
    if not any(row["label"] == rows[0]["label"] for row in rows[1:]):
        raise InvalidInputError(
            f"it needs a header that names {', '.join(columns)}; "
            f"line {rows[0].line} is {_show(list(rows[0].cells.values()))}"
        )


def _show(cells: Sequence[str]) -> str:
    shown = ", ".join(repr(cell) for cell in cells[:12] if cell)
    return shown if len(shown) <= 160 else f"{shown[:160]}…"
