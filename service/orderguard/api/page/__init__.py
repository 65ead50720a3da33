"""The status page. Its frame is open to all, and what it says of the models is behind the API key."""

from fastapi import APIRouter, Response
from jinja2 import PackageLoader

from orderguard.api.gate import gated_router
from orderguard.api.page.examples import example
from orderguard.api.page.history import trends
from orderguard.audit.render import wording
from orderguard.audit.render.page import environment
from orderguard.serving.service import Service

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def routes(service: Service) -> APIRouter:
    router, gated = APIRouter(include_in_schema=False), gated_router(service)
    pages = environment(PackageLoader("orderguard.api.page"))
    pages.filters |= {"example": example, "trends": trends}

    def render(name: str, media_type: str, **values: object) -> Response:
        text = wording.printable(pages.get_template(name).render(**values))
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
