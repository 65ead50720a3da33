"""Which row of a table is its header, and which of its columns a name means."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_high

from orderguard.tables.table import Grid, Row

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

    def is_certain(self, cells: Sequence[str]) -> bool:
        """Whether a match rests on more than a single synonym, which any text might be."""
        return len(self.required) > 1 or self.has_own_name(self.required[0], cells)

    def has_own_name(self, column: str, cells: Sequence[str]) -> bool:
        return _key(self.chosen.get(column, column)) in map(_key, cells)


def fold(name: str) -> str:
    """A header or label without its letter case, spacing and separators."""
    return re.sub(r"[\s_*:]|(?<=\w)[-.](?=\D)", "", unicodedata.normalize("NFKC", name).casefold())


def find_header(grid: Grid, wanted: Wanted) -> Row | None:
    """The row that names every required column and has nothing but titles above it."""
    has_titles = grid.kind in ("delimited", "workbook")
    found = [
        row
        for index, row in enumerate(grid.top[: MOST_TITLES if has_titles else 1])
        if wanted.indices(row.cells).keys() >= set(wanted.required)
        and (not has_titles or _is_header(grid.top[:index], row, grid.top[index + 1 :], wanted))
    ]
    return max(found, key=lambda row: (wanted.is_certain(row.cells), _width(row)), default=None)


def first_full_row(grid: Grid) -> Row:
    """The row to show as the header when none has the wanted columns."""
    for index, row in enumerate(grid.top[:MOST_TITLES]):
        if _is_wide(row) or not _is_table(grid.top[index + 1 :]):
            return row
    return grid.top[0]


def _is_header(above: Sequence[Row], row: Row, below: Sequence[Row], wanted: Wanted) -> bool:
    certain, is_chosen = wanted.is_certain(row.cells), wanted.required[0] in wanted.chosen
    needed = max(wanted.indices(row.cells)[column] for column in wanted.required) + 1
    above = [title for title in above if any(title.cells[: needed + 1])]  # The rest are another block's.
    lone_titles = not any(map(_is_wide, above))
    is_set_off = bool(above) and above[-1].line < row.line - 1
    if not _is_wide(row):
        if is_chosen:
            return lone_titles or is_set_off
        if not is_set_off and any(_could_head(title, row) for title in above):
            return False
        return not _is_table(below) and (not above or _are_titles_of_a_list(above, certain, is_set_off))
    if not above:
        return True
    # Rows may leave out their last cells, but a few texts with a stray separator make no table.
    share = 0.6 if certain and (needed == 1 or len(wanted.required) > 1) else 0.9
    if not below or sum(len(each.cells) >= max(2, needed) for each in below) < share * len(below):
        return False
    if lone_titles or (is_chosen and is_set_off):
        return True
    width = median_high(len(each.cells) for each in below)
    # What is above might be a header itself, so this row must be one beyond doubt.
    rivals = [title for title in above if _filled(title) >= _filled(row)]
    is_named = certain and width >= _filled(row) and not any(map(_NUMBER.fullmatch, row.cells))
    return is_named and (
        not rivals or (is_set_off and (len(wanted.required) > 1 or all(map(_is_caption, rivals))))
    )


def _could_head(title: Row, row: Row) -> bool:
    """Whether a row with one filled cell may be data under this title, and not its header."""
    return _is_wide(title) and len(title.cells) == len(row.cells) and not _is_caption(title)


def _are_titles_of_a_list(above: Sequence[Row], certain: bool, is_set_off: bool) -> bool:
    """Over a single column every row is full, so titles must read like remarks, or stand apart."""
    titles = [" ".join(title.cells) for title in above]
    if all(map(_REMARK.match, titles)):
        return certain or is_set_off
    wordy = len(titles[0].split()) > 2
    if len(above) == 1:
        return (wordy or certain) if is_set_off else (wordy and certain)
    return wordy and is_set_off and above[-1].line - above[0].line < len(above) <= 3


def _is_wide(row: Row) -> bool:
    """Whether a row has several cells. pandas leaves the first of a header unnamed."""
    return _filled(row) > 1 or (len(row.cells) == 2 and not row.cells[0])


def _width(row: Row) -> int:
    """How many columns a row would name, as a header."""
    return _filled(row) + (_is_wide(row) and not row.cells[0])


def _is_caption(row: Row) -> bool:
    """Whether a row reads like `Exported, 2024-05-01` or `Author:, Ana`, as no header does."""
    return _filled(row) == 2 and (row.cells[0].endswith(":") or any(map(_NUMBER.search, row.cells[1:])))


def _is_table(rows: Sequence[Row]) -> bool:
    """Whether rows of one width follow a few titles, and are not sentences that each hold a comma."""
    first = next((index for index, row in enumerate(rows[:4]) if _filled(row) > 1), len(rows))
    table = rows[first:]
    return (
        len(table) > 1
        and all(len(row.cells) == len(table[0].cells) for row in table)
        and not re.search(r"[,;][ \d]", table[0].source)
    )


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _key(name: str) -> str:
    return fold(name).replace("-", "") if len(name) < 200 else name
