"""LibreTranslate's /translate, /detect and /languages."""

import asyncio
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

from fastapi import APIRouter, Request
from pydantic import BaseModel, ConfigDict, Field
from starlette.exceptions import HTTPException

from orderguard.api.adapters.wire import Protocol, request_body
from orderguard.api.bodies import read_json, unquote
from orderguard.api.schemas import Body, Texts, validate
from orderguard.documents.detection import detect_language
from orderguard.errors import InvalidInputError, TooLargeError
from orderguard.inference.languages import language_pairs
from orderguard.inference.translation import TranslateRequest
from orderguard.languages import ANY, language_name
from orderguard.serving.calls import interruptible
from orderguard.serving.service import Service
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
    alternatives: int | None = Field(None, ge=0)
    api_key: str | None = None
    model: str | None = None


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
        None, description="Present only when a translation was cut at the model's limit."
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
        fields = await _fields(request)
        body = validate(LibreBody, fields)
        asked = TranslateRequest(
            texts=body.q,
            model=model or body.model,
            source=body.source,
            target=body.target,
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
            finishReason=like_q(reasons) if "length" in reasons else None,
        )

    def served_languages(model: str | None) -> dict[str, set[str]]:
        return language_pairs(each.profile for each in service.opened if model in (None, each.name))

    @router.post("/detect", openapi_extra=request_body(DetectBody, JSON, FORM))
    @router.post("/models/{model}/detect", openapi_extra=request_body(DetectBody, JSON, FORM))
    async def detect(request: Request, model: str | None = None) -> list[Detected]:
        """The likeliest of the served languages, for each text."""
        texts = validate(DetectBody, await _fields(request)).q
        if len(texts) > (most := max(each.settings.max_texts for each in service.models.values())):
            raise TooLargeError(f"a request may hold {most} texts, not {len(texts)}: send several")
        candidates = tuple(served_languages(model)) or (ANY,)
        found = await asyncio.to_thread(
            interruptible, lambda: [detect_language(text, candidates) for text in texts]
        )
        return [_detected(each.language, each.confidence) for each in found]

    @router.get("/languages")
    @router.get("/models/{model}/languages")
    def languages(model: str | None = None) -> list[Language]:
        return [
            Language(code=code, name=language_name(code), targets=sorted(targets))
            for code, targets in served_languages(model).items()
        ]

    return router


def _detected(language: str, confidence: float) -> Detected:
    return Detected(language=language, confidence=round(100 * confidence, 1))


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
        fields += interruptible(_form, content)
    found: dict[str, Any] = {}
    for name, value in fields:
        if name in found:
            raise InvalidInputError(f"`{name[:80]}` was sent twice: send a list of texts as JSON")
        found[name] = value
    return found


def _form(content: bytes) -> list[tuple[str, str]]:
    """A form's fields. Starlette's parser would silently replace bytes that are not UTF-8."""
    try:
        if content.count(b"&") >= MOST_FIELDS:
            raise ValueError
        fields = (field.partition(b"=") for field in content.split(b"&") if field)
        return [(unquote(name), unquote(value)) for name, _, value in fields]
    except ValueError as error:
        raise InvalidInputError(f"a form must be UTF-8, with at most {MOST_FIELDS} fields") from error
