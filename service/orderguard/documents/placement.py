"""Finds where a sentence's markup belongs in its translation."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

from orderguard.documents.passages import Mark
from orderguard.documents.sentences import Span, trimmed

Placed = Sequence[tuple[int, Mark]]

_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_BREAKABLE = re.compile(r" |(?<=[\u3001-\u9fff，！？])(?=[\u3040-\u9fff])")
_VISIBLE = re.compile(r"[\w\ufffb\ufffc]")
_MIN_SIMILARITY = 0.45
"""The share of a word's trigrams that must be in a phrase for the word to belong to it."""


class WordIndex:
    """Finds word boundaries and phrases in a translation. A `share` is a fraction of its length."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [match.span() for match in _WORD.finditer(text)]
        self._starts = [start for start, _ in self._spans] or [0]
        self._ends = [end for _, end in self._spans] or [len(text)]
        self._spaces = [match.start() for match in _BREAKABLE.finditer(text)]

    def start_near(self, share: float) -> int:
        return self._nearest(self._starts, share)

    def end_near(self, share: float) -> int:
        return self._nearest(self._ends, share)

    def end_after(self, start: int) -> int:
        return self._ends[bisect_left(self._starts, start)]

    def spaces_near(self, shares: Sequence[float]) -> Iterator[int]:
        """A space of its own for each share, in order. When they run out, the text's end."""
        spaces, free = self._spaces, 0
        for count, share in enumerate(shares):
            if free < len(spaces):
                nearest = bisect_left(spaces, self._nearest(spaces, share))
                free = max(free, min(nearest, len(spaces) - len(shares) + count))
            yield spaces[free] if free < len(spaces) else len(self._text)
            free += 1

    def _nearest(self, places: list[int], share: float) -> int:
        wanted = share * len(self._text)
        index = bisect_left(places, wanted)
        return min(places[max(0, index - 1) : index + 1], key=lambda place: abs(place - wanted))

    def find(self, phrase: str, share: float) -> Span | None:
        """The run of words most like `phrase`. Of equal runs, the one that starts nearest to `share`."""
        known = {trigram for word in _WORD.findall(phrase) for trigram in _trigrams(word)}
        best: tuple[float, Span | None] = 0.0, None
        score, first = 0.0, 0
        for start, end in self._spans:
            if score <= 0:
                score, first = 0.0, start
            trigrams = _trigrams(self._text[start:end])
            similarity = len(trigrams & known) / len(trigrams)
            # A stray word costs enough that a run seldom reaches across it.
            score += (similarity - _MIN_SIMILARITY) * (
                len(trigrams) if similarity > _MIN_SIMILARITY else max(8, len(trigrams))
            )
            if (adjusted := score - 0.5 * abs(first / len(self._text) - share)) > best[0]:
                best = adjusted, (first, end)
        return best[1]


def _trigrams(word: str) -> set[str]:
    padded = f" {word.casefold()} "
    return {padded[index : index + 3] for index in range(len(padded) - 2)}


def arrange(marks: Sequence[Mark], places: Sequence[int]) -> list[tuple[int, Mark]]:
    """The marks sorted by place, or in their old order if sorting would change how elements nest."""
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
        elif mark.kind in ("open", "close", "break", "line"):
            barriers += 1
    return nesting


def filled(source: str, marks: Placed, text: str, placed: Placed) -> list[tuple[int, Mark]]:
    """The placed marks, with elements widened so that no word lands where the source had none."""
    wordy = {holder for span, holder in _gaps(marks, len(source)) if _VISIBLE.search(source, *span)}
    places, gaps = [place for place, _ in placed], list(_gaps(placed, len(text)))
    for index, (span, holder) in enumerate(gaps):
        if holder in wordy or not _VISIBLE.search(text, *span):
            continue
        start, end = next(trimmed(text, *span))
        # The words join the element that closes before them, or else the one that opens after them.
        before = after = index
        while before and placed[before - 1][1].kind == "close" and gaps[before][1] not in wordy:
            before -= 1
        while after < len(placed) and placed[after][1].kind == "open" and gaps[after][1] not in wordy:
            after += 1
        if gaps[before][1] in wordy:
            places[before:index] = [end] * (index - before)
        elif gaps[after][1] in wordy:
            places[index:after] = [start] * (after - index)
    return list(zip(accumulate(places, max), (mark for _, mark in placed), strict=True))


def emptied(source: str, marks: Placed, text: str, placed: Placed) -> bool:
    """Whether an element that held words has lost them all."""
    return not _holding(source, marks) <= _holding(text, placed)


def _holding(text: str, marks: Placed) -> set[Mark]:
    starts = {mark: index for index, mark in marks}
    words = [match.start() for match in _VISIBLE.finditer(text)]
    return {
        mark
        for index, mark in marks
        if mark.opener in starts and bisect_left(words, starts[mark.opener]) < bisect_left(words, index)
    }


def _gaps(marks: Placed, length: int) -> Iterator[tuple[Span, Mark | int]]:
    """The spans before, between and after the marks, each with the element that it is in.

    Outside any element that opens here, that is the number of elements that have closed.
    """
    inside: list[Mark] = []
    closed = 0
    for span, (_, mark) in zip(pairwise([0, *(index for index, _ in marks)]), marks, strict=True):
        yield span, inside[-1] if inside else closed
        if mark.kind == "open":
            inside.append(mark)
        elif mark.kind == "close" and inside:
            inside.pop()
        elif mark.kind == "close":
            closed += 1
    yield (marks[-1][0], length), inside[-1] if inside else closed
