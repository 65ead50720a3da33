"""OpenAI's /v1/embeddings, which text-embeddings-inference also serves as /embeddings."""

import base64
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, field_validator

from orderguard.api.adapters.wire import Protocol
from orderguard.api.schemas import Body, Texts
from orderguard.inference.embedding import EmbedOptions, EmbedRequest
from orderguard.serving.service import Service


class ErrorDetail(BaseModel):
    message: str
    type: str
    param: None = None
    code: None = None


class OpenAIError(BaseModel):
    error: ErrorDetail

    @staticmethod
    def body(status: int, message: str) -> dict[str, Any]:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": None}}


PROTOCOL = Protocol("OpenAI", {422: 400}, OpenAIError)


class EmbeddingsBody(EmbedOptions, Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"input": "The dog bit the man."}]})

    input: Texts
    model: str | None = None
    encoding_format: Literal["float", "base64"] | None = None
    user: str | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _refuse_token_ids(cls, given: Any) -> Any:
        if isinstance(given, list) and given and isinstance(given[0], int | list):
            raise ValueError(
                "send text, since this model's token ids are not OpenAI's. "
                "In LangChain's OpenAIEmbeddings, set check_embedding_ctx_length=False"
            )
        return given


class Vector(BaseModel):
    object: Literal["embedding"] = "embedding"
    index: int
    embedding: list[float] | str


class Usage(BaseModel):
    prompt_tokens: int
    total_tokens: int


class EmbeddingsReply(BaseModel):
    object: Literal["list"] = "list"
    data: list[Vector]
    model: str
    usage: Usage


def routes(service: Service) -> APIRouter:
    router = PROTOCOL.router(service)

    @router.post("/v1/embeddings")
    @router.post("/embeddings")
    @router.post("/models/{model}/embeddings")
    @router.post("/models/{model}/v1/embeddings")
    async def embeddings(body: EmbeddingsBody, model: str | None = None) -> EmbeddingsReply:
        """Vectors have length 1. A model in the path wins, for clients that send one of OpenAI's names."""
        request = EmbedRequest.of(
            body, texts=body.input, model=model or body.model, normalize=body.normalize is not False
        )
        answers = await service.answer(request)
        encode = _base64 if body.encoding_format == "base64" else list
        return EmbeddingsReply(
            data=[
                Vector(index=index, embedding=encode(item.vector)) for index, item in enumerate(answers.items)
            ],
            model=answers.model,
            usage=Usage(prompt_tokens=answers.input_tokens, total_tokens=answers.input_tokens),
        )

    return router


def _base64(vector: list[float]) -> str:
    return base64.b64encode(np.array(vector, "<f4").tobytes()).decode()
