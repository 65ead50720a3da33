"""Embedding: one vector for each text, pooled and normalised as sentence-transformers would."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.batching import Job, run_jobs
from orderguard.inference.encoder import EncoderTask, check_side, encode_within_limit, source_results
from orderguard.inference.types import Change, Plan, Probing, Request
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.files import Files
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Pooling, PoolingMode, Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import Floats, Side

log = logging.getLogger(__name__)

MODULES = "modules.json"
MODE_FLAGS: dict[str, PoolingMode] = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
"""How older checkpoints name their modes, in the order of the vector."""
UNSUPPORTED_OPTIONS = ("processing_kwargs", "query_length", "document_length", "query_expansion")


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
        files = config.files
        transformer, general = map(
            files.json, ("sentence_bert_config.json", "config_sentence_transformers.json")
        )
        _check_transformer(transformer)
        prompts = {name: prompt or "" for name, prompt in (general.get("prompts") or {}).items()}
        default = general.get("default_prompt_name")
        pooling = Pooling(
            **_read_modules(files),
            lowercase=transformer.get("do_lower_case", False),
            dimensions=general.get("truncate_dim"),
            prompts=prompts,
            default_prompt=prompts[default] if default else "",
        )
        return config.profile(task="embedding", max_length=transformer.get("max_seq_length"), pooling=pooling)

    def check_graphs(self, model: Model) -> None:
        if getattr(model.engine, "output", "logits") == "logits":
            raise ModelError(
                f"the graph of {model.name} gives logits, not hidden states: "
                "export it with --task feature-extraction"
            )

    def plan(self, model: Model, request: EmbedRequest, limits: ModelOptions) -> Plan[Embedding]:
        rules, dimensions = _rules(model.profile), request.dimensions
        check_side(request.truncation_side)
        if dimensions is not None and dimensions < 1:
            raise InvalidInputError(f"`dimensions` must be at least 1, not {dimensions}")
        if request.prompt_name not in (None, *rules.prompts):
            raise InvalidInputError(
                f"{model.name} has no prompt of that name; it has {', '.join(rules.prompts) or 'none'}"
            )
        prompt = rules.prompts.get(request.prompt_name or "", rules.default_prompt)
        skip = _prompt_tokens(model, prompt)
        pool = partial(_pool, rules, skip=skip)
        cuts: list[bool] = []

        def jobs() -> Iterator[Job]:
            for index, text in enumerate(request.texts):
                encoding, cut = encode_within_limit(
                    model,
                    index,
                    _cased(rules, prompt + text),
                    truncate=request.truncate,
                    side=request.truncation_side,
                )
                cuts.append(cut)
                yield Job(encoding, postprocess=pool, options=f"skip {skip}")

        def answer(pooled: Floats, truncated: bool) -> Embedding:
            if (dimensions or 0) > (size := len(pooled[: rules.dimensions])):
                raise InvalidInputError(
                    f"`dimensions` must be at most {size} for this model, not {dimensions}"
                )
            normalize = rules.normalize if request.normalize is None else request.normalize
            vector = _unit(pooled[:dimensions]) if normalize else pooled[:dimensions]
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
        rules = _rules(model.profile)
        return model.tokenizer.encode(_cased(rules, rules.default_prompt + text))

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
        return _unit(_pool(_rules(profile), output))[None]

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
            ours.append(np.stack(list(map(_unit, run_jobs(model, plan.jobs)))))
            theirs.append(np.stack(list(map(_unit, source_results(plan.jobs, source)))))
        cosines = np.sum(np.multiply(ours, theirs), axis=-1)
        agreement = f"cosine to the source {cosines.mean():.5f} (the least: {cosines.min():.5f})"
        if not rows[0]["score"]:
            return agreement
        scores = np.array([_number(row["score"]) for row in rows])
        own, sources = (_spearman(np.sum(texts * pairs, axis=1), scores) for texts, pairs in (ours, theirs))
        return f"Spearman's correlation {own:.4f} (the source: {sources:.4f}); {agreement}"


def _read_modules(files: Files) -> dict[str, Any]:
    """The pooling that the checkpoint's list of modules describes."""
    if MODULES not in files:
        log.warning("%s has no %s, so its tokens are averaged and not normalised", files.folder, MODULES)
        return {}
    modules = files.json_list(MODULES)
    for module, expected in zip_longest(modules, ["Transformer", "Pooling", "Normalize"][: len(modules)]):
        if not re.fullmatch(rf"sentence_transformers\..*\.{expected}", module["type"]):
            raise ModelError(
                f"{files.folder / MODULES} has the module {module['type']}, which is not supported: "
                "only a Transformer, then Pooling, then perhaps Normalize"
            )
    if len(modules) < 2 or not (stored := files.json(f"{modules[1]['path']}/config.json")):
        raise ModelError(f"{files.folder} has no config.json for its Pooling module")
    named = stored.get("pooling_mode") or [mode for flag, mode in MODE_FLAGS.items() if stored.get(flag)]
    modes = [named] if isinstance(named, str) else named or ["mean"]
    if unknown := [mode for mode in modes if mode not in MODE_FLAGS.values()]:
        raise ModelError(f"{files.folder} pools by {unknown[0]!r}, which is not supported")
    return {
        "modes": modes,
        "include_prompt": stored.get("include_prompt", True),
        "normalize": len(modules) == 3,
    }


def _check_transformer(options: dict[str, Any]) -> None:
    """Refuses the Transformer module's options that would change the vectors."""
    unsupported = [name for name in UNSUPPORTED_OPTIONS if options.get(name)]
    if options.get("transformer_task", "feature-extraction") != "feature-extraction":
        unsupported.append("transformer_task")
    if "message" in (options.get("modality_config") or ()):
        unsupported.append("a chat template")
    if unsupported:
        raise ModelError(f"sentence_bert_config.json sets {unsupported[0]}, which is not supported")


def _rules(profile: Profile) -> Pooling:
    assert profile.pooling
    return profile.pooling


def _cased(rules: Pooling, text: str) -> str:
    return text.lower() if rules.lowercase else text


def _prompt_tokens(model: Model, prompt: str) -> int:
    """How many of a text's first tokens are left out of its vector."""
    rules = _rules(model.profile)
    if rules.include_prompt or not prompt:
        return 0
    ids = model.tokenizer.encode(_cased(rules, prompt)).ids
    return len(ids) - (ids[-1] in model.tokenizer.special_ids)


def _pool(rules: Pooling, states: Floats, skip: int = 0) -> Floats:
    """One vector from a text's [tokens, width]. Some foreign graphs have pooled it already."""
    if states.ndim == 1:
        return states
    skip = min(skip, len(states) - 1)
    tokens = states[skip:]

    def pooled(mode: PoolingMode) -> Any:
        if mode in ("cls", "lasttoken"):
            return tokens[0 if mode == "cls" else -1]
        if mode == "max":
            return tokens.max(axis=0)
        if mode == "weightedmean":
            return np.average(tokens, axis=0, weights=np.arange(skip, len(states), dtype=np.float32) + 1)
        return tokens.sum(axis=0) / len(tokens) ** (1 if mode == "mean" else 0.5)

    return np.concatenate([pooled(mode) for mode in rules.modes])


def _unit(vector: Floats) -> Floats:
    return vector / max(float(np.sqrt(np.square(vector).sum())), 1e-12)


def _directions(model: Model, encodings: Sequence[Encoding]) -> list[Floats]:
    """The vectors of texts that begin with the default prompt, at length 1."""
    rules = _rules(model.profile)
    pool = partial(_pool, rules, skip=_prompt_tokens(model, rules.default_prompt))
    return list(map(_unit, run_jobs(model, [Job(encoding, postprocess=pool) for encoding in encodings])))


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
