"""Reads a model folder into memory, so that overwriting it cannot change a live model."""

import hashlib
import json
from pathlib import Path
from typing import Any

from orderguard.errors import ModelError


def sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


class Files:
    """A folder, and the hash of each file that has been read from it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.hashes: dict[str, str] = {}

    def __contains__(self, name: str) -> bool:
        return (self.folder / name).is_file()

    def read(self, name: str) -> bytes:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise ModelError(f"{self.folder} refers to {name!r}, which is outside the folder")
        try:
            content = (self.folder / name).read_bytes()
        except OSError as error:
            raise ModelError(f"cannot read {self.folder / name}: {error.strerror}") from error
        self.hashes[name] = sha256(content)
        return content

    def json(self, name: str) -> dict[str, Any]:
        """The object in a JSON file, or an empty one when there is no such file."""
        if name not in self:
            return {}
        try:
            document = json.loads(self.read(name))
        except ValueError as error:
            raise ModelError(f"{self.folder / name} is not valid JSON: {error}") from error
        if not isinstance(document, dict):
            raise ModelError(f"{self.folder / name} must hold a JSON object")
        return document

    @property
    def digest(self) -> str:
        return "sha256:" + sha256(json.dumps(self.hashes, sort_keys=True).encode())
