"""Measures the gap between two traces, and the gap that rounding alone can cause."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from orderguard.audit.report import Check, CheckName, Component
from orderguard.errors import ModelError
from orderguard.runtime.engine import HookPoint, Trace
from orderguard.runtime.model import Model
from orderguard.types import Floats

Gaps = dict[HookPoint, float]

HOOK_NAMES: dict[HookPoint, str] = {
    "embedded": "at the input",
    "mixed": "after the first convolution or recurrence",
    "attended": "after the first attention",
    "output": "at the output",
}
FP32_EPSILON = float(np.finfo(np.float32).eps)
FP16_EPSILON = float(np.finfo(np.float16).eps)
INT8_TOLERANCE = 0.25
"""How far one flipped rounding can move the output of a deep int8 graph."""


@dataclass(frozen=True)
class Measurement:
    hook: HookPoint
    value: float
    threshold: float

    @property
    def moved(self) -> bool:
        return self.value > self.threshold

    def __str__(self) -> str:
        return f"a gap of {self.value:.2g} {HOOK_NAMES[self.hook]}"

    def passing(self, name: CheckName, component: Component, detail: str) -> Check:
        return Check(
            name=name,
            component=component,
            status="pass",
            value=self.value,
            threshold=self.threshold,
            detail=detail,
        )


def require_finite(tensor: Floats) -> None:
    if not np.isfinite(tensor).all():
        raise ModelError("the graph computes NaN or infinity")


def gap(a: Floats, b: Floats) -> float:
    """The size of the difference as a share of the tensors' own size."""
    # A graph may ban a token with a logit of minus infinity.
    kept = ~(np.isneginf(a) & np.isneginf(b))
    a, b = a[kept].astype(np.float64), b[kept].astype(np.float64)
    # Not np.linalg.norm, whose BLAS threads would spin against the model's.
    sizes = np.array([np.square(a).sum(), np.square(b).sum()])
    require_finite(sizes)
    return float(np.sqrt(np.square(a - b).sum() / sizes.max())) if sizes.any() else 0.0


def gaps(a: Trace, b: Trace) -> Gaps:
    """The gap at each hook that both traces have, earliest first."""
    return {hook: gap(a[hook], b[hook]) for hook in HOOK_NAMES if hook in a and hook in b}


def by_hook(trials: Iterable[Gaps]) -> dict[HookPoint, list[float]]:
    trials = list(trials)
    return {
        hook: [trial[hook] for trial in trials]
        for hook in HOOK_NAMES
        if all(hook in trial for trial in trials)
    }


def lower_quartile(values: Sequence[float]) -> float:
    """The lower quartile: rounding can flip an int8 value in some trials, but a cause acts in all."""
    return sorted(values)[len(values) // 4]


def noise_floor(model: Model, hook: HookPoint) -> float:
    """The largest gap that adding the same numbers in another order can cause. It grows with depth."""
    if model.precision == "fp16":
        return FP16_EPSILON * (8 if hook == "output" else 2)
    return FP32_EPSILON * (256 if hook == "output" else 32)


def tolerance(model: Model, hook: HookPoint, *, same_arithmetic: bool) -> float:
    """The gap allowed between two runs that should agree. Other shapes are summed in other orders."""
    if model.precision == "int8" and hook == "output" and not same_arithmetic:
        return INT8_TOLERANCE
    return 2e-2 if model.precision == "fp16" else 1e-4


def compare_runs(model: Model, trials: Iterable[Gaps], *, same_arithmetic: bool) -> Measurement:
    """The first hook at which runs that should agree differ in nearly every trial, or else the closest."""
    return first_moved(
        Measurement(hook, lower_quartile(values), tolerance(model, hook, same_arithmetic=same_arithmetic))
        for hook, values in by_hook(trials).items()
    )


def first_moved(measurements: Iterable[Measurement]) -> Measurement:
    """The first measurement above its threshold, or else the last of those closest to it."""
    measurements = list(measurements)
    nearest = max(reversed(measurements), key=lambda measured: measured.value / measured.threshold)
    return next((measured for measured in measurements if measured.moved), nearest)
