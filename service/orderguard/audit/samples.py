"""Random inputs for a model, made of whole words where it can be, so that a person can send them too."""

import re
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np

from orderguard.audit.observe import Case
from orderguard.audit.probes import sample_sentences
from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.tokenizer import Tokenizer

MIN_WHOLE_WORDS = 16
FALLBACK_TOKENS = 256

Side = Literal["source", "target"]
Lexicon = tuple[list[int], dict[int, str]]
"""Tokens in the order of real text, and the word that each spells."""

_lexicons: WeakKeyDictionary[Tokenizer, dict[Side, Lexicon]] = WeakKeyDictionary()


def _lexicon(model: Model, side: Side) -> Lexicon:
    tokenizer = model.tokenizer

    def encode(text: str) -> Sequence[int]:
        return tokenizer.encode(text).ids if side == "source" else tokenizer.encode_target(text)

    reserved = tokenizer.special_ids | {model.profile.pad_id} | set(encode(""))

    def ordinary(text: str) -> list[int]:
        return [token for token in encode(text) if token not in reserved]

    text = re.findall(r"[a-z]+", " ".join(sample_sentences()).lower())
    # After another word, since many tokenizers spell the first word of a text differently.
    lead = len(ordinary("a"))
    pieces = {word: ordinary(f"a {word}")[lead:] for word in dict.fromkeys(text)}
    spelling = {tokens[0]: word for word, tokens in pieces.items() if len(tokens) == 1}
    if len(spelling) < MIN_WHOLE_WORDS:
        return sorted(set(tokenizer.vocabulary().values()) - reserved)[:FALLBACK_TOKENS], {}
    return [pieces[word][0] for word in text if len(pieces[word]) == 1], spelling


class TokenSampler:
    """Draws ordinary tokens, never special ones, from a model's source or target vocabulary."""

    def __init__(self, model: Model, side: Side, rng: np.random.Generator) -> None:
        self._rng = rng
        self._decode = model.tokenizer.decode
        known = _lexicons.setdefault(model.tokenizer, {})
        if side not in known:
            known[side] = _lexicon(model, side)
        self._stream, self._spelling = known[side]
        self._tokens = sorted(set(self._stream))
        if len(self._tokens) < 2:
            raise ModelError("the tokenizer has fewer than two ordinary tokens")

    def phrase(self, count: int) -> list[int]:
        """A run of distinct tokens, in the order of real text."""
        start = int(self._rng.integers(len(self._stream)))
        distinct = list(dict.fromkeys(self._stream[start:] + self._stream[:start]))
        return [distinct[index % len(distinct)] for index in range(count)]

    def draw(self, count: int, *, without: Sequence[int] = ()) -> list[int]:
        """Tokens drawn independently."""
        tokens = [token for token in self._tokens if token not in without] or self._tokens
        return [int(token) for token in self._rng.choice(tokens, count)]

    def text(self, tokens: Sequence[int]) -> str:
        if self._spelling:
            return " ".join(self._spelling[token] for token in tokens if token in self._spelling)
        return self._decode(tokens)


class Samples:
    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self.rng = rng
        self._model = model
        self.source = TokenSampler(model, "source", rng)
        self.target = TokenSampler(model, "target", rng) if model.traits.has_decoder else self.source
        special = list(model.tokenizer.encode("").ids)
        aligned = zip(special, model.tokenizer.encode("a").ids, strict=False)
        self.lead = len(list(takewhile(lambda pair: pair[0] == pair[1], aligned)))
        """How many special tokens come before the words."""
        self._before, self._after = special[: self.lead], special[self.lead :]
        self.special = len(special)
        self.room = model.profile.max_length - self.special
        """The most words in a row."""
        may_pool = not model.traits.has_decoder
        self.holds_first = may_pool and not self._before
        self.holds_last = model.traits.causal or (may_pool and not self._after)
        """Whether a shuffle must leave the word at that end in place. With no special token there the model
        may pool it, and under a causal mask only the last word sees all the others."""

    def row(
        self, words: Sequence[int], masked: Sequence[int] = (), *, hidden: Iterable[int] = ()
    ) -> Encoding:
        """The words among their special tokens. `hidden` are indices of words to mask."""
        ids = [*self._before, *words, *self._after]
        return Encoding(ids, masked=masked, hidden=[self.lead + index for index in hidden])

    def short(self, count: int = 6) -> list[int]:
        """A phrase that leaves room to pad it."""
        return self.source.phrase(max(1, min(count, self.room // 2)))

    def case(self, words: Sequence[int]) -> Case:
        """The row, with a few tokens for a decoder to be fed."""
        generation = self._model.profile.generation
        return self.row(words), [generation.start_id, *self.target.phrase(2)] if generation else []

    def reordering(self, count: int) -> list[int]:
        """A permutation that moves something, but not the first word, which may be spelled differently."""
        kept = int(count > 2)
        while True:
            order = [*range(kept), *(kept + int(index) for index in self.rng.permutation(count - kept))]
            if count < 2 or order != sorted(order):
                return order
