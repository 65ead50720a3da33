"""LibreTranslate's /translate_file, which answers with the address of the translated file."""

import re
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PureWindowsPath
from secrets import token_urlsafe
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from orderguard.api.adapters.libretranslate import MOST_FIELDS, MULTIPART, PROTOCOL
from orderguard.api.adapters.wire import ErrorReply, request_body
from orderguard.api.problems import error_reply
from orderguard.api.schemas import Body, validate
from orderguard.decoding import decode
from orderguard.documents.formats import SUFFIXES, format_of
from orderguard.documents.formats.html import declaring_utf8
from orderguard.errors import InvalidInputError, MalformedFileError
from orderguard.inference.translation import TranslateRequest
from orderguard.serving.calls import interruptible
from orderguard.serving.service import Service
from orderguard.types import FinishReason

KEPT_SECONDS = 30 * 60
KEPT_BODIES = 16
"""The memory for files that wait to be fetched, as a multiple of `max_body_bytes`."""
ENTRY_BYTES = 1024
"""What a file is charged beyond its content."""


class FileBody(Body):
    model_config = ConfigDict(strict=False)

    file: bytes = Field(json_schema_extra={"format": "binary"})
    source: str = Field(min_length=1)
    target: str = Field(min_length=1)
    api_key: str | None = None
    model: str | None = None


class FileReply(BaseModel):
    translatedFileUrl: str
    finishReason: FinishReason | None = Field(
        None, description="Present only when a translation was cut at the model's limit."
    )


@dataclass(frozen=True, slots=True)
class Download:
    content: bytes
    expires: float


class Downloads:
    """Translated files, kept in memory until they expire or newer ones need the room."""

    def __init__(self, most_bytes: Callable[[], int]) -> None:
        self._files: dict[str, Download] = {}
        self._most_bytes, self._used = most_bytes, 0
        self._lock = threading.Lock()

    def add(self, name: str, content: bytes) -> str:
        """Returns the name to fetch it by, which cannot be guessed."""
        key = f"{token_urlsafe(16)}.{name}"
        with self._lock:
            self._used += len(content) + ENTRY_BYTES
            self._drop_old()
            self._files[key] = Download(content, time.monotonic() + KEPT_SECONDS)
        return key

    def get(self, key: str) -> bytes | None:
        with self._lock:
            found = self._files.get(key)
        return found.content if found and found.expires > time.monotonic() else None

    def _drop_old(self) -> None:
        while self._files:
            key, oldest = next(iter(self._files.items()))
            if self._used <= self._most_bytes() and oldest.expires > time.monotonic():
                break
            self._used -= len(self._files.pop(key).content) + ENTRY_BYTES


def routes(service: Service) -> APIRouter:
    gated = PROTOCOL.router(service, key_field="api_key")
    downloads = Downloads(lambda: KEPT_BODIES * service.settings.max_body_bytes)

    @gated.post(
        "/translate_file", response_model_exclude_none=True, openapi_extra=request_body(FileBody, MULTIPART)
    )
    async def translate_file(request: Request) -> FileReply:
        """Translates a file in the format that its extension names."""
        name, fields = await _upload(request)
        body = validate(FileBody, fields)
        if not (format := format_of(name)):
            raise InvalidInputError(f"the file's name must end in one of {', '.join(SUFFIXES)}")
        try:
            text = interruptible(decode, body.file)
        except InvalidInputError as error:
            raise InvalidInputError(f"{name}: {error}") from error
        asked = TranslateRequest(
            texts=[declaring_utf8(text) if format == "html" else text],
            model=body.model,
            source=body.source,
            target=body.target,
            format=format,
        )
        try:
            (translation,) = (await service.answer(asked)).items
        except MalformedFileError as error:
            raise InvalidInputError(f"{name}: {error}") from error
        stem, _, suffix = name.rpartition(".")
        key = downloads.add(_safe(f"{stem}_{body.target[:16]}.{suffix}"), translation.text.encode())
        return FileReply(
            translatedFileUrl=str(request.url_for("download_file", name=quote(key))),
            finishReason="length" if translation.finish_reason == "length" else None,
        )

    # Clients fetch the address with no key, so the address is the secret.
    router = APIRouter()
    router.include_router(gated)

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


async def _upload(request: Request) -> tuple[str, dict[str, Any]]:
    """The file's name, and the fields of the query string and the form."""
    fields: dict[str, Any] = dict(request.query_params)
    try:
        async with request.form(max_files=1, max_fields=MOST_FIELDS) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise InvalidInputError("send a multipart form, with the file as `file`")
            fields |= {**form, "file": await file.read()}
    except (HTTPException, ValueError) as error:
        raise InvalidInputError("the form cannot be read: send one file, and text fields") from error
    return _safe(PureWindowsPath(file.filename or "").name[-100:]), fields


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]", "_", name)
