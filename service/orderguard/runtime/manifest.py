"""What a built folder records: its manifest, and its source's answers. A change needs a new version."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import safetensors.numpy

from orderguard.errors import ModelError
from orderguard.runtime.engine import Encoding
from orderguard.runtime.files import Files, sha256
from orderguard.runtime.profile import Profile, Record
from orderguard.types import Precision

FORMAT_VERSION = 3
"""Each version has only added tasks and fields, so an older folder reads as it is."""
MANIFEST = "orderguard.json"
WEIGHTS = "weights.bin"
REFERENCE = "reference.json"
PROBES = "probes.tsv"
LAYERS = "layers.safetensors"

Layout = Literal["fused", "portable", "traced", "traced-portable"]
"""fused is tuned for a CPU, and portable runs on a GPU too. traced came from torch's exporter, and runs
on either unless it is int8."""


def graph_file(role: str, layout: Layout) -> str:
    return f"{role}.{layout}.onnx"


class Manifest(Record):
    format_version: int = 1  # Left out of a digest, so that a folder of version 1 keeps its own.
    precision: Precision
    layouts: tuple[Layout, ...]
    profile: Profile
    hashes: dict[str, str]
    """The SHA-256 of every other file."""

    @property
    def gpu_layout(self) -> Layout | None:
        """The layout for a GPU. An int8 folder of version 1 has none."""
        last = self.layouts[-1]
        return last if self.precision != "int8" or last.endswith("portable") else None


def read_manifest(files: Files) -> Manifest:
    manifest = files.record(MANIFEST, Manifest, range(1, FORMAT_VERSION + 1))
    if not (LAYERS in manifest.hashes and (pooling := manifest.profile.pooling)):
        return manifest
    if sha256(content := files.read(LAYERS)) != manifest.hashes[LAYERS]:
        raise ModelError(f"{files.folder / LAYERS} has changed since export")
    for key, tensor in safetensors.numpy.load(content).items():
        index, _, name = key.partition(".")
        pooling.layers[int(index)].tensors[name] = tensor.tobytes()
    return manifest


def layer_files(profile: Profile) -> dict[str, bytes]:
    """The file that holds the weights of an embedder's layers after pooling, if it has any."""
    tensors = {
        f"{index}.{name}": np.frombuffer(content, np.float32)
        for index, layer in enumerate(profile.pooling.layers if profile.pooling else ())
        for name, content in layer.tensors.items()
    }
    return {LAYERS: safetensors.numpy.save(tensors)} if tensors else {}


class RecordedAnswer(Record):
    text: str
    pair: str | None = None
    ids: Sequence[int]
    segments: Sequence[int] | None = None
    decoder_ids: Sequence[int] = ()
    """A translator's decoder input, from the start token on."""
    columns: Sequence[int] = ()
    """The vocabulary entries whose logits were kept."""
    logits: Sequence[Sequence[float]]
    """One row for the whole text, or one for each token that the encoder reads or the decoder is fed."""

    @property
    def encoding(self) -> Encoding:
        return Encoding(self.ids, self.segments)


class RecordedTokens(Record):
    kind: str
    """What is awkward about the text."""
    text: str
    pair: str | None = None
    limit: int | None = None
    ids: Sequence[int]
    segments: Sequence[int] | None = None


class Reference(Record):
    answers: Sequence[RecordedAnswer]
    tokens: Sequence[RecordedTokens] = ()
    exported_distance: float | None = None
    """The largest distance of any answer when the folder was built, on the exporting host."""
