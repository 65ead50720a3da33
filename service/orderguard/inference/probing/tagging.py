"""Probes taggers. A probe's pair is a word of its text, and its label that word's type of entity."""

import re
from collections.abc import Sequence
from itertools import chain

import numpy as np

from orderguard.inference.encoder import outputs
from orderguard.inference.probing.base import Change, Probe, Probing
from orderguard.inference.tagging import find_words, split_label
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats


class TaggerProbing(Probing):
    def __init__(self, profile: Profile) -> None:
        self.kind, self.answer = "labels", "labels"
        self.labels = tuple(dict.fromkeys(split_label(label)[1] for label in profile.labels))
        self.builtin, self.builtin_scope = ("entities",), "people and places"
        self.noise = {"fp32": 1e-3, "fp16": 0.05, "int8": 1.0}

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        if _token_of(model, text, second) is None:
            return "has no pair that is a word of its text, once"
        return super().probe_flaw(model, text, second)

    def score_probes(self, model: Model, probes: Sequence[Probe]) -> Floats:
        """The best logit of each type of entity, at the word's first token."""
        logits = outputs(model, [self.encode_probe(model, *probe) for probe in probes])
        at_word = np.stack([own[_token_of(model, *probe)] for own, probe in zip(logits, probes, strict=True)])
        types = np.array([split_label(label)[1] for label in model.profile.labels])
        return np.stack([at_word[:, types == name].max(axis=1) for name in self.labels], axis=1)

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        encodings = list(chain(*pairs))
        # Sorting by token id undoes the shuffle. A repeated token is told apart only by its label.
        logits = [
            own[np.lexsort((own.argmax(axis=1), encoding.ids))]
            for own, encoding in zip(outputs(model, encodings), encodings, strict=True)
        ]
        noise = self.noise[model.precision]
        moved = [
            (a.argmax(axis=1) != b.argmax(axis=1)) & (np.abs(a - b).max(axis=1) > noise)
            for a, b in zip(logits[::2], logits[1::2], strict=True)
        ]
        return [
            Change(bool(own.any()), float(own.mean()), f"other labels for {own.sum()} of {len(own)} tokens")
            for own in moved
        ]


def _token_of(model: Model, text: str, word: str | None) -> int | None:
    """The place among the model's tokens of a word that the text has exactly once."""
    found = list(re.finditer(rf"(?<![a-zA-Z]){re.escape(word)}(?![a-zA-Z])", text)) if word else []
    alignment = model.tokenizer.align(text)
    firsts = [
        first
        for first, start, _ in find_words(text, alignment)
        if len(found) == 1 and start == found[0].start()
    ]
    return alignment.lead + firsts[0] if firsts else None
