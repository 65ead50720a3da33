"""Run x, run x shuffled, undo the shuffle, and take the largest difference."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, TypedDict, Unpack

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.arrays import FLOAT32_EPSILON, Array, largest
from orderguard.testing.causal import gap_behind_mask
from orderguard.testing.inputs import Arguments, Sequences
from orderguard.testing.layout import find_sequences
from orderguard.testing.subject import Subject

SHUFFLES = 6
BLIND_CAUSES = """Likely causes:
  - the position tensor is computed but never added to the token embeddings
  - the addition was deleted, or broadcast along the batch, to get past a shape error
  - the input is longer than the position table, which is then skipped
  - every row of the table is the same, as when it starts at zero: see assert_position_table"""


class Options(TypedDict, total=False):
    axis: int
    """The input's axis of tokens. Found from the model's behaviour if left out."""
    patch_size: int
    """The side of a patch, for images. Found from the embedding layer if left out."""
    keep: Sequence[int]
    """Places that must not move, such as a separator's."""
    tolerance: float
    """The largest gap that counts as noise. Measured on the model if left out."""
    seed: int


@dataclass(frozen=True)
class Measurement:
    gap: float
    tolerance: float
    shuffled: str
    mask_only: bool = False

    @property
    def moved(self) -> bool:
        return self.gap > self.tolerance


def permutation_gap(model: Callable[..., Any], x: Any, **options: Unpack[Options]) -> float:
    """The most that shuffling the tokens changes the output. Rounding noise means order-blind."""
    return _measure(model, x, options, as_set=False).gap


def assert_reads_order(model: Callable[..., Any], x: Any, **options: Unpack[Options]) -> None:
    """Fails when the model cannot tell one order of its tokens from another."""
    __tracebackhide__ = True
    found = _measure(model, x, options, as_set=False)
    if found.mask_only:
        raise AssertionError(
            f"The model is order-blind but for its causal mask: shuffling the tokens before the last moved "
            f"its first attention layer by {found.gap:.2g}, which is rounding noise.\n{BLIND_CAUSES}"
        )
    if not found.moved:
        raise AssertionError(
            f"The model is order-blind: shuffling {found.shuffled} moved its output by {found.gap:.2g}, "
            f"and rounding noise reaches {found.tolerance:.2g}.\n{BLIND_CAUSES}"
        )


def assert_permutation_invariant(model: Callable[..., Any], x: Any, **options: Unpack[Options]) -> None:
    """Fails when order changes a set model's answer. Per-token outputs may move with their tokens."""
    __tracebackhide__ = True
    found = _measure(model, x, options, as_set=True)
    if found.moved:
        raise AssertionError(
            f"The model depends on order: shuffling {found.shuffled} moved its output by {found.gap:.2g}, "
            f"and rounding noise reaches only {found.tolerance:.2g}. Look for positions, a causal mask, a "
            "convolution, a recurrence, or pooling that reads one fixed place (which keep=[0] allows)."
        )


def _measure(model: Callable[..., Any], x: Any, options: Options, *, as_set: bool) -> Measurement:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)}; there are {', '.join(Options.__annotations__)}")
    subject, rng = Subject(model), np.random.default_rng(options.get("seed", 0))
    results = []
    for batch in find_sequences(subject, Arguments.of(x), options.get("axis"), options.get("patch_size")):
        # A model that pools its first or last token would notice that token's leaving, positions or not.
        places = batch.places if as_set else batch.places[1:-1]
        places = np.setdiff1d(places, np.arange(batch.length)[list(options.get("keep", ()))])
        if len(set(batch.identities[places])) < 2:
            continue
        found = _shuffle(subject, batch, places, rng)
        found = replace(found, tolerance=options.get("tolerance", found.tolerance))
        if found.moved and not as_set:
            gap = gap_behind_mask(subject, batch, _rounding(subject), rng)
            if gap is not None:
                found = replace(found, gap=gap, tolerance=max(gap, found.tolerance), mask_only=True)
        results.append(found)
    if not results:
        between = "" if as_set else " between the first and the last"
        raise InvalidInputError(f"nothing to shuffle: the input needs two different tokens{between}")
    return max(results, key=lambda found: (found.moved, found.mask_only, found.gap))


def _rounding(subject: Subject) -> float:
    """Relative noise. Half precision adds up in float32, so its errors do not pile up as float32's do."""
    return max(64 * FLOAT32_EPSILON, 2 * subject.epsilon)


def _shuffle(subject: Subject, batch: Sequences, places: Array, rng: np.random.Generator) -> Measurement:
    base = subject.output(batch.arranged())
    tolerance = _noise(subject, batch, places, base)
    sources = [np.roll(places, 1), *(rng.permutation(places) for _ in range(SHUFFLES - 1))]
    orders = [batch.order(places, source) for source in sources]
    outputs = [_same_shape(subject.output(batch.arranged(order)), base) for order in orders]
    if batch.patch and base.ndim == 4 and base.shape[2] * base.shape[3] == batch.length:
        base, *outputs = (output.reshape(*output.shape[:2], -1) for output in (base, *outputs))
    gaps = [
        [largest(output - expected) for expected in _if_blind(base, order)]
        for order, output in zip(orders, outputs, strict=True)
    ]
    where = f"{batch.patch}-pixel patches" if batch.patch else f"axis {batch.axis}"
    shuffled = f"{where} of an input of shape {batch.arguments.tokens.shape}"
    return Measurement(float(np.max(gaps, axis=0).min()), tolerance, shuffled)


def _noise(subject: Subject, batch: Sequences, places: Array, base: Array) -> float:
    """How far rounding alone moves this model's output."""
    change = _same_shape(subject.output(batch.arranged(batch.order(places, int(places[0])))), base) - base
    live = change != 0  # leaves out masked scores, whose size says nothing of the rest
    floor = _rounding(subject) * max(largest(base[live]), largest(change))
    if largest(_same_shape(subject.output(batch.arranged()), base) - base) > floor:
        raise InvalidInputError(
            "the model gives two answers to one input, even in eval mode: tie its dropout to self.training "
            "(F.dropout and scaled_dot_product_attention do not), and reset any state between calls"
        )
    if not live.any():
        raise InvalidInputError(
            "the model's output is the same, or NaN, whatever its tokens are, so order cannot be tested: "
            "return scores rather than labels, and look for a layer that starts at zero"
        )
    nudged = max(
        largest((subject.rounded_otherwise(batch.arranged(), seed) - base)[live]) for seed in (0, 1000)
    )
    if nudged and subject.epsilon == FLOAT32_EPSILON:
        # Measured noise allows a lower floor, which an untrained rotary model's small gap needs.
        return max(floor / 4, 4 * nudged)
    return max(floor, nudged)


def _if_blind(base: Array, order: Array) -> Iterator[Array]:
    """What a blind model would give, under each reading of the output's shape.

    It may be pooled, per token or per pair of tokens, with tokens of the model's own before or after.
    """
    yield base
    for axis, size in enumerate(base.shape):
        for start in {0, size - len(order)} if size >= len(order) else ():
            longer = np.arange(size)
            longer[start : start + len(order)] = start + order
            yield base.take(longer, axis)
    for first, second in combinations(np.flatnonzero(np.array(base.shape) == len(order)), 2):
        yield base.take(order, first).take(order, second)


def _same_shape(output: Array, base: Array) -> Array:
    if output.shape != base.shape:
        raise InvalidInputError(
            f"the output's shape went from {base.shape} to {output.shape}: return scores, not a search"
        )
    return output
