"""Cohere's /v1/rerank and /v2/rerank, whose form Jina and others share."""

from typing import Annotated, Any, Literal, Self
from uuid import uuid4

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator
from pydantic_core import PydanticSerializationError, to_json

from orderguard.api.adapters.choosing import choose_reranker
from orderguard.api.adapters.wire import Protocol
from orderguard.api.schemas import Body
from orderguard.inference.classification import ClassifyRequest, ScoreOptions
from orderguard.serving.service import Service

EXAMPLE: dict[str, Any] = {
    "query": "Who bit the man?",
    "documents": ["The man bit the dog.", "The dog bit the man."],
}


class CohereError(BaseModel):
    message: str
    detail: str = Field(description="The same message, where Jina's clients look for it.")

    @staticmethod
    def body(status: int, message: str) -> dict[str, Any]:
        return {"message": message, "detail": message}


PROTOCOL = Protocol("Cohere and Jina", {422: 400}, CohereError)


class Document(Body):
    """Only `text` is ranked. Its other fields come back with it."""

    model_config = ConfigDict(extra="allow")

    text: str

    @model_validator(mode="after")
    def _check_other_fields(self) -> Self:
        try:
            to_json(self.model_extra)
        except PydanticSerializationError:
            raise ValueError("a field has a lone surrogate, or is nested too deeply") from None
        return self


class DocumentsBody(ScoreOptions, Body):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    query: str
    documents: Annotated[list[str | Document], Field(fail_fast=True)]
    model: str | None = None
    top_n: PositiveInt | None = Field(None, description="How many of the best documents to return.")
    return_documents: bool | None = None
    max_tokens_per_doc: PositiveInt | None = Field(None, description="How much of each document to read.")
    truncation: bool | None = Field(None, description="Jina's name for `truncate`.")
    rank_fields: list[Literal["text"]] | None = None
    max_chunks_per_doc: None = None


class Result(BaseModel):
    index: int
    relevance_score: float
    document: dict[str, Any] | None = None


class RerankUsage(BaseModel):
    total_tokens: int


class RerankReply(BaseModel):
    id: str
    model: str
    results: list[Result]
    usage: RerankUsage


def routes(service: Service) -> APIRouter:
    router = PROTOCOL.router(service)

    @router.post("/v1/rerank", response_model_exclude_none=True)
    @router.post("/v2/rerank", response_model_exclude_none=True)
    @router.post("/models/{model}/v1/rerank", response_model_exclude_none=True)
    @router.post("/models/{model}/v2/rerank", response_model_exclude_none=True)
    async def rerank_documents(body: DocumentsBody, model: str | None = None) -> RerankReply:
        """A long document gets the score of its best window, unless `truncate` is set."""
        return await rerank(service, body, model)

    return router


async def rerank(service: Service, body: DocumentsBody, name: str | None) -> RerankReply:
    """A model in the path wins, for clients that always send one of Cohere's names."""
    documents = [{"text": each} if isinstance(each, str) else dict(each) for each in body.documents]
    truncate = body.truncate or bool(body.truncation)
    request = ClassifyRequest.of(
        body,
        texts=[body.query] * len(documents),
        pairs=[document["text"] for document in documents],
        model=choose_reranker(service, name or body.model).name,
        head="sigmoid",
        truncate=truncate,
        windows=body.windows or (None if truncate else "max"),
        max_pair_tokens=body.max_tokens_per_doc,
    )
    answers = await service.answer(request)
    results = [
        Result(index=index, relevance_score=item.score, document=document if body.return_documents else None)
        for index, (document, item) in enumerate(zip(documents, answers.items, strict=True))
    ]
    return RerankReply(
        id=str(uuid4()),
        model=answers.model,
        results=sorted(results, key=lambda result: -result.relevance_score)[: body.top_n],
        usage=RerankUsage(total_tokens=answers.input_tokens),
    )
