"""The /v1 routes that list the models and give their audits."""

import time

from fastapi import APIRouter

from orderguard.api.problems import documented
from orderguard.api.routing import protected_router
from orderguard.api.schemas import AuditBody, ModelsReply, ModelSummary, OpenAIModel
from orderguard.audit.report import Report
from orderguard.inference.languages import language_pairs
from orderguard.serving.monitor import Monitor
from orderguard.serving.status import ModelStatus


def routes(service: Monitor) -> APIRouter:
    router = protected_router(service, tags=["orderguard"], responses=documented(401, 413))
    auditing = documented(404, 422, 503)
    started = int(time.time())

    @router.get("/v1/models")
    async def list_models() -> ModelsReply:
        models = list(map(_summary, service.statuses()))
        return ModelsReply(
            models=models, data=[OpenAIModel(id=each.name, created=started) for each in models]
        )

    @router.get("/v1/models/{name}/audit", responses=auditing)
    async def latest_audit(name: str) -> Report:
        return service.find(name).require_report()

    @router.post("/v1/models/{name}/audit", responses=auditing)
    async def audit_now(name: str, body: AuditBody | None = None) -> Report:
        """Runs every check with a fresh seed, and waits for the report."""
        return await service.audit(name)

    return router


def _summary(status: ModelStatus) -> ModelSummary:
    verdict = status.report.verdict if status.report else None
    summary = ModelSummary(name=status.name, state=status.state, ready=status.ready, verdict=verdict)
    if not (model := status.model):
        return summary
    facts = {name: getattr(model, name) for name in ("digest", "kind", "provider", "precision")}
    facts |= {
        name: getattr(model.profile, name)
        for name in ("task", "max_length", "labels", "directions", "pooling")
    }
    return summary.model_copy(update=facts | {"languages": tuple(language_pairs([model.profile]))})
