"""Finds copies of one token that the model cannot tell apart, and the loss of order that explains them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from orderguard.audit.checks.length.losses import Loss, first_true
from orderguard.audit.gaps import FP32, gap, require_finite
from orderguard.types import Floats

IDENTICAL = 8 * FP32
"""Twins come from the same arithmetic on the same numbers, in any precision."""
PROJECTED_WIDTH = 32
BLOCK = 512
PERIODS_TRIED = 3

Alike = Callable[[int, int, int], bool]
"""A fresh test of whether two indices have one position, in a row of some length."""


@dataclass(frozen=True)
class Scan:
    indices: list[int]
    """The places in the row that were compared."""
    gaps: list[float]
    """From each place after the first to the most similar one before it."""
    twins: dict[int, int]
    """The nearest earlier place that cannot be told from each, where there is one."""


def scan(indices: list[int], vectors: Floats, rng: np.random.Generator) -> Scan:
    require_finite(vectors)
    # A random projection keeps distances, and makes comparing all pairs cheap for the longest rows.
    projection = rng.normal(0, PROJECTED_WIDTH**-0.5, (vectors.shape[1], PROJECTED_WIDTH))
    points = np.einsum("tw,wp->tp", vectors.astype(np.float64) - vectors[0], projection)
    squares = np.square(points).sum(axis=1)
    near = IDENTICAL**2 * np.square(vectors, dtype=np.float64).sum(axis=1)
    gaps, twins = [], {}
    for start in range(1, len(points), BLOCK):
        end = min(start + BLOCK, len(points))
        block = (
            squares[start:end, None]
            + squares[:end]
            - 2 * np.einsum("ap,bp->ab", points[start:end], points[:end])
        )
        for at, distances in enumerate(block, start):
            close = np.flatnonzero(distances[:at] <= near[at])
            nearest = int(close[-1] if len(close) else distances[:at].argmin())
            gaps.append(gap(vectors[at], vectors[nearest]))
            if gaps[-1] <= IDENTICAL:
                twins[indices[at]] = indices[nearest]
    return Scan(indices, gaps, twins)


def explain(found: Scan, length: int, alike: Alike) -> Loss | None:
    """The first explanation that a fresh test bears out. Twins can be chance, as under a convolution."""
    loss = next((s for s in _suspects(found, length) if alike(s.first, s.second, length)), None)
    if loss is None:
        return None
    if loss.shape == "stop":
        # The scan may have passed over the first places that share the position.
        earlier = max((index for index in found.indices if index < loss.first), default=loss.first - 1)
        last = loss.second
        first = first_true(earlier + 1, loss.first, lambda index: alike(index, last, length))
        loss = replace(loss, first=first, second=first + 1)
    return blame_length(loss, alike)


def blame_length(loss: Loss, alike: Alike) -> Loss:
    """If the same two places are told apart in a shorter row, it is the row's length that loses them."""
    shortest = loss.second + 2
    if shortest >= loss.length or alike(loss.first, loss.second, shortest):
        return loss
    length = first_true(shortest + 1, loss.length, lambda length: alike(loss.first, loss.second, length))
    return replace(loss, shape="skip", length=length)


def _suspects(found: Scan, length: int) -> Iterator[Loss]:
    indices, twins = found.indices, found.twins
    start = len(indices) - 1
    while start and twins.get(indices[start]) == indices[start - 1]:
        start -= 1
    if start < len(indices) - 1:
        yield Loss("stop", indices[start], indices[-1], length)
    periods = Counter(second - first for second, first in twins.items() if second - first > 1)
    for period, _ in periods.most_common(PERIODS_TRIED):
        second = next(second for second, first in twins.items() if second - first == period)
        if twins[second] < period:
            yield Loss("wrap", twins[second], second, length)
    if twins:
        yield Loss("shared", twins[min(twins)], min(twins), length)
