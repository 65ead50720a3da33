"""Probes embedders. A probe's score is the cosine between its text and its pair."""

from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.embedding import EmbedRequest
from orderguard.inference.pooling import pool, pooling_of, prompt_tokens, unit
from orderguard.inference.probing.base import Change, Probe, Probing
from orderguard.inference.tasks import answer
from orderguard.inference.templates import prompted
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import Floats


class EmbedderProbing(Probing):
    def __init__(self, profile: Profile) -> None:
        self.kind, self.answer = "ranking", "vector"
        self.builtin = ("paraphrase",)
        self.noise = {"fp32": 1e-5, "fp16": 1e-3, "int8": 0.005}

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        return prompted(model).tokenizer.encode(text)

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        if second is None:
            return "has no pair to measure its distance from"
        return super().probe_flaw(model, text, None) or super().probe_flaw(model, second, None)

    def score_probes(self, model: Model, probes: Sequence[Probe]) -> Floats:
        texts = list(dict.fromkeys(text for text in chain(*probes) if text))
        embeddings = answer(model, EmbedRequest(texts=texts, normalize=True))
        vectors = {text: np.array(each.vector) for text, each in zip(texts, embeddings, strict=True)}
        return np.array([[vectors[text] @ vectors[second or text]] for text, second in probes])

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        rules, noise = pooling_of(model.profile), self.noise[model.precision]
        postprocess = partial(pool, rules, skip=prompt_tokens(model))
        vectors = run_jobs(model, [Job(encoding, postprocess=postprocess) for encoding in chain(*pairs)])
        cosines = [float(unit(a) @ unit(b)) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        return [Change(1 - cosine > noise, 1 - cosine, f"a cosine of {cosine:.4f}") for cosine in cosines]

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        return unit(pool(pooling_of(profile), output))[None]
