"""What a table of position vectors should look like."""

from typing import Any

import numpy as np

from orderguard.errors import InvalidInputError
from orderguard.testing.model import FLOAT32_EPSILON, Array, max_abs, to_numpy

NEIGHBOUR_SHARE = 0.9
"""The limit on the distance between neighbours, relative to distant rows. Random rows score 1."""


def assert_position_table(table: Any, *, smooth: bool = True) -> None:
    """Fails unless all rows differ and, with `smooth`, neighbours are more alike than distant rows.

    Takes [positions, width] or an nn.Embedding. A learned table is smooth only once it is trained.
    """
    __tracebackhide__ = True
    rows = np.squeeze(to_numpy(getattr(table, "weight", table))).astype(np.float64)
    if rows.ndim != 2 or len(rows) < 4:
        raise InvalidInputError(
            f"a position table is [positions, width], with 4 rows or more; got {rows.shape}"
        )
    if not np.isfinite(rows).all():
        raise AssertionError(f"Row {np.argmin(np.isfinite(rows).all(axis=1))} of the table is not finite.")
    if duplicate := _first_duplicate(rows):
        first, second = duplicate
        if second - first > 1:
            cause = f"the table repeats after {second - first} positions, as when an index wraps"
        elif first:
            cause = "an index is clamped, the table was not filled to its end, or its type is too coarse"
        else:
            cause = "one vector may be serving every position"
        raise AssertionError(f"Rows {first} and {second} of the table are the same: {cause}.")
    near = _distance(rows, 1)
    far = np.mean([_distance(rows, max(2, len(rows) * eighths // 8)) for eighths in (3, 4, 5)])
    if smooth and near >= NEIGHBOUR_SHARE * far:
        raise AssertionError(
            f"Neighbouring rows are no more alike ({near:.3g} apart) than distant ones ({far:.3g}): the "
            "table is random, shuffled or transposed. For a learned table before training, pass smooth=False."
        )


def _first_duplicate(rows: Array) -> tuple[int, int] | None:
    """The first two equal rows, found by sorting on a random projection instead of comparing all pairs."""
    direction = np.random.default_rng(0).normal(size=rows.shape[1])
    order = np.argsort((rows * direction).sum(axis=1), kind="stable")
    same = np.abs(np.diff(rows[order], axis=0)).max(axis=1) <= 64 * FLOAT32_EPSILON * max_abs(rows)
    pairs = np.sort(np.stack([order[:-1], order[1:]], axis=1)[same], axis=1)
    return min(((int(first), int(second)) for first, second in pairs), key=lambda pair: pair[1], default=None)


def _distance(rows: Array, lag: int) -> float:
    return float(np.linalg.norm(rows[lag:] - rows[:-lag], axis=1).mean())
