"""The report as one HTML page that loads nothing."""

import math
from dataclasses import dataclass

from jinja2 import BaseLoader, ChoiceLoader, Environment, PackageLoader, StrictUndefined

from orderguard.audit.render import wording
from orderguard.audit.report import Check, Report

SMALLEST_GAP = 1e-9
"""Where a logarithmic axis draws zero."""


def html(report: Report) -> str:
    return wording.printable(environment().get_template("report.html").render(report=report))


def environment(*loaders: BaseLoader) -> Environment:
    """Another page adds its loader, then includes report.css and imports the macros in parts.html."""
    pages = Environment(
        loader=ChoiceLoader([*loaders, PackageLoader("orderguard.audit.render")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for function in (
        wording.circumstances,
        wording.evidence,
        wording.figure,
        wording.findings,
        wording.percent,
        axes,
    ):
        pages.filters[function.__name__] = function
    return pages


@dataclass(frozen=True, slots=True)
class Axes:
    """Tokens across and powers of ten up, as percentages of a plot from its top left corner."""

    last_token: int
    lowest: int
    highest: int

    def x(self, position: float) -> float:
        return round(100 * position / self.last_token, 2)

    def y(self, gap: float) -> float:
        power = min(_power(gap), self.highest)
        return round(100 * (self.highest - power) / (self.highest - self.lowest), 2)

    @property
    def x_ticks(self) -> range:
        return range(0, self.last_token + 1, 2 ** max(0, math.ceil(math.log2(self.last_token / 5))))

    @property
    def y_ticks(self) -> list[float]:
        step = math.ceil((self.highest - self.lowest) / 5)
        powers = range(self.highest, self.lowest - 1, -step)
        return [10.0**power for power in powers if power >= _power(SMALLEST_GAP)]


def axes(check: Check) -> Axes:
    gaps = [point.gap for point in check.curve] + [check.threshold or math.nan]
    powers = [_power(gap) for gap in gaps if math.isfinite(gap)] or [0.0]
    last_token = max(1, check.from_token or 0, *(point.position for point in check.curve))
    return Axes(last_token, math.floor(min(powers) - 0.1), math.ceil(max(powers) + 0.1))


def _power(gap: float) -> float:
    return math.log10(max(SMALLEST_GAP, gap))
