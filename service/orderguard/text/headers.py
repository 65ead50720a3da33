"""Which row of a table is its header, and which of its columns a name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

from orderguard.text.grids import Grid

MOST_TITLES = 30
SYNONYMS = {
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
PARTNERS = {
    "sentence2": {"sentence1", "sentence", "text"},
    "hypothesis": {"premise", "sentence", "text"},
    "passage": {"query", "question"},
    "document": {"query", "question"},
}
"""Names that mean a second text only beside one of these first texts."""

_NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")


@dataclass(frozen=True)
class Wanted:
    """The columns to find. One that is in `chosen` goes by that name alone, and by no synonym."""

    required: Sequence[str]
    optional: Sequence[str]
    chosen: Mapping[str, str]

    def matches(self, column: str, cells: Sequence[str]) -> list[int]:
        """The cells that name a column: those with its own name, or else its synonyms, best first."""
        own = self.chosen.get(column, column)
        if column in self.chosen and own.strip() in cells:
            return [index for index, cell in enumerate(cells) if cell == own.strip()]
        keys = [_key(cell) for cell in cells]
        names = [_key(own)]
        if names[0] not in keys and column not in self.chosen:
            names = SYNONYMS.get(column, "").split()
        return [index for name in names for index, key in enumerate(keys) if key == name]

    def indices(self, cells: Sequence[str]) -> dict[str, int]:
        """The index of each column that these cells name."""
        found: dict[str, int] = {}
        columns = [*self.required, *self.optional]
        for column in sorted(columns, key=lambda c: (c not in self.chosen, not self.has_own_name(c, cells))):
            free = [index for index in self.matches(column, cells) if index not in found.values()]
            if free:
                found[column] = free[0]
        if {"text", "pair"} <= found.keys() and "pair" not in self.chosen:
            first = _key(cells[found["text"]])
            if first not in PARTNERS.get(_key(cells[found["pair"]]), [first]):
                del found["pair"]
        return found

    def has_own_name(self, column: str, cells: Sequence[str]) -> bool:
        return _key(self.chosen.get(column, column)) in map(_key, cells)


@dataclass(frozen=True)
class Header:
    grid: Grid
    index: int
    """Its place in the grid's `top`, which is the number of titles above it."""

    @property
    def line(self) -> int:
        return self.grid.top[self.index][0]

    @property
    def names(self) -> list[str]:
        return self.grid.top[self.index][1]


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and separators."""
    return re.sub(r"[\s_*:]|(?<=\w)[-.](?=\D)", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(grids: Sequence[Grid], wanted: Wanted) -> Header | None:
    """The row that names every required column and has nothing but titles above it."""
    regular = most_regular(grids)
    found = []
    for order, grid in enumerate(grids):
        for index, (_, cells) in enumerate(grid.top[: MOST_TITLES if _may_have_titles(grid) else 1]):
            named = wanted.indices(cells)
            if named.keys() >= set(wanted.required):
                plain = len(wanted.required) > 1 or wanted.has_own_name(wanted.required[0], cells)
                header = Header(grid, index)
                if _is_under_titles(header, plain, wanted) and _is_split_rightly(header, regular):
                    found.append(((plain, len(named), _filled(cells) > 1, -order, _filled(cells)), header))
    return max(found, key=lambda each: each[0])[1] if found else None


def first_full_row(grid: Grid) -> Header:
    """The first row that fills as many cells as most rows do."""
    widths = [_filled(cells) for _, cells in grid.top]
    full = median_high(widths) if _may_have_titles(grid) else 0
    return Header(grid, next(index for index, width in enumerate(widths) if width >= min(full, 2)))


def most_regular(grids: Sequence[Grid]) -> Grid:
    """The grid in which most rows share one number of cells, as they do with the right separator."""
    return max(grids, key=lambda grid: (_common_width(grid)[1], len(grid.top)))


def _may_have_titles(grid: Grid) -> bool:
    return grid.kind in ("delimited", "workbook")


def _is_under_titles(header: Header, plain: bool, wanted: Wanted) -> bool:
    """Whether the rows above are all titles, and this one is none. A `plain` row needs no synonym."""
    if not _may_have_titles(header.grid):
        return True
    top, width = header.grid.top, _filled(header.names)
    above, below = top[: header.index], [cells for _, cells in top[header.index + 1 :]]
    chosen = wanted.required[0] in wanted.chosen
    # An unnamed first column is an index, as pandas writes it.
    indexed = header.names[0] == "" and header.index == 0 and all(cells[0] for cells in below)
    narrow = below and not indexed and width < median_high(map(_filled, below))
    if narrow and not (plain if width > 1 else chosen):
        return False
    if all(_filled(cells) == 1 < width and (cells[0] or len(cells) > width) for _, cells in above):
        return not above or not below or width <= median_high(map(len, below))
    # What is above might be a header itself, so this row must be one beyond doubt.
    if not below or width > median_high(map(len, below)) or any(map(_NUMBER.fullmatch, header.names)):
        return False
    if all(_filled(cells) < width for _, cells in above):
        return plain or all(_filled(cells) == 1 for _, cells in above)
    set_off = above[-1][0] + 1 < header.line == top[header.index + 1][0] - 1
    notes = len(above) == 1 or all(_filled(cells) < width or cells[0].endswith(":") for _, cells in above)
    return plain and set_off and (notes or len(wanted.required) > 1)


def _is_split_rightly(header: Header, regular: Grid) -> bool:
    """False if another separator shows this row to be a table's data, or its title."""
    if header.grid is regular or regular.kind != "delimited":
        return True
    width, _ = _common_width(regular)
    rows = [(line, cells) for line, cells in regular.top if len(cells) == width > 1]
    if any(line == header.line for line, _ in rows[1:]):
        return False
    below = [cells for line, cells in regular.top if line > header.line]
    if _filled(header.names) > 1 or len(below) < 2 or any(len(cells) != width for cells in below):
        return True
    # In a list of sentences, a comma is followed by a space or a digit. In a header it is not.
    following = header.grid.top[header.index + 1 : header.index + 2]
    return not any(re.search(rf"{re.escape(regular.separator)}[^\s\d]", cells[0]) for _, cells in following)


def _common_width(grid: Grid) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in grid.top if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _key(name: str) -> str:
    return fold(name).replace("-", "") if len(name) < 200 else name
