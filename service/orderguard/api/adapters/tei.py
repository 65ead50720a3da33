"""text-embeddings-inference's /predict, /rerank, /embed, /info and POST /."""

from collections.abc import Sequence
from importlib import metadata
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, PositiveInt

from orderguard.api.adapters.wire import (
    ErrorReply,
    LabelScore,
    Protocol,
    TruncationDirection,
    ranked,
    side_of,
)
from orderguard.api.schemas import Body, Texts, validate
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import Classification, ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.types import Request
from orderguard.runtime.model import Model
from orderguard.serving.service import Service

ERROR_TYPES = {400: "Empty", 424: "Backend", 429: "Overloaded", 503: "Unhealthy", 504: "Overloaded"}
RERANK_EXAMPLE: dict[str, Any] = {
    "query": "Who bit the man?",
    "texts": ["The man bit the dog.", "The dog bit the man."],
}
DTYPES = {"int8": "int8", "fp16": "float16", "fp32": "float32"}


class TeiError(ErrorReply):
    error_type: str

    @staticmethod
    def body(status: int, message: str) -> dict[str, Any]:
        return {"error": message, "error_type": ERROR_TYPES.get(status, "Validation")}


PROTOCOL = Protocol("text-embeddings-inference", {404: 424, 500: 424}, TeiError)


def _is_row(value: Any) -> bool:
    return isinstance(value, list) and len(value) in (1, 2) and all(isinstance(text, str) for text in value)


def _check_inputs(value: Any) -> Any:
    if isinstance(value, str) or _is_row(value) or (isinstance(value, list) and all(map(_is_row, value))):
        return value
    raise ValueError('send a text, a pair ["a", "b"], or a batch of either, as [["a"], ["b", "c"]]')


class Options(Body):
    model: str | None = Field(None, description="The served name, if several fit and the URL names none.")
    truncate: bool | None = Field(None, description="Unless this is false, a text that is too long is cut.")
    truncation_direction: TruncationDirection = "Right"


class EmbedBody(Options):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "The dog bit the man."}]})

    inputs: Texts
    normalize: bool = True
    prompt_name: str | None = None
    dimensions: PositiveInt | None = None


class Scoring(Options):
    raw_scores: bool = False


class PredictBody(Scoring):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "send 50 from Ana to me"}]})

    inputs: Annotated[
        Any, PlainValidator(_check_inputs, json_schema_input_type=str | list[str] | list[list[str]])
    ]


class RerankBody(Scoring):
    model_config = ConfigDict(json_schema_extra={"examples": [RERANK_EXAMPLE]})

    query: str
    texts: Annotated[list[str], Field(fail_fast=True)]
    return_text: bool = False
    top_n: PositiveInt | None = Field(None, description="How many of the best texts to return.")


class RootBody(Body):
    """The body of /predict, /rerank or /embed."""

    model_config = ConfigDict(
        extra="allow", json_schema_extra={"examples": [{"inputs": "The dog bit the man."}]}
    )

    model: str | None = None
    parameters: dict[str, Any] | None = Field(None, description="Hugging Face's client nests options here.")


class Rank(BaseModel):
    index: int
    text: str | None = None
    score: float


class Labels(BaseModel):
    id2label: dict[str, str]
    label2id: dict[str, int]


class Pooled(BaseModel):
    pooling: str


class Info(BaseModel):
    model_id: str
    model_sha: str
    model_dtype: str
    model_type: dict[Literal["classifier", "reranker", "embedding"], Labels | Pooled]
    max_concurrent_requests: int
    max_input_length: int
    max_batch_tokens: int
    max_batch_requests: None = None
    max_client_batch_size: int
    auto_truncate: bool = True
    tokenization_workers: int = 1
    version: str
    sha: None = None
    docker_label: None = None


RootReply = list[LabelScore] | list[list[LabelScore]] | list[Rank] | list[list[float]]


def routes(service: Service) -> APIRouter:
    router, version = PROTOCOL.router(service), metadata.version("orderguard")
    predicts: dict[str, Any] = {"response_model": list[LabelScore] | list[list[LabelScore]]}
    ranks: dict[str, Any] = {"response_model": list[Rank], "response_model_exclude_none": True}

    @router.post("/predict", **predicts)
    @router.post("/models/{model}/predict", **predicts)
    async def predict(body: PredictBody, model: str | None = None) -> Any:
        """`["a", "b"]` is one pair. A batch is a list of lists."""
        if body.inputs == []:
            return _empty("inputs")
        single = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        rows = [single] if _is_row(single) else body.inputs
        results = await _score(service, _choose(service, model or body.model, ClassifyRequest), rows, body)
        return ranked(results[0]) if _is_row(single) else [ranked(result) for result in results]

    @router.post("/rerank", **ranks)
    @router.post("/models/{model}/rerank", **ranks)
    async def rerank(body: RerankBody, model: str | None = None) -> Any:
        if not body.texts:
            return _empty("texts")
        chosen = _choose(service, model or body.model, ClassifyRequest, reranker=True)
        if not _is_reranker(chosen):
            return PROTOCOL.refuse(424, f"{chosen.name} is not a re-ranker: it has more than one label")
        results = await _score(service, chosen, [(body.query, text) for text in body.texts], body)
        found = [
            Rank(index=index, text=text if body.return_text else None, score=result.score)
            for index, (text, result) in enumerate(zip(body.texts, results, strict=True))
        ]
        return sorted(found, key=lambda rank: -rank.score)[: body.top_n]

    @router.post("/embed", response_model=list[list[float]])
    @router.post("/models/{model}/embed", response_model=list[list[float]])
    async def embed(body: EmbedBody, model: str | None = None) -> Any:
        if not body.inputs:
            return _empty("inputs")
        request = EmbedRequest(
            texts=body.inputs,
            model=_choose(service, model or body.model, EmbedRequest).name,
            truncate=body.truncate is not False,
            truncation_side=side_of(body),
            prompt_name=body.prompt_name,
            normalize=body.normalize,
            dimensions=body.dimensions,
        )
        return [item.vector for item in (await service.answer(request)).items]

    @router.post("/", response_model=RootReply, response_model_exclude_none=True)
    async def root(body: RootBody) -> Any:
        """A body with a `query` goes to /rerank. Any other goes to /predict or /embed, as the model needs."""
        fields = (body.model_extra or {}) | (body.parameters or {}) | {"model": body.model}
        if "query" in fields:
            return await rerank(validate(RerankBody, fields))
        if _embeds(service, body.model):
            return await embed(validate(EmbedBody, fields))
        return await predict(validate(PredictBody, fields))

    @router.get("/info")
    @router.get("/models/{model}/info")
    async def info(model: str | None = None) -> Info:
        tasks = {each.profile.task for each in service.opened if model in (None, each.name)}
        embeds = "embedding" in tasks and "classification" not in tasks
        chosen = _choose(service, model, EmbedRequest if embeds else ClassifyRequest)
        limits, profile = service.find(chosen.name).settings, chosen.profile
        labels = Labels(
            id2label={str(index): label for index, label in enumerate(profile.labels)},
            label2id={label: index for index, label in enumerate(profile.labels)},
        )
        return Info(
            model_id=chosen.name,
            model_sha=chosen.digest,
            model_dtype=DTYPES[chosen.precision],
            model_type={"embedding": Pooled(pooling="+".join(profile.pooling.modes))}
            if profile.pooling
            else {"reranker" if _is_reranker(chosen) else "classifier": labels},
            max_concurrent_requests=limits.max_queue,
            max_input_length=profile.max_length,
            max_batch_tokens=limits.max_texts * profile.max_length,
            max_client_batch_size=limits.max_texts,
            version=version,
        )

    return router


def _empty(field: str) -> Response:
    return PROTOCOL.refuse(400, f"`{field}` cannot be empty")


def _is_reranker(model: Model) -> bool:
    return len(model.profile.labels) == 1


def _embeds(service: Service, name: str | None) -> bool:
    """Whether `inputs` at the root are for an embedding model. A re-ranker's would have a `query`."""
    if name is None:
        service.require_all_opened()
    models = service.opened if name is None else [service.find(name).require_loaded().model]
    tasks = {model.profile.task for model in models if not _is_reranker(model)}
    if {"classification", "embedding"} <= tasks:
        raise InvalidInputError("classifiers and embedding models are served: use /predict or /embed")
    return "embedding" in tasks


def _choose(service: Service, name: str | None, kind: type[Request[Any]], *, reranker: bool = False) -> Model:
    """The model for a route. These clients name none, so a classifier and a re-ranker each get their own."""
    if name is None:
        service.require_all_opened()
        able = [model for model in service.opened if model.profile.task == kind.task]
        names = [model.name for model in able if _is_reranker(model) == reranker] or [m.name for m in able]
        if len(names) > 1:
            raise InvalidInputError(f"end the server's URL with /models/NAME, one of: {', '.join(names)}")
        name = names[0] if names else None
    return service.choose(kind(texts=[], model=name)).require_loaded().model


async def _score(
    service: Service, model: Model, rows: Sequence[Sequence[str]], options: Scoring
) -> list[Classification]:
    request = ClassifyRequest(
        texts=[row[0] for row in rows],
        pairs=[row[1] if len(row) == 2 else None for row in rows],
        model=model.name,
        truncate=options.truncate is not False,
        truncation_side=side_of(options),
        head="identity" if options.raw_scores else "sigmoid" if _is_reranker(model) else None,
    )
    return (await service.answer(request)).items
