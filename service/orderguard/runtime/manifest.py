"""The manifest of a built folder. A stored format: a change needs a new version and a migration."""

from typing import Literal

from pydantic import ValidationError

from orderguard.errors import ModelError
from orderguard.runtime.files import Files
from orderguard.runtime.profile import Profile, Record
from orderguard.types import Precision

FORMAT_VERSION = 1
MANIFEST = "orderguard.json"
WEIGHTS = "weights.bin"
REFERENCE = "reference.json"
PROBES = "probes.tsv"

Layout = Literal["fused", "portable", "traced"]
"""fused is tuned for a CPU, portable runs on CUDA too, and traced came from torch's exporter."""


def graph_file(role: str, layout: Layout) -> str:
    return f"{role}.{layout}.onnx"


class Manifest(Record):
    format_version: int = FORMAT_VERSION
    precision: Precision
    layouts: tuple[Layout, ...]
    profile: Profile
    hashes: dict[str, str]
    """The SHA-256 of every other file."""


def read_manifest(files: Files) -> Manifest:
    document = files.json(MANIFEST)
    if (version := document.get("format_version")) != FORMAT_VERSION:
        raise ModelError(
            f"{files.folder} has format version {version}, and this orderguard reads {FORMAT_VERSION}: "
            "upgrade orderguard or export the model again"
        )
    try:
        return Manifest.model_validate(document)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise ModelError(f"{files.folder / MANIFEST} is damaged: {where}: {problem['msg']}") from error
