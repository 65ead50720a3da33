"""Reads a model folder into memory, so that overwriting it cannot change a live model."""

import hashlib
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from orderguard.errors import ModelError, first_problem

Parsed = TypeVar("Parsed", bound=BaseModel)


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Files:
    """A folder, and the hash of each file that has been read from it.

    `stand_ins` gives the content to use in place of a file, or None to hide it.
    """

    def __init__(self, folder: Path, stand_ins: dict[str, bytes | None] | None = None) -> None:
        self.folder, self.stand_ins = folder, stand_ins or {}
        self.hashes: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return self.stand_ins[name] is not None if name in self.stand_ins else (self.folder / name).is_file()

    def read(self, name: str) -> bytes:
        if Path(name).anchor or ".." in Path(name).parts:
            raise ModelError(f"{self.folder} refers to {name!r}, which is outside the folder")
        try:
            content = self.stand_ins.get(name) or (self.folder / name).read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {self.folder / name}: {error.strerror}") from error
        self.hashes[name] = sha256(content)
        return content

    def json(self, name: str) -> dict[str, Any]:
        """The object in a JSON file, or an empty one when there is no such file."""
        return dict(self._json(name, dict, "object")) if name in self else {}

    def json_list(self, name: str) -> list[Any]:
        return list(self._json(name, list, "array"))

    def _json(self, name: str, kind: type, kind_name: str) -> Any:
        try:
            document = json.loads(self.read(name))
        except ValueError as error:
            raise ModelError(f"{self.folder / name} is not valid JSON: {error}") from error
        if not isinstance(document, kind):
            raise ModelError(f"{self.folder / name} must hold a JSON {kind_name}")
        return document

    def record(self, name: str, kind: type[Parsed], versions: Collection[int] = ()) -> Parsed:
        """A JSON file of ours. With `versions`, its format version must be one of them."""
        document = self.json(name)
        if versions and (version := document.get("format_version")) not in versions:
            raise ModelError(
                f"{self.folder / name} has format version {version}, and this orderguard reads "
                f"{' and '.join(map(str, versions))}: upgrade orderguard or export the model again"
            )
        try:
            return kind.model_validate(document)
        except ValidationError as error:
            raise ModelError(f"{self.folder / name} is damaged: {first_problem(error)}") from error

    @property
    def digest(self) -> str:
        return "sha256:" + sha256(json.dumps(self.hashes, sort_keys=True).encode())
