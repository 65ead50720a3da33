"""What the audit asks of a task: which probes fit a model, their scores, and whether an answer changed."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from orderguard.inference.types import ProbeKind
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats, Precision

Probe = tuple[str, str | None]
"""A text, and its pair or its target."""


@dataclass(frozen=True, order=True)
class Change:
    """What shuffling one text did to its answer."""

    changed: bool
    """Whether the answer is another one, by more than noise."""
    size: float
    """How far it moved, in the task's own measure."""
    effect: str


class Probing(ABC):
    """How to probe a model that has a given profile."""

    kind: ProbeKind
    builtin: tuple[str, ...]
    """The built-in sets to try, in order."""
    builtin_scope = ""
    """The models that those sets are for, to say when none fits."""
    labels: tuple[str, ...] = ()
    noise: Mapping[Precision, float]
    """How far apart rounding alone can put the scores of two orders."""
    answer: str
    """What the report calls the model's answer."""

    @abstractmethod
    def __init__(self, profile: Profile) -> None: ...

    @abstractmethod
    def score_probes(self, model: Model, probes: Sequence[Probe]) -> Floats:
        """One row of scores for each probe: a logit for each label, or a single score."""

    @abstractmethod
    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        """For each two orders of the same tokens, how their answers differ."""

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        """The model's input for a probe."""
        return model.tokenizer.encode(text)

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        """Why the model cannot score this probe, if it cannot."""
        limit = model.profile.max_length
        too_long = len(self.encode_probe(model, text, second).ids) > limit
        return f"is longer than the model's {limit} tokens" if too_long else None

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        """What is compared with the source model, from the network's output for one text."""
        return np.atleast_2d(output)
