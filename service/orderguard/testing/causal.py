"""Tells the order that a causal mask lends from the order that positions give.

Under a causal mask each token sees a different set, so any shuffle moves the output. But in the first
layer where tokens meet, the last token sees them all, and without positions their order cannot matter.
"""

import warnings

import numpy as np

from orderguard.testing.arrays import Array, largest
from orderguard.testing.inputs import Sequences
from orderguard.testing.subject import Subject

UNSEEN = (
    "This causal model has no inner torch modules to watch, and from outside a deep one with no positions "
    "looks like one with rotary positions. Only a test of its first layer alone is conclusive."
)


def gap_behind_mask(
    subject: Subject, batch: Sequences, rounding: float, rng: np.random.Generator
) -> float | None:
    """The gap, mere noise, of a model that has only its causal mask for order. None for any other."""
    prefix, last = batch.places[:-1], int(batch.places[-1])
    other = next(place for place in prefix if batch.identities[place] != batch.identities[last])
    orders = [
        None,
        batch.order(batch.places[-1:], other),
        batch.order(prefix, last),
        batch.order(prefix, np.roll(prefix, 1)),
        batch.order(prefix, rng.permutation(prefix)),
    ]
    runs = [subject.layers(batch.arranged(order)) for order in orders]
    if len({tuple(layer.shape for layer in run) for run in runs}) > 1:
        return None
    gap = None
    for depth, (base, last_changed, repeated, *shuffled) in enumerate(zip(*runs, strict=True), 1):
        noise = rounding * largest(base)
        if not (found := _last_token(np.abs(last_changed - base) > noise, batch.length, last)):
            continue
        axis, at = found
        own, *moved = (layer.take(at, axis) for layer in (base, *shuffled))
        if largest(own - repeated.take(at, axis)) <= noise or _are_attention_weights(base):
            continue  # no token has met another yet
        # One token repeated looks the same everywhere, unless a table or a recurrence counts them.
        spread = largest(np.ptp(repeated.take(batch.places, axis), axis=axis))
        if base.shape[axis] == batch.length and spread > rounding * largest(repeated):
            return None
        if gap is None and (gap := max(largest(layer - own) for layer in moved)) > noise:
            if depth == len(runs[0]):
                warnings.warn(UNSEEN, stacklevel=4)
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
