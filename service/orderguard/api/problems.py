"""The one place where errors become HTTP statuses, and the native RFC 9457 form of an error."""

import json
from http import HTTPStatus
from typing import Any

from fastapi import Response
from pydantic import BaseModel

from orderguard import errors

STATUSES: dict[type[errors.OrderguardError], int] = {
    errors.UnauthorizedError: 401,
    errors.UnknownModelError: 404,
    errors.SwapRefusedError: 409,
    errors.TooLargeError: 413,
    errors.InvalidInputError: 422,
    errors.OverloadedError: 429,
    errors.UnavailableError: 503,
    errors.DeadlineError: 504,
}
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}
MEDIA_TYPE = "application/problem+json"


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def status_of(error: errors.OrderguardError) -> int:
    return next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 500)


def error_reply(status: int, body: dict[str, Any], media_type: str = "application/json") -> Response:
    """An error response in ASCII JSON, because a message may quote a caller's lone surrogate."""
    return Response(json.dumps(body), status, HEADERS.get(status), media_type)


def problem(status: int, detail: str) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    return error_reply(status, dict(document), MEDIA_TYPE)


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}
