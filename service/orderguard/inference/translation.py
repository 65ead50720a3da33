"""Translation: documents are split into sentences, and a search writes each one's translation."""

import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mean

import numpy as np

from orderguard.errors import InvalidInputError, InvalidTextError, ModelError
from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.languages import choose_direction, describe_directions, matching_directions
from orderguard.inference.search import Hypothesis, Search, new_search
from orderguard.inference.types import Plan, Probing, Request
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Direction, Generation, Profile
from orderguard.runtime.tokenizer import MarianTokenizer, Tokenizer, known_characters
from orderguard.settings import ModelOptions
from orderguard.text.documents import Document, split_document
from orderguard.text.tables import TableRow, read_table
from orderguard.types import FinishReason, Floats, TextFormat

# These need a language token chosen per request, and would answer in the wrong language without it.
NEED_LANGUAGE_TOKENS = {"m2m_100", "mbart", "nllb-moe"}
COMPARED_TOKENS = 16
"""How much of two translations is written to see whether they differ."""


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    finish_reason: FinishReason


@dataclass(frozen=True, kw_only=True)
class TranslateRequest(Request[Translation]):
    task = "translation"
    source: str | None = None
    target: str | None = None
    beam_size: int | None = None
    max_tokens: int | None = None
    """The most tokens to write for each sentence."""
    split: bool = True
    format: TextFormat = "text"

    def fits(self, model: Model) -> bool:
        return bool(matching_directions(model.profile, self.source, self.target))

    def explain_misfit(self, models: Sequence[Model]) -> str:
        return f"no model has those languages: {'; '.join(map(describe_directions, models))}"


class TranslationTask:
    auto_class = "AutoModelForSeq2SeqLM"
    takes_pairs = False

    def is_declared(self, config: Config) -> bool:
        generates = "For" not in config.head or config.head.endswith("ForConditionalGeneration")
        return generates and bool(config.values.get("is_encoder_decoder"))

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        if config.family in NEED_LANGUAGE_TOKENS:
            raise ModelError(f"{config.family} translators are not supported: use T5, Marian or BART")
        return config.profile(
            task="translation", directions=_directions(config, tokenizer), generation=_generation(config)
        )

    def check_graphs(self, model: Model) -> None:
        if not hasattr(model.engine, "start"):
            raise ModelError(f"{model.name} is a translator, but has no decoder_model.onnx")

    def plan(self, model: Model, request: TranslateRequest, limits: ModelOptions) -> Plan[Translation]:
        direction = choose_direction(model, request.source, request.target)
        rules, limit = model.generation, model.profile.max_length
        beam_size = _within("beam_size", request.beam_size, limits.max_beam_size) or limits.beam_size
        max_tokens = _within("max_tokens", request.max_tokens, rules.max_tokens)
        encode = functools.lru_cache(1024)(
            lambda sentence: model.tokenizer.encode(direction.prefix + sentence)
        )
        documents: list[Document] = []

        def jobs() -> Iterator[Job]:
            for index, text in enumerate(request.texts):
                document = split_document(
                    text,
                    format=request.format,
                    language=direction.source or None,
                    fits=lambda sentence: len(encode(sentence).ids) <= limit,
                    knows=known_characters(model.tokenizer),
                    split=request.split,
                )
                documents.append(document)
                for encoding in map(encode, document.sentences):
                    if len(encoding.ids) > limit:
                        raise InvalidTextError(
                            index,
                            f"has {len(encoding.ids)} tokens, and {model.name} takes {limit}: "
                            "shorten it, or let `split` be true",
                        )
                    yield Job(encoding, new_search(rules, beam_size=beam_size, max_tokens=max_tokens))

        def answers(results: Sequence[Hypothesis]) -> list[Translation]:
            remaining, translations = iter(results), []
            for document in documents:
                sentences = list(islice(remaining, len(document.sentences)))
                text = document.join([model.tokenizer.decode(sentence.ids) for sentence in sentences])
                cut = any(sentence.finish_reason == "length" for sentence in sentences)
                translations.append(Translation(text, "length" if cut else "stop"))
            return translations

        return Plan(jobs(), answers)

    def probing(self, profile: Profile) -> Probing:
        return Probing(
            kind="translation",
            builtin=("translation",) if profile.directions else (),
            builtin_scope="models that declare English to German, French or Spanish",
            # Blind int8 models put the log-probabilities of two orders up to 1.2 apart.
            noise={"fp32": 1e-2, "fp16": 0.25, "int8": 3.0},
            answer="translation",
        )

    def encode_probe(self, model: Model, text: str, second: str | None) -> Encoding:
        return model.tokenizer.encode(text)

    def probe_flaw(self, model: Model, text: str, second: str | None) -> str | None:
        if len(model.tokenizer.encode(text).ids) > model.profile.max_length:
            return f"is longer than the model's {model.profile.max_length} tokens"
        if len(model.tokenizer.encode_target(second or "")) > model.generation.max_tokens:
            return f"has a target longer than the model's {model.generation.max_tokens} tokens"
        return None

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
        """The log-probability of each target. Translators repair odd input, so output proves nothing."""
        sources = [model.tokenizer.encode(text) for text, _ in probes]
        targets = [model.tokenizer.encode_target(target or "") for _, target in probes]

        def log_probability(index: int, step: int, logits: Floats) -> float:
            shifted = logits - logits.max()
            return float(shifted[targets[index][step]] - np.log(np.exp(shifted).sum()))

        return np.array([[sum(steps)] for steps in run_forced(model, sources, targets, log_probability)])

    def answers_differ(self, model: Model, pairs: Sequence[tuple[Encoding, Encoding]]) -> list[bool]:
        rules = model.generation
        jobs = [
            Job(source, Search(rules, min(COMPARED_TOKENS, rules.max_tokens))) for source in chain(*pairs)
        ]
        written = run_jobs(model, jobs)
        return [a != b for a, b in zip(written[::2], written[1::2], strict=True)]

    def comparable(self, profile: Profile, output: Floats) -> Floats:
        return output

    def read_examples(self, path: Path, profile: Profile) -> list[TableRow]:
        return read_table(path, ["source", "target"])

    def evaluate(
        self, model: Model, rows: Sequence[TableRow], source: SourceModel, target: str | None
    ) -> str:
        from sacrebleu.metrics.bleu import BLEU  # It comes with the export extra.

        request = TranslateRequest(
            texts=[row["source"] for row in rows], target=target, beam_size=1, split=False
        )
        plan = self.plan(model, request, ModelOptions())
        texts = [translation.text for translation in plan.answers(run_jobs(model, plan.jobs))]
        bleu = BLEU().corpus_score(texts, [[row["target"] for row in rows]]).score
        search = new_search(model.generation, beam_size=1)
        inputs = [
            (job.encoding, [search.rules.start_id, *job.result.ids][: search.max_tokens]) for job in plan.jobs
        ]
        same = [
            search.follow(logits) == job.result for job, logits in zip(plan.jobs, source(inputs), strict=True)
        ]
        return f"greedy BLEU {bleu:.1f}; the same tokens as the source on {mean(same or [1]):.2%}"


def _within(name: str, value: int | None, most: int) -> int | None:
    if value is not None and not 1 <= value <= most:
        raise InvalidInputError(f"`{name}` must be from 1 to {most} for this model, not {value}")
    return value


def _directions(config: Config, tokenizer: Tokenizer) -> tuple[Direction, ...]:
    """The languages that T5's prompts, Marian's tags or the tokenizer's settings declare."""
    tasks = config.values.get("task_specific_params") or {}
    if prompted := [match for task in tasks if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", task))]:
        return tuple(
            Direction(source=task[1], target=task[2], prefix=tasks[task[0]].get("prefix", ""))
            for task in prompted
        )
    source, target = config.tokenizer.get("source_lang"), config.tokenizer.get("target_lang")
    if isinstance(tokenizer, MarianTokenizer):
        tags = [tag for piece in tokenizer.vocabulary() if (tag := tokenizer.LANGUAGE.fullmatch(piece))]
        if tags:
            return tuple(
                Direction(source=source or "mul", target=tag[1], prefix=f"{tag[0]} ") for tag in tags
            )
    return (Direction(source=source, target=target),) if source and target else ()


def _generation(config: Config) -> Generation:
    stored = config.files.json("generation_config.json") or config.values
    rules = {key: value for key, value in stored.items() if value is not None}
    end_id = rules.get("eos_token_id", config.values.get("eos_token_id"))
    if isinstance(end_id, list):
        end_id = end_id[0]
    start_id = rules.get("decoder_start_token_id", config.values.get("decoder_start_token_id"))
    # max_length counts the start token, and 20 is a default that old configs were saved with.
    length = rules.get("max_length", 20)
    default_tokens = rules.get("max_new_tokens") or (config.positions if length == 20 else length - 1)
    banned = [*rules.get("bad_words_ids", ()), *([token] for token in rules.get("suppress_tokens", ()))]
    return Generation(
        start_id=config.values["pad_token_id"] if start_id is None else start_id,
        end_id=end_id,
        max_tokens=config.positions,
        default_tokens=min(default_tokens, config.positions),
        first_id=rules.get("forced_bos_token_id"),
        forces_end="forced_eos_token_id" in rules,
        banned=tuple(tuple(words) for words in banned if words != [end_id]),
        beam_size=rules.get("num_beams", 1),
        length_penalty=rules.get("length_penalty", 1.0),
        early_stopping=rules.get("early_stopping", False),
        min_tokens=rules.get("min_new_tokens") or max(0, rules.get("min_length", 0) - 1),
        no_repeat_ngram_size=rules.get("no_repeat_ngram_size", 0),
        repetition_penalty=rules.get("repetition_penalty", 1.0),
    )
