"""What export needs to know of a model, whoever trained it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from orderguard.runtime.engine import Encoding
from orderguard.runtime.profile import Profile
from orderguard.types import Floats
from orderguard_models.graphs.traced import SingleOutput
from orderguard_models.spec import Spec


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    profile: Profile
    tokenizer_files: Mapping[str, bytes]
    network: Spec | SingleOutput
    """A module stands for a family with no reader, and goes through torch's exporter."""
    tokenize: Callable[[str, str | None], Encoding]
    """The source's own tokenizer, on a text and perhaps its pair, cut to the model's limit."""
    logits: Callable[[Encoding, Sequence[int]], Floats]
    """The source on one row: [labels], or [tokens, vocabulary] given the decoder's input tokens."""
    probes: bytes | None = None
    """A probe file, as UTF-8 TSV, that belongs with the model."""
