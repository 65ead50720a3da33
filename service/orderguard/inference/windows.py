"""Overlapping windows over a text that is longer than the model's limit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from orderguard.runtime.engine import Encoding

OVERLAP = 4
"""Neighbouring windows share one token in this many."""


@dataclass(frozen=True, slots=True)
class Window:
    """The tokens from `start` that the model reads at once. Those in `kept` are deepest in this window."""

    start: int
    kept: range


@dataclass(frozen=True, slots=True)
class Frame:
    """An encoding in which other tokens can take the place of one text's."""

    whole: Encoding
    span: range

    @property
    def tokens(self) -> Sequence[int]:
        return self.whole.ids[self.span.start : self.span.stop]

    def room(self, limit: int) -> int:
        """How many tokens fit in the span, beside the special tokens and any other text."""
        return limit - len(self.whole.ids) + len(self.span)

    def around(self, tokens: Sequence[int]) -> Encoding:
        ids, segments, start, stop = self.whole.ids, self.whole.segments, self.span.start, self.span.stop
        return Encoding(
            [*ids[:start], *tokens, *ids[stop:]],
            segments
            and [*segments[:start], *list(segments[start : start + 1]) * len(tokens), *segments[stop:]],
        )


def windows(count: int, size: int) -> list[Window]:
    """Overlapping windows of `size` over `count` tokens. The last one ends with the last token."""
    if count <= size:
        return [Window(0, range(count))] if count else []
    starts = [*range(0, count - size, size - size // OVERLAP), count - size]
    edges = [0, *((before + size + after) // 2 for before, after in pairwise(starts)), count]
    return [Window(start, range(*kept)) for start, kept in zip(starts, pairwise(edges), strict=True)]


def window_tokens(tokens: Sequence[int], size: int) -> list[Sequence[int]]:
    """Each window's tokens. An empty text has one window."""
    return [tokens[window.start : window.start + size] for window in windows(len(tokens), size)] or [tokens]
