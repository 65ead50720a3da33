"""Turns a task's options into a command's flags."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from orderguard.errors import InvalidInputError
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
            try:
                command(unflatten(options, chosen), **arguments)
            except InvalidInputError as error:
                raise InvalidInputError(_naming_flags(str(error), options)) from error

        before = [parameter for parameter in own if parameter.kind is not parameter.KEYWORD_ONLY]
        flags = [_flag(name, options) for name in fields]
        run.__signature__ = inspect.Signature([*before, *flags, *own[len(before) :]])  # type: ignore[attr-defined]
        return run

    return decorate


def _spelling(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _naming_flags(message: str, options: type[Options]) -> str:
    for name in options.model_fields:
        message = message.replace(f"`{name}`", _spelling(name))
    return message


def _flag(name: str, options: type[Options]) -> inspect.Parameter:
    field = options.model_fields[name]
    kind: Any = field.annotation
    metavar = {"array": "A,B,C", "object": "JSON"}.get(json_type(field))
    # A switch that is off by default needs no --no-switch.
    spellings = [_spelling(name)] if field.default is False else []
    least = next((bound.ge for bound in field.metadata if hasattr(bound, "ge")), None)
    meaning = _naming_flags(field.description or "", options)
    option = typer.Option(*spellings, help=meaning, metavar=metavar, min=least)
    annotation = Annotated[str | None if metavar else kind, option]  # type: ignore[valid-type]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=field.default, annotation=annotation
    )
