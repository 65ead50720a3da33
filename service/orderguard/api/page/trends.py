"""The status page's plots of one figure over a model's recent audits."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from orderguard.audit.render import SMALLEST_GAP, Axes, figure, percent
from orderguard.audit.report import Check, Report

Measured = list[tuple[Report, Check, float]]


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    value: str
    report: Report
    check: Check


@dataclass(frozen=True, slots=True)
class Trend:
    """A plot. Each place is a percentage from its top left corner, and comes with its label."""

    title: str
    dots: list[Dot]
    ticks: list[tuple[float, str]]
    times: list[tuple[float, str]]
    threshold: tuple[float, str] | None
    """The latest audit's."""


def trends(history: Sequence[Report]) -> list[Trend]:
    found = []
    if measured := _measured(history, "paired_order", "model"):
        title = "Pairs with both sides right"
        found.append(_trend(title, measured, (0, 0.5, 1), lambda share: round(100 - 100 * share, 2), percent))
    for component in ("encoder", "decoder", "model"):
        if measured := _measured(history, "permutation", component):
            highest = max([1, *(value for _, _, value in measured)])
            # From rounding noise upwards, so that a healthy model's usual scatter looks as flat as it is.
            axes = Axes(1, round(math.log10(SMALLEST_GAP)), math.ceil(math.log10(highest)))
            found.append(_trend(f"Permutation gap, {component}", measured, (1, 1e-4, 1e-8), axes.y, figure))
    return found


def _measured(history: Sequence[Report], name: str, component: str) -> Measured:
    return [
        (report, check, check.value)
        for report in history
        for check in report.checks
        if (check.name, check.component) == (name, component)
        if check.value is not None and math.isfinite(check.value)
    ]


def _trend(
    title: str,
    measured: Measured,
    ticks: Sequence[float],
    y: Callable[[float], float],
    label: Callable[[float], str],
) -> Trend:
    first, last = measured[0][0].finished_at, measured[-1][0].finished_at
    form = "%H:%M:%S" if first.date() == last.date() else "%b %d %H:%M"
    threshold = measured[-1][1].threshold

    def x(time: datetime) -> float:
        return round(100 * (time - first) / (last - first), 2) if last > first else 100

    return Trend(
        title=title,
        dots=[
            Dot(x(report.finished_at), y(value), label(value), report, check)
            for report, check, value in measured
        ],
        ticks=[(y(tick), label(tick)) for tick in ticks],
        times=[*([(0, f"{first:{form}}")] if last > first else []), (100, f"{last:{form} %Z}")],
        threshold=(y(threshold), label(threshold)) if threshold else None,
    )
