"""The status page. Its frame is open to all, and what it says of the models is behind the API key."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fastapi import APIRouter, Response
from jinja2 import PackageLoader

from orderguard.api.gate import gated_router
from orderguard.audit.probes.choose import choose_probes
from orderguard.audit.render import SMALLEST_GAP, Axes, environment, figure, percent, printable
from orderguard.audit.report import Report
from orderguard.errors import OrderguardError
from orderguard.inference.languages import offered_directions
from orderguard.runtime.model import Model
from orderguard.serving.service import Service

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
DEFAULT_EXAMPLE = {"a": "The dog bit the man.", "b": "The man bit the dog.", "pair": ""}
_examples: dict[str, dict[str, str]] = {}
"""Each model's example, by digest, so that a swapped-out model is not kept in memory."""


def routes(service: Service) -> APIRouter:
    router, gated = APIRouter(include_in_schema=False), gated_router(service)
    pages = environment(PackageLoader("orderguard.api.page"))
    pages.filters |= {"example": example, "directions": offered_directions, "trends": trends}

    def render(name: str, media_type: str, **values: object) -> Response:
        text = printable(pages.get_template(name).render(**values))
        return Response(text, headers=HEADERS, media_type=media_type)

    @router.get("/")
    def frame() -> Response:
        return render("frame.html", "text/html")

    @router.get("/status.css")
    def style() -> Response:
        return render("status.css", "text/css")

    @router.get("/status.js")
    def script() -> Response:
        return render("status.js", "text/javascript")

    @gated.get("/status")
    def models() -> Response:
        return render("models.html", "text/html", statuses=service.statuses())

    router.include_router(gated)
    return router


def example(model: Model) -> dict[str, str]:
    """Two orders of a sentence that suit the model, to fill the page's input box."""
    if model.digest not in _examples:
        _examples[model.digest] = _first_probe(model)
    return _examples[model.digest]


def _first_probe(model: Model) -> dict[str, str]:
    try:
        pairs = choose_probes(model.profile, own=model.probes).pairs
    except OrderguardError:
        return DEFAULT_EXAMPLE
    for pair in pairs:
        if pair.a.pair == pair.b.pair:
            return {"a": pair.a.text, "b": pair.b.text, "pair": pair.a.pair or ""}
    return DEFAULT_EXAMPLE


@dataclass(frozen=True, slots=True)
class Dot:
    x: float
    y: float
    value: str
    report: Report


@dataclass(frozen=True, slots=True)
class Trend:
    """One figure over recent audits, oldest first, in percentages from the plot's top left corner."""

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
    dots = [Dot(x, height(value), percent(value), report) for x, value, report in values]
    return Trend("Pairs with both sides right", ticks, dots)


def _gap(history: Sequence[Report], component: str) -> Trend:
    values = _values(history, "permutation", component)
    highest = max([1, *(value for _, value, _ in values)])
    # From rounding noise upwards, so that a healthy model's usual scatter looks as flat as it is.
    axes = Axes(1, round(math.log10(SMALLEST_GAP)), math.ceil(math.log10(highest)))
    ticks = [(axes.y(gap), figure(gap)) for gap in (1, 1e-4, 1e-8)]
    dots = [Dot(x, axes.y(value), figure(value), report) for x, value, report in values]
    return Trend(f"Permutation gap, {component}", ticks, dots)


def _values(history: Sequence[Report], name: str, component: str | None) -> list[tuple[float, float, Report]]:
    """The x, the check's value and the report, for each audit that measured it."""
    return [
        (round(100 * (index + 0.5) / len(history), 2), check.value, report)
        for index, report in enumerate(history)
        for check in report.checks
        if check.name == name and component in (None, check.component)
        if check.value is not None and math.isfinite(check.value)
    ]
