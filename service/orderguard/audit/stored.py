"""Reads the JSON files that our own commands write, and says why a wrong one cannot be used."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from orderguard.decoding import decode
from orderguard.errors import InvalidInputError, first_problem

Stored = TypeVar("Stored", bound=BaseModel)


def read_stored(path: Path, kind: type[Stored], expected: str) -> Stored:
    """`expected` says what the file should be, as in "a report"."""
    try:
        return kind.model_validate_json(decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} is not {expected}: not text") from error
    except ValidationError as error:
        raise InvalidInputError(f"{path} is not {expected}: {first_problem(error)}") from error
