"""Finds out what kind of encoder a graph is by running it. Its config would not say, or not truly."""

from collections.abc import Callable, Sequence

import numpy as np

from orderguard.runtime.engine import Encoding, Trace
from orderguard.types import Floats, Precision, Side

Run = Callable[[Sequence[Encoding], Side], list[Trace]]
"""Traces one batch, padded on a side."""

# Ids that every vocabulary has. BART and T5 read their end token, which is 2 or 1.
ROW = [5, 6, 7, 8, 1, 2, 9]
OTHER, ANOTHER = 10, 11
PADDING = 12
EXACT = 1e-6
"""The gap allowed between two rows of one batch, which go through the same arithmetic in any precision."""
ROUNDING: dict[Precision, float] = {"fp32": 3e-5, "fp16": 5e-3}


def is_causal(run: Run) -> bool:
    """Whether the first attention reads earlier tokens, and no later ones."""
    rows = [ROW, [*ROW[:3], OTHER, *ROW[4:]]]
    plain, changed = (trace.get("attended") for trace in run(list(map(Encoding, rows)), "right"))
    if plain is None or changed is None:
        return False
    return _same(plain[:3], changed[:3]) and not _same(plain[4:], changed[4:])


def pools_last_column(run: Run) -> bool:
    """Whether the graph masks padding, yet takes its answer from the end of the padded row."""
    paddings = [OTHER, OTHER], [ANOTHER, OTHER], [OTHER, ANOTHER]
    plain, inner, last = run([Encoding(ROW, masked=padding) for padding in paddings], "right")
    return all(_same(plain[hook], inner[hook]) for hook in plain) and not _same(
        plain["output"], last["output"]
    )


def harmless_side(run: Run, pad_id: int, precision: Precision) -> Side | None:
    """The side on which padding changes nothing. In int8, rounding would hide the answer."""
    if precision not in ROUNDING:
        return None
    [alone] = run([Encoding(ROW)], "right")
    sides: tuple[Side, ...] = ("right", "left")
    for side in sides:
        [padded] = run([Encoding(ROW, masked=[pad_id] * PADDING)], side)
        if all(
            _same(alone[hook], padded[hook], ROUNDING[precision]) for hook in alone.keys() & padded.keys()
        ):
            return side
    return None


def _same(a: Floats, b: Floats, tolerance: float = EXACT) -> bool:
    with np.errstate(all="ignore"):
        return bool(np.square(a - b).sum() <= tolerance**2 * np.square(a).sum())
