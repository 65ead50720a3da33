"""Probes translators."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import chain

import numpy as np

from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.probing.base import Change, Probe, Probing
from orderguard.inference.prompts import Prompt
from orderguard.inference.search import Search
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats

COMPARED_TOKENS = 16
"""How much of two translations is written, however short their source, to see whether they differ."""


class TranslatorProbing(Probing):
    def __init__(self, profile: Profile) -> None:
        self.kind, self.answer = "translation", "translation"
        self.builtin = ("translation",) if profile.directions or profile.languages else ()
        self.builtin_scope = "models that translate between English, German, French and Spanish"
        # Blind int8 models put the log-probabilities of two orders up to 1.2 apart.
        self.noise = {"fp32": 1e-2, "fp16": 0.25, "int8": 3.0}

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        prompt, text = Prompt.split(model, text)
        return prompt.encode(text)

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        prompt, text = Prompt.split(model, text)
        if len(prompt.encode(text).ids) > model.profile.max_length:
            return f"is longer than the model's {model.profile.max_length} tokens"
        if len(prompt.encode_target(second or "")) > model.generation.max_tokens:
            return f"has a target longer than the model's {model.generation.max_tokens} tokens"
        return None

    def score_probes(self, model: Model, probes: Sequence[Probe]) -> Floats:
        """The log-probability of each target. Translators repair odd input, so output proves nothing."""
        asked = [(*Prompt.split(model, text), target or "") for text, target in probes]
        sources = [prompt.encode(text) for prompt, text, _ in asked]
        targets = [prompt.encode_target(target) for prompt, _, target in asked]
        rules = [prompt.rules for prompt, _, _ in asked]

        def log_probability(index: int, step: int, logits: Floats) -> float:
            if step == 0 and model.profile.languages and rules[index].first_id is not None:
                return 0.0  # The target's language is given, not predicted.
            shifted = logits - logits.max()
            return float(shifted[targets[index][step]] - np.log(np.exp(shifted).sum()))

        scored = run_forced(model, sources, targets, log_probability, rules=rules)
        return np.array([[sum(steps)] for steps in scored])

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        rules = model.generation
        jobs = [
            Job(source, Search(rules, min(max(COMPARED_TOKENS, 2 * len(source.ids)), rules.max_tokens)))
            for source in chain(*pairs)
        ]
        written = [hypothesis.ids for hypothesis in run_jobs(model, jobs)]
        decode = model.tokenizer.decode
        return [
            Change(a != b, 1 - SequenceMatcher(None, a, b).ratio(), f'"{decode(a)}" to "{decode(b)}"')
            for a, b in zip(written[::2], written[1::2], strict=True)
        ]
