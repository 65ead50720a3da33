"""The /v1 routes that run a model."""

from fastapi import APIRouter, Request

from orderguard.api.problems import documented
from orderguard.api.routing import protected_router
from orderguard.api.schemas import (
    ClassifyBody,
    ClassifyReply,
    EmbedBody,
    EmbedReply,
    ReloadBody,
    TagBody,
    TagReply,
    TranslateBody,
    TranslateReply,
)
from orderguard.audit.report import Report
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.tagging import TagRequest
from orderguard.inference.translation import TranslateRequest
from orderguard.serving.recent import ReloadReport
from orderguard.serving.service import Service
from orderguard.serving.swaps import SwapOptions


def routes(service: Service) -> APIRouter:
    router = protected_router(service, tags=["orderguard"], responses=documented(401, 413))
    answering = documented(404, 422, 429, 503, 504)

    @router.post("/v1/translate", responses=answering)
    async def translate(body: TranslateBody) -> TranslateReply:
        answers = await service.answer(TranslateRequest.of(body, texts=body.text))
        return TranslateReply(model=answers.model, digest=answers.digest, translations=answers.items)

    @router.post("/v1/classify", responses=answering)
    async def classify(body: ClassifyBody) -> ClassifyReply:
        answers = await service.answer(ClassifyRequest.of(body, texts=body.text, pairs=body.text_pair))
        return ClassifyReply(model=answers.model, digest=answers.digest, results=answers.items)

    @router.post("/v1/embed", responses=answering)
    async def embed(body: EmbedBody) -> EmbedReply:
        answers = await service.answer(EmbedRequest.of(body, texts=body.text))
        return EmbedReply(model=answers.model, digest=answers.digest, embeddings=answers.items)

    @router.post("/v1/tag", responses=answering)
    async def tag(body: TagBody) -> TagReply:
        """Offsets count the Unicode code points of the text as it was sent."""
        answers = await service.answer(TagRequest.of(body, texts=body.text))
        return TagReply(model=answers.model, digest=answers.digest, results=answers.items)

    @router.post(
        "/v1/models/{name}/reload", responses=documented(404, 409, 422, 503), response_model=ReloadReport
    )
    async def reload(name: str, request: Request, body: ReloadBody | None = None) -> Report:
        """Loads the model's source again, and switches to it if it passes an audit."""
        if request.query_params:  # Ignoring `?dry_run=true` would swap.
            raise InvalidInputError("send a reload's options as JSON, not in the query string")
        return await service.reload(name, SwapOptions(**(body or ReloadBody()).model_dump()))

    return router
