"""Tells whether the model behind a URL is still the same one, from its answers to a few fixed texts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from orderguard.audit.effects import answers, as_input, as_logits, rms_length
from orderguard.errors import ModelError
from orderguard.runtime.files import sha256
from orderguard.runtime.remote import RemoteModel
from orderguard.types import Floats

TEXTS = (
    "The dog bit the man.",
    "How do I reset my password?",
    "Interest rates rose in March, the Central Bank said.",
    "Whisk the eggs with sugar, then fold in the flour.",
    "The battery lasts two days, but the screen scratches easily.",
    "cheap flights from Lisbon to Oslo",
    "The man did not see the dog that bit him.",
    "I loved the film, and my sister hated it.",
)
MARGIN = 3
"""How many times the server's own noise the answers must move by."""
ROUNDING = 0.01
"""What another processor's arithmetic may add, as a share of the distance between two texts' answers."""


@dataclass(frozen=True)
class Fingerprint:
    model: RemoteModel
    served_name: str
    answers: Floats | None
    """[2, texts, width]: each text's answer in one batch, and alone. Their difference is the noise."""

    @classmethod
    def take(cls, model: RemoteModel) -> Self:
        inputs = [as_input(model, text.split(), TEXTS[0].split()) for text in TEXTS]
        try:
            alone = np.concatenate([answers(model, [each]) for each in inputs])
            rows = np.stack([answers(model, inputs), alone])
        except ModelError:  # They are not numbers, for which the audit fails the model.
            rows = None
        return cls(model, model.served_name, rows)

    @property
    def digest(self) -> str:
        return sha256(b"" if self.answers is None else self.answers.tobytes())

    def difference(self, later: Self) -> str | None:
        """What shows that `later` is of another model, if anything does."""
        if self.served_name != later.served_name:
            return f"its name went from {self.served_name!r} to {later.served_name!r}"
        if self.model.profile != later.model.profile:
            return "its labels or its languages are others"
        if self.answers is None or later.answers is None:
            return None if self.answers is later.answers else "it began or ceased to answer with NaN"
        if self.answers.shape != later.answers.shape:
            return f"its vectors' width went from {self.answers.shape[-1]} to {later.answers.shape[-1]}"
        old, new = as_logits(self.model, np.stack([self.answers, later.answers]))
        apart = max(rms_length(old[0] - np.roll(old[0], 1, axis=0)), 1e-12)
        noise, moved = rms_length(old[0] - old[1]) / apart, min(map(rms_length, old - new)) / apart
        if moved <= MARGIN * noise + ROUNDING:
            return None
        return f"its answers moved by {moved:.2g} of the distance between texts, with noise of {noise:.2g}"
