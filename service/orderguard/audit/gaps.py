"""How far apart two tensors are, and how far apart rounding alone can put them."""

from collections.abc import Iterable, Sequence

import numpy as np

from orderguard.errors import ModelError
from orderguard.runtime.engine import Tap, Trace
from orderguard.runtime.model import Model
from orderguard.types import Floats

Gaps = dict[Tap, float]

TAPS: tuple[Tap, ...] = ("embedded", "mixed", "attended", "output")
PLACES: dict[Tap, str] = {
    "embedded": "at the input",
    "mixed": "after the first convolution or recurrence",
    "attended": "after the first attention",
    "output": "at the output",
}
FP32 = float(np.finfo(np.float32).eps)
FP16 = float(np.finfo(np.float16).eps)
NOISE_MARGIN = 8


def gap(a: Floats, b: Floats) -> float:
    """The size of the difference as a share of the tensors' own size."""
    a, b = np.asarray(a, np.float64), np.asarray(b, np.float64)
    # A graph may ban a token with a logit of minus infinity.
    kept = ~(np.isneginf(a) & np.isneginf(b))
    a, b = a[kept], b[kept]
    if not (np.isfinite(a).all() and np.isfinite(b).all()):
        raise ModelError("the graph computes NaN or infinity")
    # Not np.linalg.norm, whose BLAS threads would spin against the model's.
    size = max(np.square(a).sum(), np.square(b).sum())
    return float(np.sqrt(np.square(a - b).sum() / size)) if size else 0.0


def gaps(a: Trace, b: Trace) -> Gaps:
    """The gap at each tap that both traces have, earliest first."""
    return {tap: gap(a[tap], b[tap]) for tap in TAPS if tap in a and tap in b}


def by_tap(trials: Iterable[Gaps]) -> dict[Tap, list[float]]:
    trials = list(trials)
    return {tap: [trial[tap] for trial in trials] for tap in TAPS if all(tap in trial for trial in trials)}


def low(values: Sequence[float]) -> float:
    """The lower quartile: rounding can flip an int8 value in some trials, but a cause acts in all."""
    return sorted(values)[len(values) // 4]


def resolution(model: Model, tap: Tap) -> float:
    """The gap that adding the same numbers in another order stays under. It grows with depth."""
    if model.precision == "fp16":
        return FP16 * (8 if tap == "output" else 2)
    return FP32 * (256 if tap == "output" else 32)


def tolerance(model: Model) -> float:
    """The gap allowed between two ways of computing one answer."""
    return 2e-2 if model.precision == "fp16" else 1e-4
