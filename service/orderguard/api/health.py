"""Health and metrics. These need no key, and are not counted as requests."""

from typing import Any

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, disable_created_metrics, generate_latest

from orderguard.api.access import is_authorized
from orderguard.api.schemas import HealthReply, ModelHealth, ProbeReply
from orderguard.serving.metrics import PublicMetrics
from orderguard.serving.monitor import Monitor
from orderguard.serving.status import ModelStatus


def routes(service: Monitor) -> APIRouter:
    disable_created_metrics()  # type: ignore[no-untyped-call]
    router = APIRouter(tags=["health"])
    unavailable: dict[int | str, dict[str, Any]] = {503: {"model": ProbeReply}}

    @router.get("/health", responses={503: {"model": HealthReply}})
    async def health(request: Request, response: Response) -> HealthReply:
        """200 when every model answers. The diagnoses and figures need the key, where there is one."""
        statuses = service.statuses()
        ready = [status.ready for status in statuses]
        response.status_code = 200 if all(ready) else 503
        overall = "ok" if all(ready) else "degraded" if any(ready) else "unavailable"
        describe = _health if is_authorized(request.headers, service.settings) else _states
        return HealthReply(status=overall, models=[describe(status) for status in statuses])

    @router.get("/health/live", responses=unavailable)
    async def live(response: Response) -> ProbeReply:
        """200 while the process can do work. Never depends on a verdict."""
        return _probe(service.live, response)

    @router.get("/health/ready", responses=unavailable)
    async def ready(response: Response) -> ProbeReply:
        """200 once every model has been admitted, until draining starts or none can answer."""
        return _probe(service.ready, response)

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def metrics(request: Request) -> Response:
        """Predicted labels and the scores of the probes' slices need the key, where there is one."""
        registry = service.metrics.registry
        shown = registry if is_authorized(request.headers, service.settings) else PublicMetrics(registry)
        return Response(generate_latest(shown), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router


def _probe(healthy: bool, response: Response) -> ProbeReply:
    response.status_code = 200 if healthy else 503
    return ProbeReply(status="ok" if healthy else "unavailable")


def _states(status: ModelStatus) -> ModelHealth:
    """What anyone may know. A diagnosis can quote a probe or a path."""
    verdict = status.report.verdict if status.report else None
    return ModelHealth(
        name=status.name, state=status.state, stale=status.stale, verdict=verdict, checks=status.checks
    )


def _health(status: ModelStatus) -> ModelHealth:
    health = _states(status).model_copy(update={"unfinished": status.unfinished, "change": status.change})
    if not (report := status.report):
        return health
    return health.model_copy(
        update={
            "diagnosis": report.diagnosis,
            "audited_at": report.finished_at,
            "seed": report.seed,
            "permutation_gap": status.permutation_gaps,
            "pair_accuracy": status.pair_accuracies,
        }
    )
