"""The shuffle test that the audit and `orderguard.testing` share. It needs only NumPy.

With no positions, attention is permutation equivariant: shuffling its tokens only shuffles its output.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def shuffle_gap(
    plain: Array, shuffles: Iterable[tuple[Array, Array]], distance: Callable[[Array, Array], float]
) -> float:
    """How far a model is from order-blind. Each shuffle is an order of the tokens and the output for it."""
    gaps = [[distance(blind, output) for blind in _blind_outputs(plain, order)] for order, output in shuffles]
    return float(np.max(gaps, axis=0).min())


def _blind_outputs(plain: Array, order: Array) -> Iterator[Array]:
    """What a blind model would give, for each layout that the output's shape allows.

    It may be pooled, per token or per pair of tokens, with tokens of the model's own before or after.
    """
    yield plain
    for axis, size in enumerate(plain.shape):
        for start in {0, size - len(order)} if size >= len(order) else ():
            longer = np.arange(size)
            longer[start : start + len(order)] = start + order
            yield plain.take(longer, axis)
    for first, second in combinations(np.flatnonzero(np.array(plain.shape) == len(order)), 2):
        yield plain.take(order, first).take(order, second)
