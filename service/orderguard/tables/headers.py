"""Which row of a table is its header, and which of its columns a name means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from statistics import median_high

from orderguard.tables.grids import Grid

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

_REMARK = re.compile(r"# |sep=|[^:]{1,40}: \S")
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

    def is_plain(self, cells: Sequence[str]) -> bool:
        """Whether a match rests on more than a single synonym, which any text might be."""
        return len(self.required) > 1 or self.has_own_name(self.required[0], cells)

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

    @property
    def width(self) -> int:
        return _filled(self.names)

    @property
    def above(self) -> list[list[str]]:
        return [cells for _, cells in self.grid.top[: self.index]]

    @property
    def below(self) -> list[list[str]]:
        return [cells for _, cells in self.grid.top[self.index + 1 :]]

    @property
    def is_indexed(self) -> bool:
        """Whether it starts the file with an unnamed column of row labels, as pandas writes."""
        return self.index == 0 and not self.names[0] and all(cells[0] for cells in self.below)

    @property
    def is_set_off(self) -> bool:
        """Whether there is a blank line above it, and none below."""
        lines = {line for line, _ in self.grid.top}
        return self.line - 1 not in lines and self.line + 1 in lines


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and separators."""
    return re.sub(r"[\s_*:]|(?<=\w)[-.](?=\D)", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(grids: Sequence[Grid], wanted: Wanted) -> Header | None:
    """The row that names every required column and has nothing but titles above it."""
    regular = most_regular(grids)

    def rank(header: Header) -> tuple[bool, int, bool]:
        is_title = header.width == 1 and _is_over_a_table(header, regular)
        return wanted.is_plain(header.names), len(wanted.indices(header.names)), not is_title

    found = []
    for grid in grids:
        rows = [
            Header(grid, index) for index in range(len(grid.top[: MOST_TITLES if grid.has_titles else 1]))
        ]
        if fitting := [row for row in rows if _can_be_header(row, wanted, regular)]:
            found.append(max(fitting, key=lambda header: header.width))
    return max(found, key=rank, default=None)


def first_full_row(grid: Grid) -> Header:
    """The row to show as the header when none has the wanted columns."""
    first = Header(grid, 0)
    rows = (Header(grid, index) for index in range(len(grid.top)))
    wide = next((row for row in rows if row.width > 1), first)
    is_table = wide.below and sum(len(cells) > 1 for cells in wide.below) >= 0.9 * len(wide.below)
    return wide if is_table and not first.is_indexed else first


def most_regular(grids: Sequence[Grid]) -> Grid:
    """The grid in which most rows share one number of cells, as they do with the right separator."""
    return max(grids, key=lambda grid: (_common_width(grid)[1], len(grid.top)))


def _can_be_header(row: Header, wanted: Wanted, regular: Grid) -> bool:
    if not wanted.indices(row.names).keys() >= set(wanted.required):
        return False
    if not row.grid.has_titles:
        return True
    if _is_data(row, regular):
        return False
    if row.width > 1 or row.is_indexed:
        return _heads_columns(row, wanted)
    if wanted.required[0] in wanted.chosen:
        return all(_filled(cells) == 1 for cells in row.above)
    return _heads_one_column(row, wanted.is_plain(row.names)) and not _is_over_a_table(row, regular)


def _heads_columns(row: Header, wanted: Wanted) -> bool:
    """Whether a row of several cells is the first full one."""
    above, below, plain = row.above, row.below, wanted.is_plain(row.names)
    if below and not plain and row.width + (not row.names[0]) < median_high(map(_filled, below)):
        return False
    if not above:
        return True
    # Rows may leave out their last cells, but a few with a stray separator make no table.
    needed = max(wanted.indices(row.names)[column] for column in wanted.required) + 1
    split = sum(len(cells) >= max(2, needed) for cells in below)
    if not below or split < (0.6 if plain and (needed == 1 or len(wanted.required) > 1) else 0.9) * len(
        below
    ):
        return False
    if all(_filled(cells) == 1 and (cells[0] or len(cells) > 2) for cells in above):
        return True
    # What is above might be a header itself, so this row must be one beyond doubt.
    if not plain or row.width > median_high(map(len, below)) or any(map(_NUMBER.fullmatch, row.names)):
        return False
    others = [cells for cells in above if _filled(cells) >= row.width]
    return not others or (row.is_set_off and (len(wanted.required) > 1 or all(map(_is_caption, others))))


def _is_caption(cells: Sequence[str]) -> bool:
    """Whether a row reads like `Exported, 2024-05-01` or `Author:, Ana`, as no header does."""
    return _filled(cells) == 2 and (cells[0].endswith(":") or any(map(_NUMBER.search, cells[1:])))


def _heads_one_column(row: Header, plain: bool) -> bool:
    """Whether a lone cell is a header. Every row is full here, so a title must read like one."""
    if all(_REMARK.match("".join(cells)) for cells in row.above):
        return plain or not row.above or row.is_set_off
    if len(row.above) > 3 or any(_filled(cells) > 1 for cells in row.above):
        return False
    wordy = len(" ".join(row.above[0]).split()) > 2
    if len(row.above) == 1:
        return (
            (wordy or plain) if row.is_set_off else (wordy and plain and row.grid.top[0][0] + 1 == row.line)
        )
    in_one_block = row.grid.top[row.index - 1][0] - row.grid.top[0][0] < row.index
    return wordy and in_one_block and row.is_set_off


def _is_over_a_table(lone: Header, regular: Grid) -> bool:
    """Whether rows of several cells follow a lone one, which makes that their title."""
    grid = regular if regular.kind == "delimited" else lone.grid
    width, below = _common_width(grid)[0], [row for row in grid.top if row[0] > lone.line]
    rows = list(dropwhile(lambda row: _filled(row[1]) < 2, below))
    if len(rows) < 2 or len(below) - len(rows) > 3 or any(len(cells) != width for _, cells in rows):
        return False
    if grid is lone.grid:
        return _filled(rows[0][1]) == max(_filled(cells) for _, cells in rows)
    # In a list of sentences, a comma is followed by a space or a digit. In a header it is not.
    first = "".join(dict(lone.grid.top).get(rows[0][0], []))
    return not re.search(rf"{re.escape(grid.separator)}[ \d]", first)


def _is_data(row: Header, regular: Grid) -> bool:
    """Whether the file's more regular separator shows this line to be a later row of a table."""
    if row.grid is regular or regular.kind != "delimited":
        return False
    width, _ = _common_width(regular)
    return row.line in [line for line, cells in regular.top if len(cells) == width > 1][1:]


def _common_width(grid: Grid) -> tuple[int, int]:
    """The commonest number of cells above one, and how many rows have it."""
    widths = Counter(len(cells) for _, cells in grid.top if len(cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def _filled(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


def _key(name: str) -> str:
    return fold(name).replace("-", "") if len(name) < 200 else name
