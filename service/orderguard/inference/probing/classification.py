"""Probes classifiers and rerankers."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from orderguard.inference.classification import ClassifyRequest, apply_head
from orderguard.inference.encoder import outputs
from orderguard.inference.probing.base import Change, Probe, Probing
from orderguard.inference.tasks import answer
from orderguard.inference.templates import prompted
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats


class ClassifierProbing(Probing):
    def __init__(self, profile: Profile) -> None:
        # Blind int8 models put two orders up to 0.18 apart with one logit, and up to 0.73 with several.
        if len(profile.labels) == 1:
            self.kind, self.answer = "ranking", "score"
            self.builtin = ("ranking",)
            self.noise = {"fp32": 1e-3, "fp16": 0.05, "int8": 0.25}
        else:
            self.kind, self.answer, self.labels = "labels", "label", profile.labels
            self.builtin, self.builtin_scope = ("sentiment", "entailment"), "sentiment and entailment"
            self.noise = {"fp32": 1e-3, "fp16": 0.05, "int8": 1.0}

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        return prompted(model).tokenizer.encode(text, second)

    def score_probes(self, model: Model, probes: Sequence[Probe]) -> Floats:
        texts, pairs = zip(*probes, strict=True)
        results = answer(model, ClassifyRequest(texts=texts, pairs=pairs, head="identity"))
        return np.array([[result.scores[label] for label in model.profile.labels] for result in results])

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        logits, noise = outputs(model, list(chain(*pairs))), self.noise[model.precision]
        return [_change(model.profile, a, b, noise) for a, b in zip(logits[::2], logits[1::2], strict=True)]


def _change(profile: Profile, before: Floats, after: Floats, noise: float) -> Change:
    """A single score changes when it moves at all. Independent labels also change when one crosses a half."""
    scores = [np.array(apply_head(profile.head, logits.tolist())) for logits in (before, after)]
    crossed = profile.head == "sigmoid" and np.any((before > 0) != (after > 0))
    other = len(before) == 1 or before.argmax() != after.argmax() or crossed
    return Change(
        changed=bool(other and np.abs(before - after).max() > noise),
        size=float(np.abs(scores[0] - scores[1]).max()),
        effect=" to ".join(f"{profile.labels[own.argmax()]} {own.max():.3g}" for own in scores),
    )
