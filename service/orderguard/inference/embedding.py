"""Embedding: one vector for each text, pooled and normalised as sentence-transformers would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from pydantic import Field

from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.batching import Job
from orderguard.inference.encoder import TruncationOptions, encode_within_limit
from orderguard.inference.pipeline import embedder_profile, is_embedder
from orderguard.inference.pooling import pool, pooling_of, prompt_tokens, unit
from orderguard.inference.templates import prompted
from orderguard.inference.types import Plan, Request
from orderguard.runtime.config import Config
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Pooling, Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import Floats


@dataclass(frozen=True, slots=True)
class Embedding:
    vector: list[float]
    truncated: bool


class EmbedOptions(TruncationOptions):
    prompt_name: str | None = Field(
        None, description="One of the checkpoint's prompts, in place of its default one."
    )
    normalize: bool | None = Field(
        None, description="Whether vectors get length 1. By default the checkpoint decides."
    )
    dimensions: int | None = Field(
        None, ge=1, description="How many of the first values to keep, before normalising."
    )


class EmbedRequest(EmbedOptions, Request[Embedding]):
    task = "embedding"


class EmbeddingTask:
    auto_class = "AutoModel"
    takes_pairs = False

    def is_declared(self, config: Config) -> bool:
        return is_embedder(config)

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        return embedder_profile(config)

    def check_graphs(self, model: Model) -> None:
        if model.traits.output == "logits":
            raise ModelError(
                f"the graph of {model.name} gives logits, not hidden states: "
                "export it with --task feature-extraction"
            )

    def plan(self, model: Model, request: EmbedRequest, limits: ModelOptions) -> Plan[Embedding]:
        rules = pooling_of(model.profile)
        if request.prompt_name not in (None, *rules.prompts):
            raise InvalidInputError(
                f"`prompt_name` is not a prompt of {model.name}: it has {', '.join(rules.prompts) or 'none'}"
            )
        skip, model = prompt_tokens(model, request.prompt_name), prompted(model, request.prompt_name)
        postprocess = partial(pool, rules, skip=skip)
        cuts: list[bool] = []

        def jobs() -> Iterator[Job]:
            for index, text in enumerate(request.texts):
                encoding, cut = encode_within_limit(
                    model, index, text, truncate=request.truncate, side=request.truncation_side
                )
                cuts.append(cut)
                yield Job(encoding, postprocess=postprocess, options=f"skip {skip}")

        def answers(vectors: Sequence[Floats]) -> list[Embedding]:
            return [
                Embedding(_resized(vector, rules, request).tolist(), cut)
                for vector, cut in zip(vectors, cuts, strict=True)
            ]

        return Plan(jobs(), answers)


def _resized(vector: Floats, rules: Pooling, options: EmbedOptions) -> Floats:
    if (options.dimensions or 0) > len(vector):
        raise InvalidInputError(
            f"`dimensions` must be at most {len(vector)} for this model, not {options.dimensions}"
        )
    if options.normalize is None and options.dimensions is None:
        # sentence-transformers applies `truncate_dim` after Normalize, so its vector is shorter than 1.
        return (unit(vector) if rules.normalize else vector)[: rules.dimensions]
    kept = vector[: options.dimensions or rules.dimensions]
    return unit(kept) if (rules.normalize if options.normalize is None else options.normalize) else kept
