"""LibreTranslate's /translate, /detect and /languages."""

from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field, model_validator

from orderguard.api.adapters.wire import Protocol, request_body
from orderguard.api.bodies import read_json
from orderguard.api.forms import Upload, read_multipart, read_urlencoded
from orderguard.api.schemas import Body, Texts, validate
from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.detection import detect_language
from orderguard.errors import InvalidInputError, TooLargeError
from orderguard.inference.flat import unflatten
from orderguard.inference.languages import language_pairs
from orderguard.inference.translation import TranslateOptions, TranslateRequest
from orderguard.languages import ANY, language_name
from orderguard.serving.executor import compute, deadline, in_thread
from orderguard.serving.service import Service
from orderguard.types import FinishReason, TextFormat

T = TypeVar("T")

PROTOCOL = Protocol("LibreTranslate", {401: 403, 404: 400, 413: 400, 422: 400})
JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"


class LibreOptions(TranslateOptions):
    """Not strict, since every value in a form is a string."""

    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    format: Literal[TextFormat, ""] | None = None  # type: ignore[assignment]
    alternatives: int | None = Field(None, ge=0)  # type: ignore[assignment]
    api_key: str | None = None
    model: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_form(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """An optional field that was left blank is not set."""
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        given = {name: value for name, value in fields.items() if value != "" or name not in optional}
        return unflatten(TranslateOptions, given)


class LibreBody(LibreOptions):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"q": "Hello.", "source": "en", "target": "es"}]}
    )

    q: Texts


class DetectBody(Body):
    model_config = ConfigDict(strict=False, json_schema_extra={"examples": [{"q": "Hola."}]})

    q: Texts
    api_key: str | None = None


class Detected(BaseModel):
    language: str
    confidence: float = Field(description="From 0 to 100. It is 0 where the model reads only that language.")


class LibreReply(BaseModel):
    translatedText: str | list[str]
    alternatives: list[str] | list[list[str]] | None = None
    detectedLanguage: Detected | list[Detected] | None = None
    finishReason: FinishReason | list[FinishReason] | None = Field(
        None, description="Present only when a translation was cut at the model's limit, or is incomplete."
    )


class Language(BaseModel):
    code: str
    name: str
    targets: list[str]


def routes(service: Service) -> APIRouter:
    router = PROTOCOL.router(service, key_field="api_key")
    options: dict[str, Any] = {
        "response_model_exclude_none": True,
        "openapi_extra": request_body(LibreBody, JSON, FORM),
    }

    @router.post("/translate", **options)
    @router.post("/models/{model}/translate", **options)
    async def translate(request: Request, model: str | None = None) -> LibreReply:
        fields = await read_fields(request, service)
        body = validate(LibreBody, fields)
        asked = TranslateRequest.of(
            body,
            texts=body.q,
            model=model or body.model,
            format=body.format or "text",
            alternatives=body.alternatives or 0,
        )
        answers = await service.answer(asked)
        detected = [_detected(item.source or "", item.confidence or 0) for item in answers.items]

        def like_q(values: Sequence[T]) -> T | list[T]:
            return values[0] if isinstance(fields["q"], str) else list(values)

        reasons = [item.finish_reason for item in answers.items]
        return LibreReply(
            translatedText=like_q([item.text for item in answers.items]),
            alternatives=like_q([item.alternatives or [] for item in answers.items])
            if body.alternatives
            else None,
            detectedLanguage=like_q(detected) if body.source == "auto" else None,
            finishReason=like_q(reasons) if set(reasons) - {"stop"} else None,
        )

    def served_languages(model: str | None) -> dict[str, set[str]]:
        return language_pairs(each.profile for each in service.opened if model in (None, each.name))

    @router.post("/detect", openapi_extra=request_body(DetectBody, JSON, FORM))
    @router.post("/models/{model}/detect", openapi_extra=request_body(DetectBody, JSON, FORM))
    async def detect(request: Request, model: str | None = None) -> list[Detected]:
        """The likeliest of the served languages, for each text."""
        texts = validate(DetectBody, await read_fields(request, service)).q
        if len(texts) > (most := max(each.settings.max_texts for each in service.models.values())):
            raise TooLargeError(f"a request may hold {most} texts, not {len(texts)}: send several")
        candidates = tuple(served_languages(model)) or (ANY,)
        async with deadline(service.settings.timeout):
            return await in_thread(lambda: [_detect(text, candidates) for text in texts])

    @router.get("/languages")
    @router.get("/models/{model}/languages")
    def languages(model: str | None = None) -> list[Language]:
        return [
            Language(code=code, name=language_name(code), targets=sorted(targets))
            for code, targets in served_languages(model).items()
        ]

    return router


def _detect(text: str, candidates: tuple[str, ...]) -> Detected:
    stop_if_cancelled()
    found = detect_language(text, candidates)
    return _detected(found.language, found.confidence)


def _detected(language: str, confidence: float) -> Detected:
    return Detected(language=language, confidence=round(100 * confidence, 1))


async def read_fields(request: Request, service: Service, *, file: str | None = None) -> dict[str, Any]:
    """The fields of the query string, and of a JSON object or a form. Only `file` may be an Upload."""
    content, content_type = await request.body(), request.headers.get("content-type", "")
    media_type = content_type.partition(";")[0].strip().lower()
    fields: list[tuple[str, Any]] = read_urlencoded(request.scope["query_string"])
    if media_type == JSON:
        if not isinstance(sent := read_json(content, service), dict):
            raise InvalidInputError("the body must be a JSON object")
        fields += sent.items()
    elif media_type == MULTIPART:
        fields += await compute(read_multipart, content, content_type)
    elif content.lstrip().startswith(b"{"):
        raise InvalidInputError(f"send JSON with `content-type: {JSON}`")
    else:
        fields += await compute(read_urlencoded, content)
    found: dict[str, Any] = {}
    for name, value in fields:
        if name in found:
            raise InvalidInputError(f"`{name[:80]}` was sent twice: send a list of texts as JSON")
        if isinstance(value, Upload) and name != file:
            raise InvalidInputError(f"send `{name[:80]}` as a text field, not as a file")
        found[name] = value
    return found
