"""A model folder, opened."""

from dataclasses import dataclass
from typing import Literal

from orderguard.runtime.devices import PROVIDERS
from orderguard.runtime.engine import Engine, Traits
from orderguard.runtime.manifest import Reference
from orderguard.runtime.profile import Generation, Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.types import Precision


@dataclass(frozen=True, kw_only=True)
class Model:
    name: str
    kind: Literal["built", "foreign"]
    digest: str
    provider: str
    threads: int = 1
    """How many threads ONNX Runtime runs a graph on."""
    precision: Precision
    profile: Profile
    tokenizer: Tokenizer
    engine: Engine
    reference: Reference | None = None
    probes: bytes | None = None
    """The folder's own probe file."""
    altered_files: tuple[str, ...] = ()
    """Files that did not match the manifest's hashes when they were read."""

    @property
    def on_gpu(self) -> bool:
        return self.provider != PROVIDERS["cpu"].name

    @property
    def traits(self) -> Traits:
        return self.engine.traits

    @property
    def generation(self) -> Generation:
        assert self.profile.generation is not None
        return self.profile.generation
