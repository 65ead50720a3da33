"""Shuffles the words of a row. It works on text, so every model, local or not, gets the same rows."""

import random
import re
from collections.abc import Collection

from orderguard.evaluation.dataset import Row, Span, read_spans, spans_cell

UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u9fff]")
"""A character of a script that is written without spaces."""
_WORD = re.compile(rf"{UNSPACED.pattern}|(?:(?!{UNSPACED.pattern})\S)+")


def shuffled(row: Row, *, has_entities: bool) -> Row:
    """An entity moves whole, and its offsets follow it."""
    rng = random.Random(row.text)
    text, spans = _shuffled(row.text, read_spans(row.expected) if has_entities else (), rng)
    pair = row.pair and _shuffled(row.pair, (), rng)[0]
    return row._replace(text=text, pair=pair, expected=spans_cell(spans) if has_entities else row.expected)


def _shuffled(text: str, spans: Collection[Span], rng: random.Random) -> tuple[str, list[Span]]:
    words: list[tuple[int, int]] = []
    for word in _WORD.finditer(text):
        continues = words and any(span.start < word.start() < span.end for span in spans)
        words.append((words.pop()[0] if continues else word.start(), word.end()))
    order = words[:]
    while order == words and len(words) > 1:
        rng.shuffle(order)
    pieces: list[str] = []
    moved, length = [], 0
    for start, end in order:
        gap = " " if pieces and not (UNSPACED.match(pieces[-1][-1]) and UNSPACED.match(text[start])) else ""
        shift = length + len(gap) - start
        moved += [Span(s.start + shift, s.end + shift, s.label) for s in spans if start <= s.start < end]
        pieces.append(gap + text[start:end])
        length += len(pieces[-1])
    return "".join(pieces), moved
