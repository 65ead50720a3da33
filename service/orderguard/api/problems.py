"""The one place where errors become HTTP statuses, and the native RFC 9457 form of an error."""

import json
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from orderguard import errors

Refuse = Callable[[int, str], Response]
"""A protocol's reply to an error, from the native status and the message."""


class SlowBodyError(errors.OrderguardError):
    """The caller stopped sending."""


STATUSES: dict[type[errors.OrderguardError], int] = {
    errors.UnauthorizedError: 401,
    errors.UnknownModelError: 404,
    SlowBodyError: 408,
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


def no_such_route(error: HTTPException, refuse: Refuse) -> Response:
    """The reply to the router's 404 or 405."""
    response = refuse(error.status_code, f"{error.detail}: /docs lists the routes")
    response.headers.update(error.headers or {})
    return response


def invalid_request(error: RequestValidationError, content_type: str) -> errors.InvalidInputError:
    if isinstance(error.__cause__, json.JSONDecodeError):
        return unreadable_json(error.__cause__)
    if isinstance(error.body, bytes):
        return errors.InvalidInputError(
            f"send JSON with `content-type: application/json`, not {content_type!r}"
        )
    faults = (
        f"`{'.'.join(map(str, each['loc'][1:]))[:80] or 'body'}`: {each['msg']}"
        for each in error.errors()[:3]
    )
    return errors.InvalidInputError("; ".join(faults))


def unreadable_json(error: BaseException) -> errors.InvalidInputError:
    if isinstance(error, json.JSONDecodeError):
        return errors.InvalidInputError(f"the body is not valid JSON: {error.msg} at character {error.pos}")
    return errors.InvalidInputError("the body cannot be parsed: send UTF-8 JSON that is not deeply nested")


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    content = {MEDIA_TYPE: {"schema": Problem.model_json_schema()}}
    return {status: {"description": HTTPStatus(status).phrase, "content": content} for status in statuses}
