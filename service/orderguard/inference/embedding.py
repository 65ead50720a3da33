"""Embedding: one vector for each text, pooled and normalised as sentence-transformers would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.encoder import EncoderTask, check_side, encode_within_limit, source_results
from orderguard.inference.pipeline import MODULES, embedder_profile
from orderguard.inference.pooling import pool, pooling_of, prompt_tokens, unit, with_prompt
from orderguard.inference.types import Change, Plan, Probing, Request
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import Floats, Side


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: list[float]
    truncated: bool


@dataclass(frozen=True, kw_only=True)
class EmbedRequest(Request[Embedding]):
    task = "embedding"
    truncate: bool = False
    truncation_side: Side | None = None
    """The end to cut, if not the checkpoint's own."""
    prompt_name: str | None = None
    """One of the checkpoint's prompts, in place of its default one."""
    normalize: bool | None = None
    """Whether to scale each vector to length 1. By default the checkpoint decides."""
    dimensions: int | None = None
    """How many of the first values to keep, before normalising."""


class EmbeddingTask(EncoderTask):
    auto_class = "AutoModel"

    def is_declared(self, config: Config) -> bool:
        """True for a sentence-transformers checkpoint, and for a text encoder with no head."""
        headless = config.head.endswith("Model") and not any(word in config.head for word in ("For", "Head"))
        is_encoder = "vocab_size" in config.values and not config.values.get("is_encoder_decoder")
        return MODULES in config.files or (headless and is_encoder)

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        return embedder_profile(config)

    def check_graphs(self, model: Model) -> None:
        if model.traits.output == "logits":
            raise ModelError(
                f"the graph of {model.name} gives logits, not hidden states: "
                "export it with --task feature-extraction"
            )

    def plan(self, model: Model, request: EmbedRequest, limits: ModelOptions) -> Plan[Embedding]:
        rules, dimensions = pooling_of(model.profile), request.dimensions
        check_side(request.truncation_side)
        if dimensions is not None and dimensions < 1:
            raise InvalidInputError(f"`dimensions` must be at least 1, not {dimensions}")
        if request.prompt_name not in (None, *rules.prompts):
            raise InvalidInputError(
                f"{model.name} has no prompt of that name; it has {', '.join(rules.prompts) or 'none'}"
            )
        prompt = rules.prompts.get(request.prompt_name or "", rules.default_prompt)
        skip = prompt_tokens(model, prompt)
        postprocess = partial(pool, rules, skip=skip)
        cuts: list[bool] = []

        def jobs() -> Iterator[Job]:
            for index, text in enumerate(request.texts):
                encoding, cut = encode_within_limit(
                    model,
                    index,
                    with_prompt(rules, prompt, text),
                    truncate=request.truncate,
                    side=request.truncation_side,
                )
                cuts.append(cut)
                yield Job(encoding, postprocess=postprocess, options=f"skip {skip}")

        def answer(pooled: Floats, truncated: bool) -> Embedding:
            if (dimensions or 0) > (size := len(pooled[: rules.dimensions])):
                raise InvalidInputError(
                    f"`dimensions` must be at most {size} for this model, not {dimensions}"
                )
            normalize = rules.normalize if request.normalize is None else request.normalize
            vector = unit(pooled[:dimensions]) if normalize else pooled[:dimensions]
            return Embedding(vector[: rules.dimensions].tolist(), truncated)

        return Plan(
            jobs(),
            lambda vectors: [answer(vector, cut) for vector, cut in zip(vectors, cuts, strict=True)],
        )

    def probing(self, profile: Profile) -> Probing:
        return Probing(
            kind="ranking",
            builtin=("paraphrase",),
            noise={"fp32": 1e-5, "fp16": 1e-3, "int8": 0.005},
            answer="vector",
        )

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        rules = pooling_of(model.profile)
        return model.tokenizer.encode(with_prompt(rules, rules.default_prompt, text))

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        if second is None:
            return "has no pair to measure its distance from"
        return super().probe_flaw(model, text, None) or super().probe_flaw(model, second, None)

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
        """The cosine between each text and its pair."""
        texts = list(dict.fromkeys(text for text in chain(*probes) if text))
        encodings = [self.encode_probe(model, text, None) for text in texts]
        vectors = dict(zip(texts, _directions(model, encodings), strict=True))
        return np.array([[vectors[text] @ vectors[second or text]] for text, second in probes])

    def compare_answers(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[Change]:
        vectors = _directions(model, list(chain(*pairs)))
        noise = self.probing(model.profile).noise[model.precision]
        cosines = [float(a @ b) for a, b in zip(vectors[::2], vectors[1::2], strict=True)]
        return [Change(1 - cosine > noise, 1 - cosine, f"a cosine of {cosine:.4f}") for cosine in cosines]

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        return unit(pool(pooling_of(profile), output))[None]

    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        """Texts, and perhaps a pair and a similarity score for each."""
        rows = read_table(path, ["text"], optional=["pair", "score"], headerless=False)
        for row in rows if any(row["score"] for row in rows) else ():
            if not (row["pair"] and np.isfinite(_number(row["score"]))):
                raise InvalidInputError(f"{path}, line {row.line}: give a pair, and a number as its score")
        return rows

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        ours, theirs = [], []
        for column in ("text", "pair") if rows[0]["score"] else ("text",):
            plan = self.plan(model, EmbedRequest(texts=[row[column] for row in rows]), ModelOptions())
            ours.append(np.stack(list(map(unit, run_jobs(model, plan.jobs)))))
            theirs.append(np.stack(list(map(unit, source_results(plan.jobs, source)))))
        cosines = np.sum(np.multiply(ours, theirs), axis=-1)
        agreement = f"cosine to the source {cosines.mean():.5f} (the least: {cosines.min():.5f})"
        if not rows[0]["score"]:
            return agreement
        scores = np.array([_number(row["score"]) for row in rows])
        own, sources = (_spearman(np.sum(texts * pairs, axis=1), scores) for texts, pairs in (ours, theirs))
        return f"Spearman's correlation {own:.4f} (the source: {sources:.4f}); {agreement}"


def _directions(model: Model, encodings: Sequence[Encoding]) -> list[Floats]:
    """The vectors of texts that begin with the default prompt, at length 1."""
    rules = pooling_of(model.profile)
    postprocess = partial(pool, rules, skip=prompt_tokens(model, rules.default_prompt))
    return list(
        map(unit, run_jobs(model, [Job(encoding, postprocess=postprocess) for encoding in encodings]))
    )


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _spearman(first: Floats, second: Floats) -> float:
    def ranks(values: Floats) -> Any:
        _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
        return (np.cumsum(counts) - counts / 2)[inverse]

    with np.errstate(invalid="ignore", divide="ignore"):
        return float(np.corrcoef(ranks(first), ranks(second))[0, 1])
