"""Drafts same-words pairs from a user's English sentences, for a person to label."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from orderguard.audit.probes.files import ANSWER_COLUMNS, escape_formula
from orderguard.audit.probes.phrases import swap
from orderguard.errors import InvalidInputError
from orderguard.inference.types import ProbeKind
from orderguard.tables.reading import TableRow, read_table

LONGEST_TEXT = 400


@dataclass(frozen=True, slots=True)
class Suggestion:
    slice: str
    row: TableRow
    text: str
    swapped: str


def read_sentences(path: Path) -> list[TableRow]:
    """Reads a list of sentences, a table with a text column, or a translator's training data."""
    try:
        return read_table(path, ["text"], optional=["pair", "label", "target"])
    except InvalidInputError as error:
        try:
            return read_table(path, ["source", "target"])
        except InvalidInputError:
            raise error from None


def suggest(rows: Sequence[TableRow], limit: int) -> list[Suggestion]:
    """Draft pairs: at most one for each sentence, taken from the slices in turn."""
    slices: dict[str, list[Suggestion]] = {}
    seen: set[str] = set()
    for row in rows:
        text = row["text"] or row["source"]
        if text not in seen and len(text) <= LONGEST_TEXT and (found := swap(text)):
            seen.update((text, found[1]))
            slices.setdefault(found[0], []).append(Suggestion(found[0], row, text, found[1]))
    return list(islice(filter(None, chain.from_iterable(zip_longest(*slices.values()))), limit))


def as_csv(suggestions: Sequence[Suggestion], kind: ProbeKind | None) -> str:
    """A probe file whose second answers are blank. With no `kind`, the input's columns decide it."""
    rows = [suggestion.row for suggestion in suggestions]
    kind = kind or ("translation" if any(row["target"] and not row["label"] for row in rows) else "labels")
    first, *second = ANSWER_COLUMNS[kind]
    pairs = ["pair_a", "pair_b"] if kind == "ranking" or any(row["pair"] for row in rows) else []
    answers = [first, "text_b", *second] if second else ["text_b", first]
    out = io.StringIO()
    writer = csv.DictWriter(
        out, ["slice", "text_a", *answers, *pairs], extrasaction="ignore", quoting=csv.QUOTE_ALL
    )
    writer.writeheader()
    for suggestion in suggestions:
        row = suggestion.row
        cells = {
            "slice": suggestion.slice,
            "text_a": suggestion.text,
            "text_b": suggestion.swapped,
            "label_a": row["label"] or row["target"],
            "target_a": row["target"],
            **dict.fromkeys(pairs, row["pair"]),
        }
        writer.writerow({column: escape_formula(cell) for column, cell in cells.items()})
    return out.getvalue()
