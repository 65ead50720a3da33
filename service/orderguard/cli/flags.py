"""Turns a task's options into a command's flags."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo

from orderguard.inference.flat import json_type, unflatten
from orderguard.inference.types import Options


def with_options(options: type[Options]) -> Callable[[Any], Any]:
    """Gives a command a flag for each option that it does not declare itself.

    The command's first parameter receives those that differ from their defaults, by name.
    """

    def decorate(command: Any) -> Any:
        _chosen, *own = inspect.signature(command).parameters.values()
        declared = {parameter.name for parameter in own}
        fields = {name: field for name, field in options.model_fields.items() if name not in declared}

        @functools.wraps(command)
        def run(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in fields}
            chosen = {name: value for name, value in given.items() if value != fields[name].default}
            command(unflatten(options, chosen), **arguments)

        before = [parameter for parameter in own if parameter.kind is not parameter.KEYWORD_ONLY]
        flags = [_flag(name, field) for name, field in fields.items()]
        run.__signature__ = inspect.Signature([*before, *flags, *own[len(before) :]])  # type: ignore[attr-defined]
        return run

    return decorate


def naming_flags(message: str) -> str:
    """A message in which `top_k`, and each other name in backticks, is spelt as a flag."""
    return re.sub(r"`([a-z_]+)`", lambda name: f"--{name[1].replace('_', '-')}", message)


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    kind: Any = field.annotation
    metavar = {"array": "A,B,C", "object": "JSON"}.get(json_type(field))
    # A switch that is off by default needs no --no-switch.
    spellings = [naming_flags(f"`{name}`")] if field.default is False else []
    least = next((bound.ge for bound in field.metadata if hasattr(bound, "ge")), None)
    option = typer.Option(*spellings, help=naming_flags(field.description or ""), metavar=metavar, min=least)
    annotation = Annotated[str | None if metavar else kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )
