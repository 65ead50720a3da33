"""Recent audits as plots: each figure across, oldest first, in percentages from a plot's top left corner."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from orderguard.audit.render import wording
from orderguard.audit.render.page import SMALLEST_GAP, Axes
from orderguard.audit.report import Report


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    value: str
    report: Report


@dataclass(frozen=True, slots=True)
class Trend:
    title: str
    ticks: list[tuple[float, str]]
    dots: list[Dot]


def trends(history: Sequence[Report]) -> list[Trend]:
    found = [_accuracy(history), _gap(history, "encoder"), _gap(history, "decoder")]
    return [trend for trend in found if trend.dots]


def _accuracy(history: Sequence[Report]) -> Trend:
    def height(share: float) -> float:
        return round(100 - 100 * share, 2)

    ticks = [(height(share), f"{share:.0%}") for share in (0, 0.5, 1)]
    values = _values(history, "paired_order", None)
    return Trend("Pairs with both sides right", ticks, _dots(history, values, height, wording.percent))


def _gap(history: Sequence[Report], component: str) -> Trend:
    values = _values(history, "permutation", component)
    # From rounding noise upwards, so that a healthy model's usual scatter looks as flat as it is.
    axes = Axes(1, round(math.log10(SMALLEST_GAP)), math.ceil(math.log10(max([1, *values.values()]))))
    ticks = [(axes.y(gap), wording.figure(gap)) for gap in (1, 1e-4, 1e-8)]
    return Trend(f"Permutation gap, {component}", ticks, _dots(history, values, axes.y, wording.figure))


def _values(history: Sequence[Report], name: str, component: str | None) -> dict[int, float]:
    return {
        index: check.value
        for index, report in enumerate(history)
        for check in report.checks
        if check.name == name and component in (None, check.component)
        if check.value is not None and math.isfinite(check.value)
    }


def _dots(
    history: Sequence[Report],
    values: dict[int, float],
    height: Callable[[float], float],
    label: Callable[[float], str],
) -> list[Dot]:
    return [
        Dot(round(100 * (index + 0.5) / len(history), 2), height(value), label(value), history[index])
        for index, value in values.items()
    ]
