"""The native routes' requests and replies."""

from datetime import datetime
from typing import Annotated, Any, Literal, TypeVar

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from orderguard.audit.report import Status, Verdict
from orderguard.inference.classification import Classification, ClassifyOptions
from orderguard.inference.embedding import Embedding, EmbedOptions
from orderguard.inference.tagging import TaggedText, TagOptions
from orderguard.inference.translation import TranslateOptions, Translation
from orderguard.runtime.profile import Direction, Pooling
from orderguard.serving.status import State
from orderguard.types import Precision, TaskName

Parsed = TypeVar("Parsed", bound=BaseModel)


def validate(schema: type[Parsed], data: Any, *within: str, strict: bool | None = None) -> Parsed:
    """Parses data by a schema, and fails as FastAPI's own validation does, naming the field."""
    try:
        return schema.model_validate(data, from_attributes=True, strict=strict)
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


class TextsBody(Body):
    text: Texts
    model: str | None = Field(None, description="The served name. It is needed only if several models fit.")


class TranslateBody(TranslateOptions, TextsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The dog bit the man."}]})


class ClassifyBody(ClassifyOptions, TextsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "send 50 from Ana to me"}]})

    text_pair: Texts | None = Field(None, description="One second text for each text.")


class EmbedBody(EmbedOptions, TextsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "The dog bit the man."}]})


class TagBody(TagOptions, TextsBody):
    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "Jordan moved to Virginia."}]})


class AuditBody(Body):
    """An audit has no options."""


class ReloadBody(Body):
    dry_run: bool = Field(False, description="Whether only to audit the candidate, and change nothing.")
    accept_changes: bool = Field(
        False,
        description="Whether to swap though the score or a limit falls, the vectors move, "
        "or labels or languages are lost.",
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
    kind: Literal["built", "foreign", "remote"] | None = None
    provider: str | None = None
    precision: Precision | Literal["unknown"] | None = None
    max_length: int | None = None
    labels: tuple[str, ...] = ()
    directions: tuple[Direction, ...] = ()
    languages: tuple[str, ...] = Field((), description="The tags that a translator reads or writes.")
    pooling: Pooling | None = None


class OpenAIModel(BaseModel):
    id: str
    object: Literal["model"] = "model"
    created: int = Field(description="When the server started, in Unix time.")
    owned_by: str = "orderguard"


class ModelsReply(BaseModel):
    models: list[ModelSummary]
    object: Literal["list"] = "list"
    data: list[OpenAIModel] = Field(description="The same models, for OpenAI's clients.")


class ModelHealth(BaseModel):
    name: str
    state: State
    stale: bool
    verdict: Verdict | None = None
    diagnosis: str | None = None
    unfinished: str | None = Field(None, description="Why the latest audit could not finish.")
    change: str | None = Field(None, description="When and how a watched model last changed.")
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
