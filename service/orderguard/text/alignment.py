"""Finds where a source sentence's markup belongs in its translation."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from itertools import accumulate

from orderguard.text.passages import Mark
from orderguard.text.sentences import Span

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_ALIKE = 0.45
"""A word belongs to a phrase when more than this share of its letter triples are in the phrase."""


class Words:
    """The words of a translation."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [match.span() for match in _WORD.finditer(text)]
        self._starts = [start for start, _ in self._spans] or [0]
        self._ends = [end for _, end in self._spans] or [len(text)]
        self._spaces = [match.start() for match in re.finditer(" ", text)] or self._ends

    def start_near(self, share: float) -> int:
        return self._nearest(self._starts, share)

    def end_near(self, share: float) -> int:
        return self._nearest(self._ends, share)

    def end_after(self, start: int) -> int:
        return self._ends[bisect_left(self._starts, start)]

    def space_near(self, share: float) -> int:
        return self._nearest(self._spaces, share)

    def _nearest(self, places: list[int], share: float) -> int:
        wanted = share * len(self._text)
        index = bisect_left(places, wanted)
        return min(places[max(0, index - 1) : index + 1], key=lambda place: abs(place - wanted))

    def find(self, phrase: str, share: float) -> Span | None:
        """The run of words most like `phrase`. Of equal runs, the one that starts nearest to `share`."""
        known = {triple for word in _WORD.findall(phrase) for triple in _triples(word)}
        best: tuple[float, Span | None] = 0.0, None
        score, first = 0.0, 0
        for start, end in self._spans:
            if score <= 0:
                score, first = 0.0, start
            triples = _triples(self._text[start:end])
            likeness = len(triples & known) / len(triples)
            # A stray word costs enough that a run seldom reaches across it.
            score += (likeness - _ALIKE) * (len(triples) if likeness > _ALIKE else max(8, len(triples)))
            if (merit := score - 0.5 * abs(first / len(self._text) - share)) > best[0]:
                best = merit, (first, end)
        return best[1]


def _triples(word: str) -> set[str]:
    padded = f" {word.casefold()} "
    return {padded[index : index + 3] for index in range(len(padded) - 2)}


def arrange(marks: Sequence[Mark], places: Sequence[int]) -> list[tuple[int, Mark]]:
    """Marks at their places. Elements may change order, but if that would nest them anew, none does."""
    moved = sorted(zip(places, marks, strict=True), key=lambda placed: placed[0])
    if _nesting([mark for _, mark in moved]) == _nesting(marks):
        return moved
    return list(zip(accumulate(places, max), marks, strict=True))


def _nesting(marks: Sequence[Mark]) -> dict[Mark, tuple[Mark | None, int]]:
    """For each mark, the element it is in, and how many tags of elements that reach outside precede it."""
    whole = {mark.opener for mark in marks} & set(marks)
    inside: list[Mark] = []
    barriers, nesting = 0, {}
    for mark in marks:
        nesting[mark] = inside[-1] if inside else None, barriers
        if mark in whole:
            inside.append(mark)
        elif mark.opener in whole:
            del inside[-1:]
        elif mark.kind in ("open", "close"):
            barriers += 1
    return nesting
