"""The status page. Its frame is open to all, and what it says of the models is behind the API key."""

import base64
import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_args

from fastapi import APIRouter, Response
from jinja2 import PackageLoader

from orderguard.api.page.trends import trends
from orderguard.api.problems import problem
from orderguard.api.routing import protected_router
from orderguard.audit.probes.choose import choose_probes
from orderguard.audit.render import environment, html, printable
from orderguard.audit.verdict import causes_first
from orderguard.errors import OrderguardError
from orderguard.inference.languages import offered_directions
from orderguard.inference.probing import probing_of
from orderguard.inference.tasks import task_of
from orderguard.inference.zero_shot import entailment_index
from orderguard.runtime.model import Model
from orderguard.serving.monitor import Monitor
from orderguard.serving.service import Service
from orderguard.types import TextFormat

ASSETS = {
    "/": ("frame.html", "text/html"),
    "/status.css": ("status.css", "text/css"),
    "/status.js": ("status.js", "text/javascript"),
    "/box.js": ("box.js", "text/javascript"),
    "/shared.js": ("shared.js", "text/javascript"),
}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{report_style}'; connect-src 'self'; "
    "img-src data:; base-uri 'none'; form-action 'none'"
)


def routes(service: Monitor) -> APIRouter:
    router, protected = APIRouter(include_in_schema=False), protected_router(service)
    pages = environment(PackageLoader("orderguard.api.page"))
    pages.filters |= {
        "example": example,
        "directions": offered_directions,
        "trends": trends,
        "causes_first": causes_first,
        "noise": lambda model: probing_of(model.profile).noise[model.precision],
    }
    pages.globals |= {"formats": get_args(TextFormat), "serves": isinstance(service, Service)}
    pages.tests["zero_shot"] = lambda model: entailment_index(model) is not None
    # A report has its style inline, and one that the page opens inherits the page's policy.
    report_style = hashlib.sha256(pages.get_template("report.css").render().encode()).digest()
    headers = {
        "Content-Security-Policy": POLICY.format(report_style=base64.b64encode(report_style).decode()),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    def asset(name: str, media_type: str) -> Callable[[], Response]:
        def send() -> Response:
            text = pages.get_template(name).render(root="")
            return Response(text, headers=headers, media_type=media_type)

        return send

    for path, (name, media_type) in ASSETS.items():
        router.get(path)(asset(name, media_type))

    @protected.get("/status")
    def models() -> Response:
        text = pages.get_template("models.html").render(statuses=service.statuses(), service=service)
        return Response(printable(text), headers=headers, media_type="text/html")

    def ask_for_key(status: int, *details: Any) -> Response:
        """A link cannot carry the key, so it gets the page, which asks for it and fetches the report."""
        if status != 401:
            return problem(status, *details)
        frame = pages.get_template("frame.html").render(root="../")
        return Response(frame, status, headers | {"WWW-Authenticate": "Bearer"}, "text/html")

    reports = protected_router(service, ask_for_key)

    @reports.get("/status/{name}")
    def report(name: str) -> Response:
        text = html(service.find(name).require_report())
        return Response(text, headers=headers, media_type="text/html")

    router.include_router(protected)
    router.include_router(reports)
    return router


@dataclass(frozen=True, slots=True)
class Example:
    """What the page's box starts with: two orders of a sentence that suit the model."""

    a: str = "The dog bit the man."
    b: str = "The man bit the dog."
    pair: str | None = None
    """The second text, or None if the model takes none."""


_examples: dict[str, Example] = {}
"""Each model's example, by digest, so that a swapped-out model is not kept in memory."""


def example(model: Model) -> Example:
    if model.digest not in _examples:
        _examples[model.digest] = _first_probe(model)
    return _examples[model.digest]


def _first_probe(model: Model) -> Example:
    try:
        pairs = choose_probes(model.profile, own=model.probes).pairs
    except OrderguardError:
        pairs = ()
    # Only its probes tell whether a classifier was trained on pairs. With none, it may have been.
    takes_pairs = task_of(model.profile).takes_pairs and (not pairs or any(pair.a.pair for pair in pairs))
    for pair in pairs:
        if pair.a.pair == pair.b.pair:
            return Example(pair.a.text, pair.b.text, (pair.a.pair or "") if takes_pairs else None)
    return Example(pair="" if takes_pairs else None)
