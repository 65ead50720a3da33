"""Health and metrics. These need no key, and are not counted as requests."""

from typing import Any

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics, generate_latest

from orderguard.api.schemas import HealthReply, ModelHealth, ProbeReply
from orderguard.serving.service import Service
from orderguard.serving.status import ModelStatus


def routes(service: Service) -> APIRouter:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    router = APIRouter(tags=["health"])
    unavailable: dict[int | str, dict[str, Any]] = {503: {"model": ProbeReply}}

    @router.get("/health", responses={503: {"model": HealthReply}})
    async def health(response: Response) -> HealthReply:
        """200 when every model answers, with each audit's figures."""
        statuses = service.statuses()
        ready = [status.ready for status in statuses]
        response.status_code = 200 if all(ready) else 503
        overall = "ok" if all(ready) else "degraded" if any(ready) else "unavailable"
        return HealthReply(status=overall, models=[_health(status) for status in statuses])

    @router.get("/health/live", responses=unavailable)
    async def live(response: Response) -> ProbeReply:
        """200 while the process can do work. Never depends on a verdict."""
        return _probe(service.live, response)

    @router.get("/health/ready", responses=unavailable)
    async def ready(response: Response) -> ProbeReply:
        """200 once every model has been admitted, until draining starts or none can answer."""
        return _probe(service.ready, response)

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def metrics() -> Response:
        return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


def _probe(healthy: bool, response: Response) -> ProbeReply:
    response.status_code = 200 if healthy else 503
    return ProbeReply(status="ok" if healthy else "unavailable")


def _health(status: ModelStatus) -> ModelHealth:
    report = status.report
    return ModelHealth(
        name=status.name,
        state=status.state,
        stale=status.stale,
        verdict=report.verdict if report else None,
        diagnosis=report.diagnosis if report else None,
        audited_at=report.finished_at if report else None,
        seed=report.seed if report else None,
        checks=status.checks,
        permutation_gap=status.permutation_gaps,
        pair_accuracy=status.pair_accuracies,
    )
