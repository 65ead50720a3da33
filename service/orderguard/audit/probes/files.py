"""Reads, checks and writes probe files."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from orderguard.audit.probes.pairs import HIGHER, LOWER, Pair, Probes, Side
from orderguard.errors import InvalidInputError
from orderguard.inference.types import ProbeKind
from orderguard.languages import language_tag
from orderguard.tables.headers import fold
from orderguard.tables.reading import TableRow, read_table

ANSWER_COLUMNS: dict[ProbeKind, tuple[str, ...]] = {
    "labels": ("label_a", "label_b"),
    "translation": ("target_a", "target_b"),
    "ranking": ("higher",),
}
_OPTIONAL = (
    *(column for columns in ANSWER_COLUMNS.values() for column in columns),
    *("pair_a", "pair_b", "slice", "source_language", "target_language"),
)
# Scripts written without spaces are compared character by character.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|[^\W\u0e00-\u0eff\u3040-\u9fff]+")
_FORMULA = re.compile(r"'*[-+=@]")


def escape_formula(cell: str) -> str:
    """Keeps a spreadsheet from running a cell. Reading the probes takes the apostrophe off again."""
    return f"'{cell}" if _FORMULA.match(cell) else cell


def load_probes(path: Path) -> Probes:
    return parse_probes(path, str(path))


def parse_probes(source: Path | bytes, name: str, *, encoding: str | None = None) -> Probes:
    """Reads a probe file. Pairs that cannot show order are left out, each with its reason."""
    rows = read_table(
        source, ("text_a", "text_b"), optional=_OPTIONAL, headerless=False, name=name, encoding=encoding
    )
    kinds = [kind for kind, columns in ANSWER_COLUMNS.items() if any(row[c] for row in rows for c in columns)]
    if len(kinds) != 1:
        raise InvalidInputError(
            f"{name}: fill in one kind of answer: label_a and label_b, target_a and target_b, or higher"
        )
    pairs = tuple(_pair(row, kinds[0], name) for row in rows)
    probes = Probes(name, kinds[0], pairs).sift(lambda pair: pair_flaw(pair) or pair)
    if not probes.pairs:
        raise InvalidInputError(f"{name}: no pair can be scored: {probes.explain_left_out()}")
    return probes


def probe_file(probes: Probes) -> bytes:
    """The pairs as UTF-8 TSV, which `parse_probes` reads back."""
    rows = [_cells(pair, probes.kind) for pair in probes.pairs]
    columns = [column for column in rows[0] if any(row[column] for row in rows)]
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t", lineterminator="\n")
    writer.writerows([columns, *([escape_formula(row[column]) for column in columns] for row in rows)])
    return out.getvalue().encode()


def _cells(pair: Pair, kind: ProbeKind) -> dict[str, str]:
    a, b = pair.sides
    answers = ["a" if a.expected == HIGHER else "b"] if kind == "ranking" else [a.expected, b.expected]
    return {
        "slice": pair.slice,
        "text_a": a.text,
        "text_b": b.text,
        "pair_a": a.pair or "",
        "pair_b": b.pair or "",
        **dict(zip(ANSWER_COLUMNS[kind], answers, strict=True)),
        "source_language": pair.source_language,
        "target_language": pair.target_language,
    }


def _pair(row: TableRow, kind: ProbeKind, name: str) -> Pair:
    cells = {key: cell.removeprefix("'") if _FORMULA.match(cell) else cell for key, cell in row.cells.items()}
    row = TableRow(row.line, cells)
    if kind != "ranking":
        first, second = (row[column] for column in ANSWER_COLUMNS[kind])
    elif answers := {"a": (HIGHER, LOWER), "b": (LOWER, HIGHER), "": ("", "")}.get(fold(row["higher"])):
        first, second = answers
    else:
        raise InvalidInputError(f"{name}: line {row.line} has higher = {row['higher']!r}; write a or b")
    return Pair(
        Side(row["text_a"], first, row["pair_a"] or None),
        Side(row["text_b"], second, row["pair_b"] or None),
        slice=" ".join(row["slice"].casefold().split()),
        line=row.line,
        source_language=language_tag(row["source_language"]),
        target_language=language_tag(row["target_language"]),
    )


def pair_flaw(pair: Pair) -> str | None:
    """Why the pair cannot show order, if it cannot."""
    a, b = pair.sides
    if not a.expected or not b.expected:
        return "lacks an answer"
    if (a.pair is None) != (b.pair is None):
        return "has a second sentence on one side only"
    if fold(a.expected) == fold(b.expected):
        return f"has the same answer on both sides, {a.expected!r}"
    first, second = Counter(_words(a)), Counter(_words(b))
    if odd := (first - second) + (second - first):
        return f"has different words on its two sides ({', '.join(list(odd)[:6])})"
    if (a.text, a.pair) == (b.text, b.pair):
        return "has the same text on both sides"
    return None


def _words(side: Side) -> list[str]:
    return _WORD.findall(f"{side.text} {side.pair or ''}".casefold())
