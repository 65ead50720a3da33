"""LibreTranslate's /translate_file, which answers with the address of the translated file."""

import re
from pathlib import PureWindowsPath
from secrets import token_urlsafe
from typing import Any
from urllib.parse import quote

from cachetools import TTLCache
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from orderguard.api.adapters.libretranslate import MULTIPART, PROTOCOL, LibreOptions, read_fields
from orderguard.api.adapters.wire import ErrorReply, request_body
from orderguard.api.forms import Upload
from orderguard.api.problems import error_reply
from orderguard.api.schemas import validate
from orderguard.decoding import decode
from orderguard.documents.formats import format_of, unread_extension
from orderguard.documents.formats.html import declaring_utf8
from orderguard.errors import InvalidInputError, MalformedFileError, TooLargeError
from orderguard.inference.translation import TranslateRequest
from orderguard.serving.executor import compute
from orderguard.serving.service import Service
from orderguard.types import FinishReason

KEPT_SECONDS = 30 * 60
KEPT_BODIES = 16
"""The memory for files that wait to be fetched, as a multiple of `max_body_bytes`."""
LEAST_BODY_BYTES = 2**20
ENTRY_BYTES = 1024
"""What a file is charged beyond its content."""


def _start_blank(schema: dict[str, Any]) -> None:
    """/docs would otherwise fill each optional field of the form with "string"."""
    for name in schema["properties"].keys() - schema["required"]:
        schema["properties"][name]["example"] = ""


class FileBody(LibreOptions):
    model_config = ConfigDict(json_schema_extra=_start_blank)

    file: bytes = Field(json_schema_extra={"format": "binary"})
    alternatives: None = Field(None, description="A file has only one translation.")


class FileReply(BaseModel):
    translatedFileUrl: str
    finishReason: FinishReason | None = Field(
        None, description="Present only when a translation was cut at the model's limit, or is incomplete."
    )
    untranslatedLines: list[int] | None = Field(None, description="Where passages kept their source text.")


def routes(service: Service) -> APIRouter:
    protected = PROTOCOL.router(service, key_field="api_key")
    room = KEPT_BODIES * max(service.settings.max_body_bytes, LEAST_BODY_BYTES)
    downloads: TTLCache[str, bytes] = TTLCache(
        room, KEPT_SECONDS, getsizeof=lambda file: len(file) + ENTRY_BYTES
    )

    @protected.post(
        "/translate_file", response_model_exclude_none=True, openapi_extra=request_body(FileBody, MULTIPART)
    )
    async def translate_file(request: Request) -> FileReply:
        """Translates a file in the format that its extension names."""
        fields = await read_fields(request, service, file="file")
        if not isinstance(upload := fields.get("file"), Upload):
            raise InvalidInputError("send a multipart form, with the file as `file`")
        name = _safe(PureWindowsPath(upload.name).name[-100:])
        body = validate(FileBody, fields | {"file": upload.content})
        if not (format := body.format or format_of(name)):
            raise unread_extension(name, "name it .txt")
        try:
            text = await compute(decode, body.file)
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}") from error
        texts = [declaring_utf8(text) if format == "html" else text]
        asked = TranslateRequest.of(body, texts=texts, format=format, alternatives=0)
        try:
            (translation,) = (await service.answer(asked)).items
        except MalformedFileError as error:
            raise InvalidInputError(f"{name}: {error}") from error
        stem, suffix = PureWindowsPath(name).stem, PureWindowsPath(name).suffix
        key = _safe(f"{token_urlsafe(16)}.{stem}_{body.target[:16]}{suffix}")
        if downloads.getsizeof(content := translation.text.encode()) > room:
            raise TooLargeError(f"the translated file has over {room} bytes: send it in parts")
        downloads[key] = content
        return FileReply(
            translatedFileUrl=str(request.url_for("download_file", name=quote(key))),
            finishReason=None if translation.finish_reason == "stop" else translation.finish_reason,
            untranslatedLines=translation.untranslated_lines,
        )

    # Clients fetch the address with no key, so the address is the secret.
    router = APIRouter()
    router.include_router(protected)

    @router.get(
        "/download_file/{name}",
        tags=[PROTOCOL.name],
        response_class=Response,
        responses={200: {"content": {"application/octet-stream": {}}}, 404: {"model": ErrorReply}},
    )
    async def download_file(name: str) -> Response:
        if (content := downloads.get(name)) is None:
            return error_reply(404, ErrorReply.body(404, "no such file is kept here: translate it again"))
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name.partition('.')[2])}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(content, media_type="application/octet-stream", headers=headers)

    return router


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)
