"""Hugging Face Inference: each task's pipeline at /models/{name}."""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from orderguard.api.adapters.wire import LabelScore, Protocol, TruncationDirection, ranked, side_of
from orderguard.api.schemas import Body, EmbedOptions, validate
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import ClassifyRequest
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.tagging import TaggedText, TagRequest
from orderguard.inference.tasks import task_of
from orderguard.inference.translation import TranslateRequest, Translation
from orderguard.inference.zero_shot import split_labels
from orderguard.runtime.model import Model
from orderguard.serving.executor import compute
from orderguard.serving.service import Service
from orderguard.types import Combination, FinishReason, Side, TaskName

PROTOCOL = Protocol("Hugging Face Inference", {422: 400})


class Input(Body):
    text: str
    text_pair: str | None = None


def _as_inputs(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [{"text": item} if isinstance(item, str) else item for item in items]


class Options(Body):
    wait_for_model: bool = False
    use_cache: bool = Field(True, description="Nothing is cached, and a text always gets the same answer.")


class InferenceBody(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"inputs": "The dog bit the man."}]})

    inputs: Annotated[
        list[Input],
        Field(fail_fast=True),
        BeforeValidator(_as_inputs, json_schema_input_type=str | Input | list[str | Input]),
    ]
    parameters: dict[str, Any] | None = None
    options: Options = Options()

    @model_validator(mode="before")
    @classmethod
    def _nest_parameters(cls, body: Any) -> Any:
        """Moves feature extraction's parameters, which come beside `inputs`, to where other tasks' are."""
        if not isinstance(body, dict) or "parameters" in body:
            return body
        parameters = {name: body[name] for name in EmbedParameters.model_fields if name in body}
        return {name: body[name] for name in body.keys() - parameters.keys()} | {"parameters": parameters}


class ClassifyParameters(Body):
    top_k: PositiveInt | None = None
    function_to_apply: Literal["sigmoid", "softmax", "none"] | None = None
    truncation: bool = False
    truncation_side: Side | None = None
    windows: Combination | None = None
    candidate_labels: Annotated[list[str], Field(fail_fast=True)] | str | None = None
    hypothesis_template: str | None = None
    multi_label: bool | None = None


class Generate(Body):
    num_beams: PositiveInt | None = None
    max_new_tokens: PositiveInt | None = None
    max_length: Annotated[int, Field(ge=2)] | None = None
    do_sample: Literal[False] = False


class TranslateParameters(Generate):
    """The client nests generation's options, and older callers do not."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    truncation: Literal["do_not_truncate", False] | None = None
    clean_up_tokenization_spaces: Literal[False] | None = None
    generate_parameters: Generate = Generate()


class EmbedParameters(EmbedOptions):
    truncation_direction: TruncationDirection = "Right"
    encoding_format: Literal["float"] = "float"


class TagParameters(Body):
    aggregation_strategy: Literal["first", "simple"] = "first"
    ignore_labels: list[Literal["O"]] = Field(["O"], min_length=1)


class EntityGroup(BaseModel):
    entity_group: str
    score: float
    word: str
    start: int
    end: int


class Translated(BaseModel):
    translation_text: str
    finish_reason: FinishReason | None = Field(None, description="Present only when the output was cut.")


Reply = (
    list[list[LabelScore]]
    | list[LabelScore]
    | list[Translated]
    | list[float]
    | list[list[float]]
    | list[EntityGroup]
    | list[list[EntityGroup]]
)


def routes(service: Service) -> APIRouter:
    router = PROTOCOL.router(service)

    @router.post("/models/{name}", response_model=Reply, response_model_exclude_none=True)
    async def infer(name: str, body: InferenceBody, request: Request) -> Any:
        served = service.find(name)
        if body.options.wait_for_model and not served.started.done():
            await asyncio.shield(asyncio.wrap_future(served.started))
        model = served.require_loaded().model
        if not task_of(model.profile).takes_pairs and any(item.text_pair is not None for item in body.inputs):
            raise InvalidInputError(
                f"{model.name} is a {model.profile.task} model, so it takes no `text_pair`"
            )
        pipeline = PIPELINES[model.profile.task]
        if (body.parameters or {}).get("candidate_labels") is not None:
            pipeline = pipeline._replace(unwraps_single=True)  # As the zero-shot pipeline does.
        answers = await service.answer(pipeline.request(body, model))
        replies = await compute(lambda: [pipeline.reply(item) for item in answers.items])
        is_single = pipeline.unwraps_single and not isinstance((await request.json())["inputs"], list)
        return replies[0] if is_single else replies

    return router


def _classification(body: InferenceBody, model: Model) -> ClassifyRequest:
    given = validate(ClassifyParameters, body.parameters or {}, "parameters")
    labels = given.candidate_labels
    if labels is not None and given.function_to_apply:
        raise InvalidInputError("`candidate_labels` takes `multi_label`, not `function_to_apply`")
    return ClassifyRequest(
        texts=[item.text for item in body.inputs],
        pairs=[item.text_pair for item in body.inputs],
        model=model.name,
        top_k=given.top_k,
        truncate=given.truncation,
        truncation_side=given.truncation_side,
        windows=given.windows,
        labels=split_labels(labels) if isinstance(labels, str) else labels,
        hypothesis=given.hypothesis_template,
        multi_label=bool(given.multi_label),
        head="identity" if given.function_to_apply == "none" else given.function_to_apply,
    )


def _translation(body: InferenceBody, model: Model) -> TranslateRequest:
    given = validate(TranslateParameters, body.parameters or {}, "parameters")
    given = given.model_copy(update=given.generate_parameters.model_dump(exclude_none=True))
    # `max_length` counts the decoder's start token.
    most = given.max_new_tokens or (given.max_length and given.max_length - 1)
    return TranslateRequest(
        texts=[item.text for item in body.inputs],
        model=model.name,
        source=given.src_lang,
        target=given.tgt_lang,
        beam_size=given.num_beams,
        max_tokens=most and min(most, model.generation.max_tokens),
    )


def _embedding(body: InferenceBody, model: Model) -> EmbedRequest:
    given = validate(EmbedParameters, body.parameters or {}, "parameters")
    return EmbedRequest(
        texts=[item.text for item in body.inputs],
        model=model.name,
        truncation_side=side_of(given),
        **given.model_dump(include=set(EmbedOptions.model_fields)),
    )


def _tagging(body: InferenceBody, model: Model) -> TagRequest:
    given = validate(TagParameters, body.parameters or {}, "parameters")
    return TagRequest(
        texts=[item.text for item in body.inputs], model=model.name, aggregation=given.aggregation_strategy
    )


def _entity_groups(item: TaggedText) -> list[EntityGroup]:
    return [
        EntityGroup(entity_group=each.label, score=each.score, word=each.text, start=each.start, end=each.end)
        for each in item.entities
    ]


def _translated(item: Translation) -> Translated:
    return Translated(
        translation_text=item.text, finish_reason="length" if item.finish_reason == "length" else None
    )


class Pipeline(NamedTuple):
    request: Callable[[InferenceBody, Model], Any]
    reply: Callable[[Any], Any]
    """One text's part of the reply."""
    unwraps_single: bool = False
    """Whether a text that was not sent in a list gets its part alone."""


PIPELINES: dict[TaskName, Pipeline] = {
    "classification": Pipeline(_classification, ranked),
    "translation": Pipeline(_translation, _translated),
    "embedding": Pipeline(_embedding, lambda item: item.vector, unwraps_single=True),
    "tagging": Pipeline(_tagging, _entity_groups, unwraps_single=True),
}
