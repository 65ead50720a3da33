"""text-embeddings-inference's /predict, /rerank, /embed, /similarity, /info, /ping and POST /."""

from collections.abc import Callable, Sequence
from importlib import metadata
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field, PlainValidator, PositiveInt, WrapValidator

from orderguard.api.adapters import cohere
from orderguard.api.adapters.choosing import choose_model, choose_reranker, is_reranker
from orderguard.api.adapters.wire import ErrorReply, LabelScore, Protocol, Truncating, ranked
from orderguard.api.schemas import Body, Texts, validate
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import Classification, ClassifyOptions, ClassifyRequest, ScoreOptions
from orderguard.inference.embedding import EmbedOptions, EmbedRequest
from orderguard.runtime.model import Model
from orderguard.serving.service import Service
from orderguard.types import Head

ERROR_TYPES = {400: "Empty", 424: "Backend", 429: "Overloaded", 503: "Unhealthy", 504: "Overloaded"}
RERANK_EXAMPLE: dict[str, Any] = {"query": cohere.EXAMPLE["query"], "texts": cohere.EXAMPLE["documents"]}
SENTENCES: dict[str, Any] = {"source_sentence": "The man was bitten.", "sentences": RERANK_EXAMPLE["texts"]}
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


class Options(Truncating):
    model: str | None = Field(None, description="The served name, if several fit and the URL names none.")
    truncate: bool | None = Field(None, description="Unless this is false, a text that is too long is cut.")  # type: ignore[assignment]

    @property
    def truncation(self) -> dict[str, Any]:
        return {"truncate": self.truncate is not False, "truncation_side": self.side}


class EmbedParameters(Options, EmbedOptions):
    normalize: bool = Field(True, description="Whether vectors get length 1.")


class EmbedBody(EmbedParameters):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "The dog bit the man."}]})

    inputs: Texts


class Sentences(Body):
    source_sentence: str
    sentences: Annotated[list[str], Field(fail_fast=True)]


class SimilarityBody(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": SENTENCES}]})

    inputs: Sentences
    parameters: EmbedParameters | None = None
    model: str | None = None


class Scoring(Options):
    raw_scores: bool = False


class PredictBody(Scoring, ClassifyOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "send 50 from Ana to me"}]})

    inputs: Annotated[
        Any, PlainValidator(_check_inputs, json_schema_input_type=str | list[str] | list[list[str]])
    ]


class RerankBody(Scoring, ScoreOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [RERANK_EXAMPLE]})

    query: str
    texts: Annotated[list[str], Field(fail_fast=True)]
    return_text: bool = False
    top_n: PositiveInt | None = Field(None, description="How many of the best texts to return.")


def _either_form(body: Any, as_texts: Callable[[Any], RerankBody]) -> RerankBody | cohere.DocumentsBody:
    has_documents = isinstance(body, dict) and "documents" in body
    return cohere.DocumentsBody.model_validate(body) if has_documents else as_texts(body)


class RootBody(Body):
    """The body of /predict, /rerank, /embed or /similarity."""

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


RootReply = list[LabelScore] | list[list[LabelScore]] | list[Rank] | list[list[float]] | list[float]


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
        if body.raw_scores and body.labels:
            raise InvalidInputError("your own `labels` take `multi_label`, not `raw_scores`")
        single = [body.inputs] if isinstance(body.inputs, str) else body.inputs
        rows = [single] if _is_row(single) else body.inputs
        chosen = choose_model(service, model or body.model, ClassifyRequest, "/predict")
        results = await _score(service, chosen, rows, body)
        return ranked(results[0]) if _is_row(single) else [ranked(result) for result in results]

    @router.post("/rerank", **ranks)
    @router.post("/models/{model}/rerank", **ranks)
    async def rerank(
        body: Annotated[RerankBody, WrapValidator(_either_form)], model: str | None = None
    ) -> Any:
        """A body with `documents` is answered as /v1/rerank answers it."""
        if isinstance(body, cohere.DocumentsBody):
            return await cohere.rerank(service, body, model)
        if not body.texts:
            return _empty("texts")
        chosen = choose_reranker(service, model or body.model)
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
        chosen = choose_model(service, model or body.model, EmbedRequest, "/embed")
        return await _vectors(service, chosen, body.inputs, body)

    @router.post("/similarity", response_model=list[float])
    @router.post("/models/{model}/similarity", response_model=list[float])
    async def similarity(body: SimilarityBody, model: str | None = None) -> Any:
        """The cosine between the source sentence and each other one."""
        if not body.inputs.sentences:
            return _empty("inputs.sentences")
        options = (body.parameters or EmbedParameters()).model_copy(update={"normalize": True})
        chosen = choose_model(service, model or body.model or options.model, EmbedRequest, "/similarity")
        texts = [body.inputs.source_sentence, *body.inputs.sentences]
        vectors = np.array(await _vectors(service, chosen, texts, options))
        return (vectors[1:] @ vectors[0]).tolist()

    @router.post("/", response_model=RootReply, response_model_exclude_none=True)
    async def root(body: RootBody) -> Any:
        """Goes to /rerank or /similarity if the body is theirs, else to the route that suits the model."""
        fields = (body.model_extra or {}) | (body.parameters or {}) | {"model": body.model}
        if "query" in fields:
            return await rerank(validate(RerankBody, fields))
        if isinstance(fields.get("inputs"), dict):
            return await similarity(validate(SimilarityBody, body.model_dump()))
        if _embeds(service, body.model):
            return await embed(validate(EmbedBody, fields))
        return await predict(validate(PredictBody, fields))

    @router.get("/info")
    @router.get("/models/{model}/info")
    async def info(model: str | None = None) -> Info:
        tasks = {each.profile.task for each in service.opened if model in (None, each.name)}
        embeds = "embedding" in tasks and "classification" not in tasks
        chosen = choose_model(service, model, EmbedRequest if embeds else ClassifyRequest, "/info")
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
            else {"reranker" if is_reranker(chosen) else "classifier": labels},
            max_concurrent_requests=limits.max_queue,
            max_input_length=profile.max_length,
            max_batch_tokens=limits.max_texts * profile.max_length,
            max_client_batch_size=limits.max_texts,
            version=version,
        )

    keyless = APIRouter()
    keyless.include_router(router)

    @keyless.get("/ping", tags=[PROTOCOL.name], response_class=Response, responses={503: {"model": TeiError}})
    async def ping() -> Response:
        """As /health/ready, which needs no key either."""
        return Response() if service.ready else PROTOCOL.refuse(503, "the server is not ready")

    return keyless


def _empty(field: str) -> Response:
    return PROTOCOL.refuse(400, f"`{field}` cannot be empty")


def _embeds(service: Service, name: str | None) -> bool:
    """Whether `inputs` at the root are for an embedding model. A re-ranker's would have a `query`."""
    if name is None:
        service.require_all_opened()
    models = service.opened if name is None else [service.find(name).require_loaded().model]
    tasks = {model.profile.task for model in models if not is_reranker(model)}
    if {"classification", "embedding"} <= tasks:
        raise InvalidInputError("classifiers and embedding models are served: use /predict or /embed")
    return "embedding" in tasks


async def _vectors(
    service: Service, model: Model, texts: list[str], options: EmbedParameters
) -> list[list[float]]:
    request = EmbedRequest.of(options, texts=texts, model=model.name, **options.truncation)
    return [item.vector for item in (await service.answer(request)).items]


async def _score(
    service: Service, model: Model, rows: Sequence[Sequence[str]], options: Scoring
) -> list[Classification]:
    head: Head | None = "sigmoid" if is_reranker(model) else model.profile.transformers_head
    request = ClassifyRequest.of(
        options,
        texts=[row[0] for row in rows],
        pairs=[row[1] if len(row) == 2 else None for row in rows],
        model=model.name,
        head="identity" if options.raw_scores else head,
        **options.truncation,
    )
    return (await service.answer(request)).items
