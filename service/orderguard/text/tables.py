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
    indices: dict[str, int]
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
            _check_headerless_labels(rows, columns)
    except OSError as error:
        raise InvalidInputError(f"cannot read {name}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from error
    return rows


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and separators."""
    return re.sub(r"[\s_*:]|(?<=\w)[-.](?=\D)", "", unicodedata.normalize("NFKC", name).casefold())


def _find_layout(
    candidates: Sequence[Grid], columns: Sequence[str], optional: Sequence[str], headerless: bool
) -> tuple[_Layout, Iterator[Line]]:
    tops = [_first_rows(grid) for grid in candidates]
    headers = [
        (len(indices), -order, -index, _Layout(indices, len(cells), cells))
        for order, top in enumerate(tops)
        for index, (_, cells) in enumerate(top)
        if (indices := _column_indices(cells, [*columns, *optional]))
    ]
    headers.sort(key=lambda header: header[:3], reverse=True)
    for _, order, index, layout in headers:
        if set(columns) - layout.indices.keys():
            continue
        names = [fold(cell) for cell in layout.header or []]
        for name in (names[at] for at in layout.indices.values()):
            if names.count(name) > 1:
                raise InvalidInputError(f"its header has two columns named {name}")
        return layout, islice(_nonblank_rows(candidates[-order]), 1 - index, None)
    if not any(tops):
        raise InvalidInputError("it is empty")
    for *_, layout in headers:
        if layout.header and (layout.width > 1 or not headerless):
            missing = ", ".join(column for column in columns if column not in layout.indices)
            raise InvalidInputError(f"it has no column {missing}; its header is {_show(layout.header)}")
    grid, top = max(zip(candidates, tops, strict=True), key=lambda candidate: _regularity(candidate[1]))
    if len(columns) == 1 and tops[0]:
        grid, top = candidates[0], tops[0]  # In a list of sentences, commas are punctuation.
    if headerless and (found := _by_position(grid, top, columns)):
        return found
    line, cells = top[0]
    raise InvalidInputError(
        f"it needs a header that names {', '.join(columns)}; line {line} is {_show(cells)}"
    )


def _nonblank_rows(grid: Grid) -> Iterator[Line]:
    for line, raw in grid():
        cells = [cell.strip() for cell in raw]
        if any(cells):
            yield line, cells


def _first_rows(grid: Grid) -> list[Line]:
    """The first rows. An error among them is raised later, if this grid is the one that is chosen."""
    top: list[Line] = []
    with suppress(InvalidInputError):
        top.extend(islice(_nonblank_rows(grid), HEADER_WITHIN))
    return top


def _regularity(top: list[Line]) -> tuple[int, int]:
    """How many rows share one number of cells, which is highest with the right separator."""
    widths = Counter(len(cells) for _, cells in top if len(cells) > 1)
    return max(widths.values(), default=0), len(top)


def _column_indices(cells: Sequence[str], columns: Sequence[str]) -> dict[str, int]:
    """The index of each column in a header. A column's own name wins, then its aliases in order."""
    names = [fold(cell).replace("-", "") if len(cell) < 40 else "" for cell in cells]
    wanted = [(column, fold(column)) for column in columns]
    wanted += [(column, alias) for column in columns for alias in ALIASES.get(column, "").split()]
    indices: dict[str, int] = {}
    for column, name in wanted:
        if name in names and column not in indices and names.index(name) not in indices.values():
            indices[column] = names.index(name)
    return indices


def _by_position(
    grid: Grid, top: list[Line], columns: Sequence[str]
) -> tuple[_Layout, Iterator[Line]] | None:
    """Assigns columns by position, below any title. Tatoeba's last column, a credit, is ignored."""
    widths = [sum(bool(cell) and not cell.startswith("CC-BY") for cell in cells) for _, cells in top]
    first = next((index for index, width in enumerate(widths) if width >= len(columns)), None)
    if first is None or widths[first] > len(columns) or first > widths.count(len(columns)):
        return None
    line, cells = top[first]
    filled = [index for index, cell in enumerate(cells) if cell]
    layout = _Layout(dict(zip(columns, filled, strict=False)), len(cells))
    rest = islice(_nonblank_rows(grid), first + 1, None)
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
        row = {column: unicodedata.normalize("NFC", cells[index]) for column, index in layout.indices.items()}
        for column in required:
            if not row[column]:
                raise InvalidInputError(f"line {line} has no {column}: {_show(cells)}")
        yield TableRow(line, row)


def _check_headerless_labels(rows: Sequence[TableRow], columns: Sequence[str]) -> None:
    """Refuses a first label that never recurs: it is an unknown header, or a text in the wrong column."""
    if not any(row["label"] == rows[0]["label"] for row in rows[1:]):
        raise InvalidInputError(
            f"it needs a header that names {', '.join(columns)}; "
            f"line {rows[0].line} is {_show(list(rows[0].cells.values()))}"
        )


def _show(cells: Sequence[str]) -> str:
    shown = ", ".join(repr(cell) for cell in cells[:12] if cell)
    return shown if len(shown) <= 160 else f"{shown[:160]}…"
