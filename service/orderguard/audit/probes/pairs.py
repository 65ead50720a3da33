"""A set of probes: pairs, each with two sides."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Self

from orderguard.inference.types import ProbeKind

HIGHER, LOWER = "higher", "lower"


@dataclass(frozen=True, slots=True)
class Side:
    text: str
    expected: str
    """A label, a translation, or for a single-logit model HIGHER or LOWER."""
    pair: str | None = None
    prefix: str = ""
    """The text that goes first, to ask a translator for the right language."""
    written: str = field(default="", compare=False)
    """The label as the probe file has it, once `expected` is in the model's spelling."""

    def __str__(self) -> str:
        return self.text if self.pair is None else f"{self.text} | {self.pair}"


@dataclass(frozen=True, slots=True)
class Pair:
    a: Side
    b: Side
    slice: str = ""
    line: int = 0
    source_language: str = ""
    target_language: str = ""

    @property
    def sides(self) -> tuple[Side, Side]:
        return self.a, self.b

    def with_prefix(self, prefix: str) -> Self:
        return replace(self, a=replace(self.a, prefix=prefix), b=replace(self.b, prefix=prefix))


@dataclass(frozen=True, slots=True)
class Probes:
    source: str
    kind: ProbeKind
    pairs: tuple[Pair, ...]
    left_out: tuple[str, ...] = ()
    """Why each pair of the file that is not in `pairs` cannot be scored."""

    @property
    def sides(self) -> list[Side]:
        return [side for pair in self.pairs for side in pair.sides]

    @property
    def digest(self) -> str:
        """A hash that is the same for the same pairs, however their file was saved or sorted."""
        return self._hash(lambda side: side.expected)

    @property
    def written_digest(self) -> str:
        """A digest that is also the same however the model spells its labels."""
        return self._hash(lambda side: side.written or side.expected)

    def _hash(self, answer: Callable[[Side], str]) -> str:
        pairs = sorted(
            sorted((side.text, side.pair or "", answer(side)) for side in pair.sides) for pair in self.pairs
        )
        return f"sha256:{hashlib.sha256(json.dumps(pairs).encode()).hexdigest()}"

    def sift(self, judge: Callable[[Pair], Pair | str]) -> Self:
        """Keeps the pairs that `judge` returns. Where it returns a reason, notes that instead."""
        judged = [(pair.line, judge(pair)) for pair in self.pairs]
        kept = tuple(result for _, result in judged if isinstance(result, Pair))
        reasons = (f"line {line} {result}" for line, result in judged if isinstance(result, str))
        return replace(self, pairs=kept, left_out=(*self.left_out, *reasons))

    def explain_left_out(self) -> str:
        more = len(self.left_out) - 5
        return "; ".join(self.left_out[:5]) + (f"; and {more} more" if more > 0 else "")
