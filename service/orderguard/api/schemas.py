"""The native routes' requests and replies."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from orderguard.audit.report import Status, Verdict
from orderguard.inference.classification import Classification
from orderguard.inference.embedding import Embedding
from orderguard.inference.tagging import TaggedText
from orderguard.inference.translation import Translation
from orderguard.inference.zero_shot import HYPOTHESIS
from orderguard.runtime.profile import Direction, Pooling
from orderguard.serving.status import State
from orderguard.types import Combination, Precision, Side, TaskName, TextFormat

Parsed = TypeVar("Parsed", bound=BaseModel)


def validate(schema: type[Parsed], data: Any, *within: str) -> Parsed:
    """Parses data by a schema, and fails as FastAPI's own validation does, naming the field."""
    try:
        return schema.model_validate(data, from_attributes=True)
    except ValidationError as error:
        problems = [
            each | {"loc": ("body", *within, *each["loc"])} for each in error.errors(include_url=False)[:3]
        ]
        raise RequestValidationError(problems) from error


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Texts = Annotated[
    list[str], Field(fail_fast=True), BeforeValidator(_as_list, json_schema_input_type=str | list[str])
]


class Body(BaseModel):
    """A request's body, in which a misspelt option is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", strict=True)


class TranslateOptions(Body):
    source: str | None = Field(None, description="Left out or `auto`, it is detected where several fit.")
    target: str | None = None
    beam_size: int | None = Field(None, ge=1)
    max_tokens: int | None = Field(None, ge=1, description="The most tokens to write for each sentence.")
    split: bool = Field(True, description="Whether to translate sentence by sentence.")
    format: TextFormat = "text"
    attributes: bool = Field(
        False, description="In HTML, also translate `alt`, `title` and `placeholder`, and set `lang`."
    )


class TranslateBody(TranslateOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The dog bit the man."}]})

    text: Texts
    model: str | None = None
    alternatives: int = Field(0, ge=0, description="The most other translations to give of each text.")
    glossary: dict[str, str] | None = Field(
        None, description="Terms, each with its fixed translation. An empty one keeps the term."
    )


class ClassifyBody(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "send 50 from Ana to me"}]})

    text: Texts
    text_pair: Texts | None = Field(None, description="One second text for each text.")
    model: str | None = None
    top_k: int | None = Field(None, ge=1, description="How many of the best labels `scores` holds.")
    truncate: bool = Field(
        False, description="Whether to cut a text that is too long, rather than refuse it."
    )
    truncation_side: Side | None = Field(None, description="The end to cut. By default the checkpoint's.")
    windows: Combination | None = Field(
        None, description="Scores a long text in overlapping windows, and gives each label's mean or maximum."
    )
    labels: Annotated[list[str], Field(min_length=1, fail_fast=True)] | None = Field(
        None, description="Your own labels, for an entailment model to choose from."
    )
    hypothesis: str | None = Field(
        None, description=f"The sentence that each of `labels` goes into. By default `{HYPOTHESIS}`"
    )
    multi_label: bool = Field(False, description="Whether to score each of `labels` apart from the others.")


class EmbedOptions(Body):
    truncate: bool = Field(
        False, description="Whether to cut a text that is too long, rather than refuse it."
    )
    prompt_name: str | None = Field(
        None, description="One of the checkpoint's prompts, in place of its default."
    )
    normalize: bool | None = Field(
        None, description="Whether vectors get length 1. By default the checkpoint decides."
    )
    dimensions: int | None = Field(None, ge=1, description="How many of the first values to keep.")


class EmbedBody(EmbedOptions):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The dog bit the man."}]})

    text: Texts
    model: str | None = None


class TagBody(Body):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Jordan moved to Virginia."}]})

    text: Texts
    model: str | None = None


class AuditBody(Body):
    """An audit has no options."""


class ReloadBody(Body):
    dry_run: bool = Field(False, description="Whether only to audit the candidate, and change nothing.")
    accept_changes: bool = Field(
        False, description="Whether it is meant that the labels change so that the probes no longer fit."
    )


class TranslateReply(BaseModel):
    model: str
    digest: str
    translations: list[Translation]


class ClassifyReply(BaseModel):
    model: str
    digest: str
    results: list[Classification]


class EmbedReply(BaseModel):
    model: str
    digest: str
    embeddings: list[Embedding]


class TagReply(BaseModel):
    model: str
    digest: str
    results: list[TaggedText]


class ModelSummary(BaseModel):
    name: str
    state: State
    ready: bool
    verdict: Verdict | None
    task: TaskName | None = None
    digest: str | None = None
    kind: Literal["built", "foreign"] | None = None
    provider: str | None = None
    precision: Precision | None = None
    max_length: int | None = None
    labels: tuple[str, ...] = ()
    directions: tuple[Direction, ...] = ()
    languages: tuple[str, ...] = Field((), description="The tags that a translator reads or writes.")
    pooling: Pooling | None = None


class ModelsReply(BaseModel):
    models: list[ModelSummary]


class ModelHealth(BaseModel):
    name: str
    state: State
    stale: bool
    verdict: Verdict | None = None
    diagnosis: str | None = None
    audited_at: datetime | None = None
    seed: int | None = None
    checks: dict[str, Status] = {}
    permutation_gap: dict[str, float] = {}
    pair_accuracy: dict[str, float] = {}


class HealthReply(BaseModel):
    status: Literal["ok", "degraded", "unavailable"]
    models: list[ModelHealth]


class ProbeReply(BaseModel):
    status: Literal["ok", "unavailable"]
