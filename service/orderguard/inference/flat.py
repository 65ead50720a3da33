"""Options from flags, forms and other places whose values cannot be lists or objects."""

import functools
import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, TypeAdapter
from pydantic.fields import FieldInfo

from orderguard.errors import InvalidInputError


def unflatten(options: type[BaseModel], values: Mapping[str, Any]) -> dict[str, Any]:
    """Reads a string as `a, b, c` where an option is a list, and as JSON where it is an object."""

    def read(name: str, value: Any) -> Any:
        field = options.model_fields.get(name)
        kind = json_type(field) if field and isinstance(value, str) else None
        if kind == "array":
            return split_list(value)
        try:
            return json.loads(value) if kind == "object" else value
        except (ValueError, RecursionError) as error:
            raise InvalidInputError(f"`{name}` must be a JSON object") from error

    return {name: read(name, value) for name, value in values.items()}


def split_list(items: str) -> list[str]:
    """The items of a list such as `billing, delivery`."""
    return [item for item in map(str.strip, items.split(",")) if item]


@functools.cache
def json_type(field: FieldInfo) -> str:
    """What JSON Schema calls the type of a field that is not null."""
    annotation: Any = field.annotation
    schema = TypeAdapter(annotation).json_schema()
    return str(schema.get("anyOf", [schema])[0].get("type"))
