"""Reads a checkpoint into what export needs. A new model family is one new reader."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from orderguard.runtime.engine import Encoding
from orderguard.runtime.profile import Profile
from orderguard.settings import PoolingMode
from orderguard.types import Floats
from orderguard_models.graphs.traced import SingleOutput
from orderguard_models.spec import Spec


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """A source model, whoever trained it."""

    profile: Profile
    tokenizer_files: Mapping[str, bytes]
    network: Spec | SingleOutput
    """A module stands for a family with no reader, and goes through torch's exporter."""
    tokenize: Callable[[str, str | None, int], Encoding]
    """The source's own tokenizer, on a text and perhaps its pair, cut to a number of tokens."""
    logits: Callable[[Encoding, Sequence[int]], Floats]
    """The source's output for a text: one vector, or one for each of its tokens or of the decoder's."""
    module: torch.nn.Module | None = None
    """The source network, for recording its answers under the usual mistakes."""
    probes: bytes | None = None
    """A probe file, as UTF-8 TSV, that belongs with the model."""


def read_checkpoint(folder: Path, pooling: PoolingMode | None = None) -> Checkpoint:
    """`pooling` is the user's setting, for an embedder."""
    # Imported here because transformers takes seconds to load, and our own networks do not need it.
    if (folder / "network.json").is_file():
        from orderguard_models.readers import own

        return own.read(folder)
    from orderguard_models.readers import huggingface

    return huggingface.read(folder, pooling)
