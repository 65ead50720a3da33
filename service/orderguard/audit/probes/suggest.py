"""Drafts same-words pairs from a user's English sentences, for a person to label."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from pathlib import Path

from orderguard.audit.probes.files import ANSWER_COLUMNS, escape_formula
from orderguard.errors import InvalidInputError
from orderguard.inference.types import ProbeKind
from orderguard.text.tables import TableRow, read_table

LONGEST_TEXT = 400

_DETERMINER = "(?:the|an?|my|your|his|her|its|our|their|this|that|these|those)"
_AUXILIARY = "(?:is|are|was|were|am|be|been|has|have|had|will|would|can|could|should|must|may|do|does|did)"
_PREPOSITION = "(?:to|from|into|on|at|by|for|with|without|over|under|above|below|behind|before|after|than)"
_FUNCTION_WORD = (
    f"(?:{_DETERMINER}|{_AUXILIARY}|{_PREPOSITION}|i|he|she|we|they|it|there|and|or|but|not|no|never|so|if|"
    "as|because|when|while|where|who|what|which|why|how|of|in|about|until|since|through|due|up|down|out|"
    "off|back|now|then|today|tomorrow|yesterday|tonight|next|last|every|each|all|some|please|again|very|"
    "too|also|just|only|more|most|less|yes|asap|mine|yours|hers|ours|theirs)"
)
_WORD = rf"(?<![\w'’-])(?!{_FUNCTION_WORD}\b)(?:(?:Mrs?|Ms|Dr|St)\. )?\w++(?:[-.:]\w++)*+(?!['’])"
_PHRASE = rf"(?:{_DETERMINER} )?{_WORD}(?: {_WORD}){{0,2}}"
_CAPITALISED = rf"(?=(?-i:[A-Z][a-z])){_WORD}"
_NAME = rf"(?<!the ){_CAPITALISED}(?: {_CAPITALISED})*+"
_PLACE = rf"(?:(?={_DETERMINER} ){_PHRASE}|{_NAME}|me\b|us\b)"
_NOUN = rf"{_WORD}(?: {_WORD})??"
_ENDS = rf"(?! {_WORD}| of\b)"
_ADVERB = r"(?:not|never|\w+n['’]t|\w+ly)"
_VERB = (
    rf"(?:(?:{_AUXILIARY} |{_ADVERB} )+{_WORD}|\w{{2,}}(?:ed|s)|"
    "beat|bit|bought|brought|caught|found|gave|heard|hit|left|lent|met|paid|saw|sent|sold|taught|told|took|wrote)"
)
# Every first word has a capital, so it counts as a name only when a verb follows.
_SUBJECT = rf"(?:(?<=\w )|(?=\w+(?: {_CAPITALISED})? {_VERB}\b))({_NAME})"
_FRAMES = [
    (name, re.compile(pattern, re.IGNORECASE))
    for name, pattern in [
        ("direction", rf"\bfrom (?!\w+ing (?!to |account))({_PHRASE}) (?:to|into) ({_PHRASE}){_ENDS}"),
        ("direction", rf"\b(?:to|into) ({_PLACE}) from ({_PLACE})"),
        ("negation", rf"\bnot ({_PHRASE}),? but ({_PHRASE}){_ENDS}"),
        (
            "negation",
            rf"(?<!no )(?<!not )({_WORD})(?:,|,? but|,? and) (?:not|no|never) ({_WORD})(?= ?[.,;!?]|$)",
        ),
        ("negation", rf"({_WORD}) (?:instead of|rather than) (?!\w+ing\b)({_WORD}){_ENDS}"),
        ("time", rf"{_SUBJECT} (?:{_VERB} )?(?:before|after) ({_NAME})"),
        ("time", rf"^{_DETERMINER} ({_NOUN}) (?:\w+ ){{1,2}}(?:before|after) {_DETERMINER} ({_NOUN}){_ENDS}"),
        ("roles", rf"{_SUBJECT} {_VERB} (?:[\w']+ ){{0,3}}?(?<!in )(?<!at )(?<!of )(?<!on )({_NAME})"),
        ("roles", rf"^{_DETERMINER} ({_NOUN}) {_VERB}(?: {_PREPOSITION})? {_DETERMINER} ({_NOUN}){_ENDS}"),
    ]
]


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


def swap(text: str) -> tuple[str, str] | None:
    """A slice, and the text with two phrases exchanged."""
    for name, frame in _FRAMES:
        for match in frame.finditer(text):
            first, second = match.groups()
            if first.casefold() != second.casefold():
                between = text[match.end(1) : match.start(2)]
                return name, text[: match.start(1)] + second + between + first + text[match.end(2) :]
    return None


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
