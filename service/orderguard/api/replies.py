"""Writes a reply's JSON, a large one a piece at a time: one call would hold the GIL until it ends."""

import dataclasses
import functools
from collections.abc import Callable, Iterator
from io import BytesIO
from typing import Any

from fastapi import Response
from pydantic import BaseModel, TypeAdapter

from orderguard.cancellation import stop_if_cancelled
from orderguard.serving.context import request_context
from orderguard.serving.executor import compute

SCALARS_AT_ONCE = 8192

_adapter: Callable[[type], TypeAdapter[Any]] = functools.cache(TypeAdapter)


async def json_response(reply: Any, *, exclude_none: bool) -> Response:
    write = write_json if request_context().is_large else _dump
    return Response(await compute(write, reply, exclude_none=exclude_none), media_type="application/json")


def _dump(value: Any, *, exclude_none: bool) -> bytes:
    return _adapter(type(value)).dump_json(value, by_alias=True, exclude_none=exclude_none)


def write_json(value: Any, *, exclude_none: bool = False) -> bytes:
    """What pydantic would write for a value of plain data, dataclasses and models."""
    written = BytesIO()
    written.writelines(_pieces(value, exclude_none))
    return written.getvalue()


def _pieces(value: Any, exclude_none: bool) -> Iterator[bytes]:
    dump = functools.partial(_dump, exclude_none=exclude_none)
    if isinstance(value, list) and value:
        step = SCALARS_AT_ONCE if isinstance(value[0], str | int | float) else 1
        for start in range(0, len(value), step):
            stop_if_cancelled()
            yield b"," if start else b"["
            yield from (
                [dump(value[start : start + step])[1:-1]] if step > 1 else _pieces(value[start], exclude_none)
            )
        yield b"]"
        return
    lists = {name: part for name, part in _fields(value).items() if isinstance(part, list) and part}
    rest = dump(_replace(value, {name: [] for name in lists}) if lists else value)
    keys = [dump(name) + b":" for name in lists]
    if any(
        rest.count(key + b"[]") != 1 for key in keys
    ):  # The field has an alias, or is left out when empty.
        yield dump(value)
        return
    for key, items in zip(keys, lists.values(), strict=True):
        before, _, rest = rest.partition(key + b"[]")
        yield before + key
        yield from _pieces(items, exclude_none)
    yield rest


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, BaseModel):
        return vars(value)
    if dataclasses.is_dataclass(value):
        return {name: getattr(value, name) for name in value.__dataclass_fields__}
    return value if isinstance(value, dict) else {}


def _replace(value: Any, changes: dict[str, Any]) -> Any:
    if isinstance(value, BaseModel):
        return value.model_copy(update=changes)
    return value | changes if isinstance(value, dict) else dataclasses.replace(value, **changes)
