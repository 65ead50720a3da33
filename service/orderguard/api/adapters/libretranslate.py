"""LibreTranslate's /translate and /languages."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, Literal, TypeVar
from urllib.parse import parse_qsl

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, field_validator
from starlette.exceptions import HTTPException

from orderguard.api.adapters.wire import Protocol, read_json, request_body, validate
from orderguard.api.gate import bearer_key
from orderguard.api.schemas import Body, Texts
from orderguard.errors import InvalidInputError, UnauthorizedError
from orderguard.inference.languages import choose_direction
from orderguard.inference.translation import TranslateRequest
from orderguard.runtime.model import Model
from orderguard.serving.service import Service
from orderguard.text.languages import language_name
from orderguard.types import FinishReason, TextFormat

T = TypeVar("T")

PROTOCOL = Protocol("LibreTranslate", {401: 403, 404: 400, 413: 400, 422: 400})
JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
MOST_FIELDS = 32


class LibreBody(Body):
    # Every value in a form is a string.
    model_config = ConfigDict(
        strict=False, json_schema_extra={"examples": [{"q": "Hello.", "source": "en", "target": "es"}]}
    )

    q: Texts
    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    format: Literal[TextFormat, ""] | None = None
    alternatives: int | None = None
    api_key: str | None = None
    model: str | None = None

    @field_validator("alternatives")
    @classmethod
    def _only_the_best(cls, count: int | None) -> int | None:
        if count:
            raise ValueError("only the best translation is given: leave it out, or send 0")
        return count


class Detected(BaseModel):
    language: str
    confidence: float = Field(0, description="Always 0: the language is the model's, not a detected one.")


class LibreReply(BaseModel):
    translatedText: str | list[str]
    detectedLanguage: Detected | list[Detected] | None = None
    finishReason: FinishReason | list[FinishReason] | None = Field(
        None, description="Present only when a translation was cut at the model's limit."
    )


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


def routes(service: Service) -> APIRouter:
    router = PROTOCOL.router(service, _find_key)
    options: dict[str, Any] = {
        "response_model_exclude_none": True,
        "openapi_extra": request_body(LibreBody, JSON, FORM),
    }

    @router.post("/translate", **options)
    @router.post("/models/{model}/translate", **options)
    async def translate(request: Request, model: str | None = None) -> LibreReply:
        fields = await _fields(request)
        body = validate(LibreBody, fields)
        asked = TranslateRequest(
            texts=body.q,
            model=model or body.model,
            source=body.source,
            target=body.target,
            format=body.format or "text",
        )
        answers, assumed = await service.answer(asked), ""
        if body.source == "auto":
            assumed = choose_direction(
                service.find(answers.model).require_loaded().model, None, body.target
            ).source

        def like_q(values: Sequence[T]) -> T | list[T]:
            return values[0] if isinstance(fields["q"], str) else list(values)

        reasons = [item.finish_reason for item in answers.items]
        return LibreReply(
            translatedText=like_q([item.text for item in answers.items]),
            detectedLanguage=like_q([Detected(language=assumed)] * len(body.q)) if assumed else None,
            finishReason=like_q(reasons) if "length" in reasons else None,
        )

    @router.get("/languages")
    @router.get("/models/{model}/languages")
    async def languages(model: str | None = None) -> list[Language]:
        return _languages([each for each in service.opened if model in (None, each.name)])

    return router


def _languages(models: Sequence[Model]) -> list[Language]:
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for direction in (direction for model in models for direction in model.profile.directions):
        for source in direction.source.split("+"):
            targets[source].update(direction.target.split("+"))
    codes = sorted(set(targets).union(*targets.values()))
    return [Language(code=code, name=language_name(code), targets=sorted(targets[code])) for code in codes]


async def _find_key(request: Request) -> str:
    key = await bearer_key(request) or (await _fields(request)).get("api_key")
    if not key or not isinstance(key, str):
        raise UnauthorizedError("the API key is missing: send it as `api_key`")
    return key


async def _fields(request: Request) -> dict[str, Any]:
    """The fields of the query string, together with those of a JSON object or a form."""
    content = await request.body()
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    fields: list[tuple[str, Any]] = _form(request.scope["query_string"])
    if media_type == JSON:
        if not isinstance(sent := read_json(content), dict):
            raise InvalidInputError("the body must be a JSON object")
        fields += sent.items()
    elif media_type == MULTIPART:
        try:
            async with request.form(max_files=0, max_fields=MOST_FIELDS, max_part_size=len(content)) as form:
                fields += form.multi_items()
        except (HTTPException, ValueError) as error:
            raise InvalidInputError("the form cannot be read: send text fields, and no files") from error
    elif content.lstrip().startswith(b"{"):
        raise InvalidInputError(f"send JSON with `content-type: {JSON}`")
    else:
        fields += _form(content)
    found: dict[str, Any] = {}
    for name, value in fields:
        if name in found:
            raise InvalidInputError(f"`{name[:80]}` was sent twice: send a list of texts as JSON")
        found[name] = value
    return found


def _form(content: bytes) -> list[tuple[str, str]]:
    """A form's fields. Starlette's parser would silently replace bytes that are not UTF-8."""
    try:
        return parse_qsl(
            content.decode(), keep_blank_values=True, errors="strict", max_num_fields=MOST_FIELDS
        )
    except ValueError as error:
        raise InvalidInputError(f"a form must be UTF-8, with at most {MOST_FIELDS} fields") from error
