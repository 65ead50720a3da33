"""Finds positions that a model cannot tell apart, names the fault behind them, and reports it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from orderguard.audit.gaps import FP32_EPSILON, gap, require_finite
from orderguard.audit.report import Check, Component
from orderguard.audit.samples import Samples
from orderguard.errors import ModelError
from orderguard.types import Floats

IDENTICAL = 8 * FP32_EPSILON
"""The largest gap at which two positions count as the same.

It holds in any precision, since equal positions go through equal arithmetic.
"""
PROJECTED_WIDTH = 32
BLOCK = 512
PERIODS_TRIED = 3
TRY_ALL_PERIODS_UP_TO = 128
COMMON_PERIODS = (8, 16, 32, 50, 64, 100, 128, 200, 256, 512)

Collides = Callable[[int, int, int], bool]
"""A fresh test of whether two indices share a position, in a row of a given length."""


class Collision(NamedTuple):
    """Two indices, `first` and `second`, that share a position in a row of `length` tokens."""

    kind: Literal["stop", "wrap", "skip", "shared"]
    first: int
    second: int
    length: int


class Scan(NamedTuple):
    indices: list[int]
    """The indices in the row that were compared."""
    gaps: list[float]
    """The gap from each index after the first to the most similar one before it."""
    duplicates: dict[int, int]
    """For each index that looks the same as an earlier one, the nearest such index."""


def first_true(start: int, end: int, test: Callable[[int], bool]) -> int:
    """The least number from `start` that passes `test`, which `end` is known to pass."""
    return start + bisect_left(range(start, end), True, key=test)


def scan(indices: list[int], vectors: Floats, rng: np.random.Generator) -> Scan:
    """Compares the vectors of one token at `indices`, each with all those before it."""
    require_finite(vectors)
    # A random projection keeps distances, and makes comparing all pairs cheap for the longest rows.
    projection = rng.normal(0, PROJECTED_WIDTH**-0.5, (vectors.shape[1], PROJECTED_WIDTH))
    points = np.einsum("tw,wp->tp", vectors.astype(np.float64) - vectors[0], projection)
    squares = np.square(points).sum(axis=1)
    near = IDENTICAL**2 * np.square(vectors, dtype=np.float64).sum(axis=1)
    gaps, duplicates = [], {}
    for start in range(1, len(points), BLOCK):
        end = min(start + BLOCK, len(points))
        products = np.einsum("ap,bp->ab", points[start:end], points[:end])
        block = squares[start:end, None] + squares[:end] - 2 * products
        for at, distances in enumerate(block, start):
            close = np.flatnonzero(distances[:at] <= near[at])
            nearest = int(close[-1] if len(close) else distances[:at].argmin())
            gaps.append(gap(vectors[at], vectors[nearest]))
            if gaps[-1] <= IDENTICAL:
                duplicates[indices[at]] = indices[nearest]
    return Scan(indices, gaps, duplicates)


def find(found: Scan, length: int, collides: Collides) -> Collision | None:
    """The first candidate that a fresh test confirms. A duplicate can be chance, as under a convolution."""
    collision = next((s for s in _candidates(found, length) if collides(s.first, s.second, length)), None)
    if collision is None:
        return None
    kind, first, second, _ = collision
    if kind == "stop":
        # The scan may have passed over the first indices that share the position.
        earlier = max((index for index in found.indices if index < first), default=first - 1)
        start = first_true(earlier + 1, first, lambda index: collides(index, second, length))
        collision = Collision(kind, start, start + 1, length)
    return check_shorter_rows(collision, collides)


def find_stop(first: int, last: int, length: int, collides: Collides) -> Collision | None:
    """Tests `last` and the index after it, then bisects for the first collision: lost order stays lost."""
    if not collides(last, last + 1, length):
        return None
    start = first_true(first, last, lambda index: collides(index, index + 1, length))
    return check_shorter_rows(Collision("stop", start, start + 1, length), collides)


def find_wrap(first: int, last: int, length: int, collides: Collides) -> Collision | None:
    """Tries periods one by one, where no scan can show them. Each costs a run of its length."""
    periods = range(2, last) if length <= TRY_ALL_PERIODS_UP_TO else COMMON_PERIODS
    period = next(
        (p for p in periods if first + p <= last and collides(first, first + p, first + p + 2)), None
    )
    return Collision("wrap", first, first + period, length) if period else None


def check_shorter_rows(collision: Collision, collides: Collides) -> Collision:
    """The collision, changed to a `skip` if a shorter row tells the same two indices apart."""
    _, first, second, length = collision
    shortest = second + 2
    if shortest >= length or collides(first, second, shortest):
        return collision
    return Collision(
        "skip", first, second, first_true(shortest + 1, length, partial(collides, first, second))
    )


def _candidates(found: Scan, length: int) -> Iterator[Collision]:
    indices, duplicates = found.indices, found.duplicates
    start = len(indices) - 1
    while start and duplicates.get(indices[start]) == indices[start - 1]:
        start -= 1
    if start < len(indices) - 1:
        yield Collision("stop", indices[start], indices[-1], length)
    periods = Counter(second - first for second, first in duplicates.items() if second - first > 1)
    for period, _ in periods.most_common(PERIODS_TRIED):
        second = next(second for second, first in duplicates.items() if second - first == period)
        if duplicates[second] < period:
            yield Collision("wrap", duplicates[second], second, length)
    if duplicates:
        yield Collision("shared", duplicates[min(duplicates)], min(duplicates), length)


def skipped_check(component: Component) -> Check:
    detail = f"the {component} has no order to lose, even in short rows: see the permutation check"
    return Check(name="length", component=component, status="skipped", detail=detail)


def _workaround(component: Component, safe: int) -> str:
    if component == "encoder":
        return f"serve with --max-length {safe}"
    return f"lower the number of positions in config.json to {safe}"


def judge(check: Check, collision: Collision | None, samples: Samples, limit: int) -> Check:
    """The check as it is or, if there is a collision, failed with two inputs that show it."""
    if collision is None:
        return check
    kind, first, second, length = collision
    if kind == "stop":
        token = first + 1
        detail = (
            f"positions stop at token {token}: only the first {first} tokens have a position of their "
            f"own, and all later ones, up to the limit of {limit}, share one"
        )
        cause = "The table is shorter than the limit and its index is clamped, or its end is zero"
        safe = first
    elif kind == "wrap":
        safe = second - first
        token = safe + 1
        detail = f"positions wrap every {safe} tokens: from token {token} on they start again"
        cause = "The table is shorter than the limit, and is repeated or indexed modulo its length"
    elif kind == "skip":
        token, safe = length, length - 1
        detail = f"positions are skipped in rows longer than {safe} tokens: shorter rows have them"
        cause = "The code leaves positions out, or squeezes them, when a row outgrows the table"
    else:
        token = safe = second
        detail = f"tokens {first + 1} and {second + 1} share one position"
        cause = "Rows of the table are zero or copied, or positions were computed in too low a precision"

    # A decoder's only special token is its start token.
    words, lead, special = samples.target, 1, 1
    if check.component == "encoder":
        words, lead, special = samples.source, samples.lead, samples.special
    filler, *pair = words.phrase(3)
    row_length = max(second + 2, length if kind == "skip" else 0)
    inputs = []
    for a, b in (pair, pair[::-1]):
        tokens = ([filler] * (row_length - special + lead))[: limit - special]
        tokens[max(0, first - lead)], tokens[second - lead] = a, b
        inputs.append(words.text(tokens))
    fix = _workaround(check.component, safe)
    advice = f"{cause}. Export again with positions for all {limit} tokens, or {fix}."
    return check.failing(f"in the {check.component}, {detail}", advice, inputs, from_token=token)


def length_limit_check(
    component: Component, shortest: int, longest: int, limit: int, error: ModelError
) -> Check:
    """The failed check of a graph that runs only on rows of `shortest` to `longest` tokens."""
    check = Check(
        name="length", component=component, status="fail", value=longest, threshold=limit, detail=""
    )
    if shortest == longest:
        return check.failing(
            f"a length of {longest} tokens is baked into the {component}'s graph ({error})",
            "The exporter recorded the example's length as a constant. Export again with a dynamic sequence "
            "axis, and without turning shapes into Python numbers.",
        )
    fix = _workaround(component, longest)
    return check.failing(
        f"the {component} handles at most {longest} tokens, though the model claims {limit} ({error})",
        f"Its table, or a constant baked in at export, is shorter than the limit. Export again, or {fix}.",
        from_token=longest + 1,
    )
