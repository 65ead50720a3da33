"""The permutation test: run x, run x shuffled, undo the shuffle, and take the largest difference."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict, Unpack

import numpy as np

from orderguard.audit.equivariance import shuffle_gap
from orderguard.errors import InvalidInputError
from orderguard.testing.inputs import Arguments, TokenBatch, token_batches
from orderguard.testing.model import FLOAT32_EPSILON, Array, ModelUnderTest, max_abs

SHUFFLES = 6
BLIND_CAUSES = """Likely causes:
  - the position tensor is computed but never added to the token embeddings
  - the addition was deleted, or broadcast along the batch, to get past a shape error
  - the input is longer than the position table, which is then skipped
  - every row of the table is the same, as when it starts at zero: see assert_position_table"""
NO_MODULES_WARNING = (
    "This causal model has no inner torch modules to watch, and from outside a deep one with no positions "
    "looks like one with rotary positions. Only a test of its first layer alone is conclusive."
)


class Options(TypedDict, total=False):
    axis: int
    """The input's axis of tokens. Found from the model's behaviour if left out."""
    patch_size: int
    """The side of a patch, for images. Found from the embedding layer if left out."""
    keep: Sequence[int]
    """Positions that must not move, such as a separator's."""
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


def _measure(function: Callable[..., Any], x: Any, options: Options, *, as_set: bool) -> Measurement:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"unknown option {min(unknown)}; there are {', '.join(Options.__annotations__)}")
    model, rng = ModelUnderTest(function), np.random.default_rng(options.get("seed", 0))
    results = []
    for batch in token_batches(model, Arguments.of(x), options.get("axis"), options.get("patch_size")):
        # A model that pools its first or last token would notice that token's leaving, positions or not.
        positions = batch.positions if as_set else batch.positions[1:-1]
        positions = np.setdiff1d(positions, np.arange(batch.length)[list(options.get("keep", ()))])
        if len(set(batch.token_ids[positions])) < 2:
            continue
        found = _shuffle(model, batch, positions, rng)
        found = replace(found, tolerance=options.get("tolerance", found.tolerance))
        if found.moved and not as_set:
            gap = _causal_mask_gap(model, batch, _rounding(model), rng)
            if gap is not None:
                found = replace(found, gap=gap, tolerance=max(gap, found.tolerance), mask_only=True)
        results.append(found)
    if not results:
        between = "" if as_set else " between the first and the last"
        raise InvalidInputError(f"nothing to shuffle: the input needs two different tokens{between}")
    return max(results, key=lambda found: (found.moved, found.mask_only, found.gap))


def _rounding(model: ModelUnderTest) -> float:
    """The relative rounding noise. Half precision sums in float32, so its errors do not accumulate."""
    return max(64 * FLOAT32_EPSILON, 2 * model.epsilon)


def _shuffle(
    model: ModelUnderTest, batch: TokenBatch, positions: Array, rng: np.random.Generator
) -> Measurement:
    base = model.output(batch.arranged())
    tolerance = _noise(model, batch, positions, base)
    sources = [np.roll(positions, 1), *(rng.permutation(positions) for _ in range(SHUFFLES - 1))]
    orders = [batch.order(positions, source) for source in sources]
    outputs = [_same_shape(model.output(batch.arranged(order)), base) for order in orders]
    if batch.patch and base.ndim == 4 and base.shape[2] * base.shape[3] == batch.length:
        base, *outputs = (output.reshape(*output.shape[:2], -1) for output in (base, *outputs))
    gap = shuffle_gap(base, zip(orders, outputs, strict=True), lambda a, b: max_abs(a - b))
    where = f"{batch.patch}-pixel patches" if batch.patch else f"axis {batch.axis}"
    shuffled = f"{where} of an input of shape {batch.arguments.tokens.shape}"
    return Measurement(gap, tolerance, shuffled)


def _noise(model: ModelUnderTest, batch: TokenBatch, positions: Array, base: Array) -> float:
    """How far rounding alone moves this model's output."""
    change = _same_shape(model.output(batch.arranged(batch.order(positions, int(positions[0])))), base) - base
    live = change != 0  # leaves out masked scores, whose size says nothing of the rest
    floor = _rounding(model) * max(max_abs(base[live]), max_abs(change))
    if max_abs(_same_shape(model.output(batch.arranged()), base) - base) > floor:
        raise InvalidInputError(
            "the model gives two answers to one input, even in eval mode: tie its dropout to self.training "
            "(F.dropout and scaled_dot_product_attention do not), and reset any state between calls"
        )
    if not live.any():
        raise InvalidInputError(
            "the model's output is the same, or NaN, whatever its tokens are, so order cannot be tested: "
            "return scores rather than labels, and look for a layer that starts at zero"
        )
    noisy = (model.with_rounding_noise(batch.arranged(), seed) for seed in (0, 1000))
    perturbed = max(max_abs((output - base)[live]) for output in noisy)
    if perturbed and model.epsilon == FLOAT32_EPSILON:
        # Measured noise allows a lower floor, which an untrained rotary model's small gap needs.
        return max(floor / 4, 4 * perturbed)
    return max(floor, perturbed)


def _same_shape(output: Array, base: Array) -> Array:
    if output.shape != base.shape:
        raise InvalidInputError(
            f"the output's shape went from {base.shape} to {output.shape}: return scores, not a search"
        )
    return output


def _causal_mask_gap(
    model: ModelUnderTest, batch: TokenBatch, rounding: float, rng: np.random.Generator
) -> float | None:
    """The gap, which is only noise, of a model whose only order is its causal mask. None for any other.

    Under a causal mask each token sees a different set, so any shuffle moves the output. But in the first
    layer where tokens meet, the last token sees them all, and without positions their order cannot matter.
    """
    prefix, last = batch.positions[:-1], int(batch.positions[-1])
    other = next(place for place in prefix if batch.token_ids[place] != batch.token_ids[last])
    orders = [
        None,
        batch.order(batch.positions[-1:], other),
        batch.order(prefix, last),
        batch.order(prefix, np.roll(prefix, 1)),
        batch.order(prefix, rng.permutation(prefix)),
    ]
    runs = [model.layers(batch.arranged(order)) for order in orders]
    if len({tuple(layer.shape for layer in run) for run in runs}) > 1:
        return None
    gap = None
    for depth, (base, last_changed, repeated, *shuffled) in enumerate(zip(*runs, strict=True), 1):
        noise = rounding * max_abs(base)
        if not (found := _last_token(np.abs(last_changed - base) > noise, batch.length, last)):
            continue
        axis, at = found
        own, *moved = (layer.take(at, axis) for layer in (base, *shuffled))
        if max_abs(own - repeated.take(at, axis)) <= noise or _are_attention_weights(base):
            continue  # no token has met another yet
        # One token repeated looks the same everywhere, unless a table or a recurrence counts them.
        spread = max_abs(np.ptp(repeated.take(batch.positions, axis), axis=axis))
        if base.shape[axis] == batch.length and spread > rounding * max_abs(repeated):
            return None
        if gap is None and (gap := max(max_abs(layer - own) for layer in moved)) > noise:
            if depth == len(runs[0]):
                warnings.warn(NO_MODULES_WARNING, stacklevel=4)
            return None
    return gap


def _are_attention_weights(layer: Array) -> bool:
    return layer.ndim > 1 and layer.shape[-1] == layer.shape[-2] and not np.triu(layer, 1).any()


def _last_token(changed: Array, length: int, last: int) -> tuple[int, int] | None:
    """The axis and index of the last token, in a tensor where changing it changed nothing earlier."""
    for axis, indices in enumerate(np.nonzero(changed) if changed.ndim and changed.any() else ()):
        if changed.shape[axis] >= length and indices.min() >= last:
            return axis, int(indices.min())
    return None
