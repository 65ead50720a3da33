"""What a task tells the audit about its paired-order probes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from orderguard.types import Precision

ProbeKind = Literal["labels", "ranking", "translation"]
"""What a probe expects: a label for each order, which order scores higher, or a translation of each."""


@dataclass(frozen=True, kw_only=True)
class Probing:
    kind: ProbeKind
    builtin: tuple[str, ...]
    """The built-in sets to try, in order."""
    builtin_scope: str = ""
    """The models that those sets are for, to say when none fits."""
    labels: tuple[str, ...] = ()
    noise: Mapping[Precision, float]
    """How far apart rounding alone can put the scores of two orders."""
    answer: str
    """What the report calls the model's answer."""
