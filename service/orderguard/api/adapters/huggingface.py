"""Hugging Face Inference: each task's pipeline at /models/{name}.

A pipeline's parameters are its task's options, and Hugging Face's own names for some of them.
"""

import asyncio
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

from fastapi import APIRouter, Request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from orderguard.api.adapters.wire import LabelScore, Protocol, Truncating, ranked
from orderguard.api.schemas import Body, validate
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import ClassifyOptions, ClassifyRequest
from orderguard.inference.embedding import EmbedOptions, EmbedRequest
from orderguard.inference.flat import split_list
from orderguard.inference.tagging import TaggedText, TagOptions, TagRequest
from orderguard.inference.tasks import task_of
from orderguard.inference.translation import TranslateOptions, TranslateRequest, Translation
from orderguard.runtime.model import Model
from orderguard.serving.executor import compute
from orderguard.serving.service import Service
from orderguard.types import FinishReason, TaskName

PROTOCOL = Protocol("Hugging Face Inference", {422: 400})


class Input(Body):
    text: str
    text_pair: str | None = None


def _as_inputs(value: Any) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [{"text": item} if isinstance(item, str) else item for item in items]


class HubOptions(Body):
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
    options: HubOptions = HubOptions()

    @model_validator(mode="before")
    @classmethod
    def _nest_parameters(cls, body: Any) -> Any:
        """Moves feature extraction's parameters, which come beside `inputs`, to where other tasks' are."""
        if not isinstance(body, dict) or "parameters" in body:
            return body
        parameters = {name: body[name] for name in EmbedParameters.model_fields if name in body}
        return {name: body[name] for name in body.keys() - parameters.keys()} | {"parameters": parameters}


class ClassifyParameters(ClassifyOptions, Body):
    function_to_apply: Literal["sigmoid", "softmax", "none"] | None = None
    truncation: bool = False
    candidate_labels: Annotated[list[str], Field(fail_fast=True)] | str | None = None
    hypothesis_template: str | None = None


class Generate(Body):
    num_beams: PositiveInt | None = None
    max_new_tokens: PositiveInt | None = None
    max_length: Annotated[int, Field(ge=2)] | None = None
    do_sample: Literal[False] = False


class TranslateParameters(TranslateOptions, Generate):
    """The client nests generation's options, and older callers do not."""

    src_lang: str | None = None
    tgt_lang: str | None = None
    truncation: Literal["do_not_truncate", False] | None = None
    clean_up_tokenization_spaces: Literal[False] | None = None
    generate_parameters: Generate = Generate()


class EmbedParameters(EmbedOptions, Truncating):
    encoding_format: Literal["float"] = "float"


class TagParameters(TagOptions, Body):
    aggregation_strategy: Literal["first", "simple"] | None = None
    ignore_labels: list[Literal["O"]] = Field(["O"], min_length=1)


class EntityGroup(BaseModel):
    entity_group: str
    score: float
    word: str
    start: int
    end: int


class Translated(BaseModel):
    translation_text: str
    finish_reason: FinishReason | None = Field(None, description="Present only when it is not `stop`.")
    alternatives: list[str] | None = None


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
        inputs: dict[str, Any] = {"model": name, "texts": [item.text for item in body.inputs]}
        if task_of(model.profile).takes_pairs:
            inputs["pairs"] = [item.text_pair for item in body.inputs]
        elif any(item.text_pair is not None for item in body.inputs):
            raise InvalidInputError(f"{name} is a {model.profile.task} model, so it takes no `text_pair`")
        pipeline = PIPELINES[model.profile.task]
        given = {name: value for name, value in (body.parameters or {}).items() if value is not None}
        asked = pipeline.request(validate(pipeline.parameters, given, "parameters"), model, **inputs)
        answers = await service.answer(asked)
        replies = await compute(lambda: [pipeline.reply(item) for item in answers.items])
        is_zero_shot = "candidate_labels" in given or "labels" in given
        unwraps = pipeline.unwraps_single or is_zero_shot
        is_single = unwraps and not isinstance((await request.json())["inputs"], list)
        return replies[0] if is_single else replies

    return router


def _classification(given: ClassifyParameters, model: Model, /, **inputs: Any) -> ClassifyRequest:
    labels = given.labels or given.candidate_labels
    if labels is not None and given.function_to_apply:
        raise InvalidInputError("`candidate_labels` takes `multi_label`, not `function_to_apply`")
    function = given.function_to_apply or model.profile.transformers_head
    return ClassifyRequest.of(
        given,
        **inputs,
        truncate=given.truncation or given.truncate,
        labels=split_list(labels) if isinstance(labels, str) else labels,
        hypothesis=given.hypothesis_template if given.hypothesis is None else given.hypothesis,
        head="identity" if function == "none" else function,
    )


def _translation(given: TranslateParameters, model: Model, /, **inputs: Any) -> TranslateRequest:
    given = given.model_copy(update=given.generate_parameters.model_dump(exclude_none=True))
    # `max_length` counts the decoder's start token.
    most = given.max_new_tokens or (given.max_length and given.max_length - 1)
    return TranslateRequest.of(
        given,
        **inputs,
        source=given.source or given.src_lang,
        target=given.target or given.tgt_lang,
        beam_size=given.beam_size or given.num_beams,
        max_tokens=given.max_tokens or (most and min(most, model.generation.max_tokens)),
    )


def _embedding(given: EmbedParameters, _: Model, /, **inputs: Any) -> EmbedRequest:
    return EmbedRequest.of(
        given, **inputs, truncation_side=given.side, normalize=given.normalize is not False
    )


def _tagging(given: TagParameters, _: Model, /, **inputs: Any) -> TagRequest:
    return TagRequest.of(given, **inputs, aggregation=given.aggregation_strategy or given.aggregation)


def _entity_groups(item: TaggedText) -> list[EntityGroup]:
    return [
        EntityGroup(entity_group=each.label, score=each.score, word=each.text, start=each.start, end=each.end)
        for each in item.entities
    ]


def _translated(item: Translation) -> Translated:
    return Translated(
        translation_text=item.text,
        finish_reason=None if item.finish_reason == "stop" else item.finish_reason,
        alternatives=item.alternatives,
    )


class Pipeline(NamedTuple):
    parameters: type[Body]
    request: Callable[..., Any]
    reply: Callable[[Any], Any]
    """One text's part of the reply."""
    unwraps_single: bool = False
    """Whether a text that was not sent in a list gets its part alone."""


PIPELINES: dict[TaskName, Pipeline] = {
    "classification": Pipeline(ClassifyParameters, _classification, ranked),
    "translation": Pipeline(TranslateParameters, _translation, _translated),
    "embedding": Pipeline(EmbedParameters, _embedding, lambda item: item.vector, unwraps_single=True),
    "tagging": Pipeline(TagParameters, _tagging, _entity_groups, unwraps_single=True),
}
