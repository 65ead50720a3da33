"""Shuffles the words of an encoded text. It works on ids, so the model gets exactly the same tokens."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, takewhile

import numpy as np

from orderguard.inference.probing import probing_of
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model


class Shuffler:
    """Special tokens, a prompt and a second text stay in place."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self._tokenizer, self._rng = model.tokenizer, rng
        encode = probing_of(model.profile).encode_probe
        self._frames = [encode(model, prefix.rstrip(), None).ids for prefix in set(model.profile.prefixes)]
        self._special = self._tokenizer.special_ids - self._tokenizer.unknown_ids
        self._starts_word = cache(self._is_word_start)

    def shuffle(self, row: Encoding) -> Encoding | None:
        """The row with its words in another order, or None if they have only one."""
        span = self._span(row)
        own = list(row.ids[span])
        words: list[list[int]] = []
        for token in own:
            if not words or self._starts_word(token):
                words.append([])
            words[-1].append(token)
        if len(words) == 1 and not self._tokenizer.spell(own).isascii():  # A script without spaces.
            words = [[token] for token in own]
        # Byte-level BPE spells a first word with no space, so elsewhere it would join its neighbour.
        kept = int(len(words) > 2 and not self._starts_word(own[0]))
        for _ in range(20):
            order = [*range(kept), *(kept + self._rng.permutation(len(words) - kept))]
            if (shuffled := list(chain.from_iterable(words[at] for at in order))) != own:
                return replace(row, ids=[*row.ids[: span.start], *shuffled, *row.ids[span.stop :]])
        return None

    def text(self, row: Encoding) -> str:
        return self._tokenizer.spell(row.ids[self._span(row)])

    def _span(self, row: Encoding) -> slice:
        """Where the first text's own tokens are."""
        ids, segments = row.ids, row.segments or [0] * len(row.ids)
        start = max(_shared(ids, frame) for frame in self._frames)
        while start < len(ids) and ids[start] in self._special:
            start += 1
        ends = (
            at for at in range(start, len(ids)) if ids[at] in self._special or segments[at] != segments[start]
        )
        return slice(start, next(ends, len(ids)))

    def _is_word_start(self, token: int) -> bool:
        """Whether the token comes with a space, however the vocabulary marks that."""
        twice = self._tokenizer.spell([token, token])
        return not twice or " " in twice


def _shared(first: Sequence[int], second: Sequence[int]) -> int:
    return sum(1 for _ in takewhile(lambda ids: ids[0] == ids[1], zip(first, second, strict=False)))
