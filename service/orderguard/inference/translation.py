"""Translation: documents are split into sentences, and a search writes each one's translation."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import chain, islice
from pathlib import Path
from statistics import mean
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from orderguard.documents.detection import SAMPLE_CHARACTERS, Detection, detect_language
from orderguard.documents.document import Document, split_document
from orderguard.documents.glossary import Glossary
from orderguard.errors import InvalidInputError, InvalidTextError, ModelError
from orderguard.inference.batching import Job, run_forced, run_jobs
from orderguard.inference.generation import read_generation
from orderguard.inference.languages import (
    choose_direction,
    describe_directions,
    matching_directions,
    read_directions,
    read_language_tokens,
    source_languages,
)
from orderguard.inference.prompts import Prompt
from orderguard.inference.search import Hypothesis, Search, new_search
from orderguard.inference.types import Change, Plan, Probing, Request
from orderguard.languages import ANY, closest_language, language_tag
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding, SourceModel
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.tables.reading import TableRow, read_table
from orderguard.types import FinishReason, Floats, TextFormat

OPTIONAL = Field(exclude_if=lambda value: value is None)
COMPARED_TOKENS = 16
"""How much of two translations is written, however short their source, to see whether they differ."""


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    finish_reason: FinishReason
    source: str | None = None
    """The tag of the language that the text was read as, if the model declares languages."""
    confidence: Annotated[float | None, OPTIONAL] = None
    """From 0 to 1, where `source` was detected."""
    alternatives: Annotated[list[str] | None, OPTIONAL] = None
    """Other translations, best first, where they were asked for."""


@dataclass(frozen=True, kw_only=True)
class TranslateRequest(Request[Translation]):
    task = "translation"
    source: str | None = None
    """Left out or `auto`, it is detected for each text, unless only one language fits."""
    target: str | None = None
    beam_size: int | None = None
    max_tokens: int | None = None
    """The most tokens to write for each sentence."""
    split: bool = True
    format: TextFormat = "text"
    glossary: Mapping[str, str] | None = None
    """Terms and their fixed translations, which come before those of the model's own glossary."""
    attributes: bool = False
    existing: str | None = None
    """An earlier translation of a JSON or YAML catalogue, whose entries are kept."""
    alternatives: int = 0
    """The most other translations to give of each text."""
    detected: Sequence[Detection] | None = None
    """Each text's language, once `route` has found it."""

    def fits(self, model: Model) -> bool:
        return bool(matching_directions(model.profile, self.source, self.target))

    def explain_misfit(self, models: Sequence[Model]) -> str:
        return f"no model has those languages: {'; '.join(map(describe_directions, models))}"

    def needs_routing(self, models: Sequence[Model]) -> bool:
        return bool(self.texts and self.candidate_sources(models))

    def route(self, models: Sequence[Model]) -> list[tuple[list[int], Self]]:
        candidates = self.candidate_sources(models)
        detected = [self.detect(text, candidates) for text in self.texts]

        @functools.cache
        def model_for(language: str) -> str:
            able = [each.name for each in models if matching_directions(each.profile, language, self.target)]
            if len(able) > 1:
                raise InvalidInputError(f"set `model` to one of: {', '.join(able)}")
            return able[0]

        places: dict[str, list[int]] = {}
        for index, detection in enumerate(detected):
            places.setdefault(model_for(detection.language), []).append(index)
        return [
            (
                own,
                replace(
                    self, model=name, texts=[self.texts[i] for i in own], detected=[detected[i] for i in own]
                ),
            )
            for name, own in places.items()
        ]

    def candidate_sources(self, models: Sequence[Model]) -> tuple[str, ...]:
        return sources_to_detect([model.profile for model in models], self.source, self.target)

    def detect(self, text: str, candidates: tuple[str, ...]) -> Detection:
        if self.format != "text":  # Markup and keys are in English, whatever the text is in.
            document = split_document(text, format=self.format, language=None, fits=lambda sentence: True)
            text = " ".join(islice(document, SAMPLE_CHARACTERS))
        return detect_language(text, candidates)


def sources_to_detect(profiles: Sequence[Profile], source: str | None, target: str | None) -> tuple[str, ...]:
    """The languages to detect among. There are none if the source is given, or can only be one."""
    if source not in (None, "", "auto"):
        return ()
    codes = dict.fromkeys(code for profile in profiles for code in source_languages(profile, target))
    return tuple(codes) if ANY in codes or len(set(map(language_tag, codes))) > 1 else ()


class TranslationTask:
    auto_class = "AutoModelForSeq2SeqLM"
    takes_pairs = False

    def is_declared(self, config: Config) -> bool:
        generates = "For" not in config.head or config.head.endswith("ForConditionalGeneration")
        return generates and bool(config.values.get("is_encoder_decoder"))

    def read_profile(self, config: Config, tokenizer: Tokenizer) -> Profile:
        return config.profile(
            task="translation",
            directions=read_directions(config, tokenizer),
            languages=read_language_tokens(config, tokenizer),
            generation=read_generation(config),
        )

    def check_graphs(self, model: Model) -> None:
        if not model.traits.has_decoder:
            raise ModelError(f"{model.name} is a translator, but has no decoder_model.onnx")

    def plan(self, model: Model, request: TranslateRequest, limits: ModelOptions) -> Plan[Translation]:
        rules, limit = model.generation, model.profile.max_length
        beam_size = _within("beam_size", request.beam_size, limits.max_beam_size)
        max_tokens = _within("max_tokens", request.max_tokens, rules.max_tokens)
        if request.alternatives < 0:
            raise InvalidInputError(f"`alternatives` must be 0 or more, not {request.alternatives}")
        widened = min(request.alternatives + 1, limits.max_beam_size)
        beam_size = beam_size or max(limits.beam_size or rules.beam_size, widened)
        candidates = request.candidate_sources([model])
        prompt_for = functools.cache(functools.partial(_prompt, model, target=request.target))
        if not (candidates and request.texts):
            prompt_for(next(iter(candidates), request.source))  # Refuses wrong languages, even with no text.
        encode = functools.lru_cache(1024)(Prompt.encode)
        planned: list[tuple[Document, Prompt, Detection | None]] = []

        glossary = Glossary(request.glossary or {})

        def jobs() -> Iterator[Job]:
            for index, text in enumerate(request.texts):
                detection = request.detected[index] if request.detected else None
                detection = detection or (request.detect(text, candidates) if candidates else None)
                prompt = prompt_for(detection.language if detection else request.source)
                target = language_tag(request.target or prompt.target) or None
                glossaries = [glossary, *(limits.glossary.into(target) if limits.glossary else ())]
                document = _split(
                    text, request, prompt, functools.partial(encode, prompt), target, glossaries
                )
                planned.append((document, prompt, detection))
                options = f"{beam_size} {max_tokens} {prompt.rules.model_dump_json()}"
                for sentence in document:
                    if len((encoding := encode(prompt, sentence)).ids) > limit:
                        raise InvalidTextError(
                            index,
                            f"has {len(encoding.ids)} tokens, and {model.name} takes {limit}: "
                            "shorten it, or let `split` be true",
                        )
                    # The unknown token decodes to nothing, so the letter that it stands for would vanish.
                    avoided = model.tokenizer.unknown_ids
                    search = new_search(
                        prompt.rules, beam_size=beam_size, max_tokens=max_tokens, avoided=avoided
                    )
                    yield Job(encoding, search, options=options)

        def answers(results: Sequence[Hypothesis]) -> list[Translation]:
            remaining, translations = iter(results), []
            for document, prompt, detection in planned:
                sentences = list(islice(remaining, len(document.sentences)))
                text = document.join([prompt.decode(sentence.ids) for sentence in sentences])
                cut = any(sentence.finish_reason == "length" for sentence in sentences)
                others = _alternatives(document, sentences, prompt, text)
                translations.append(
                    Translation(
                        text,
                        "length" if cut else "stop",
                        source=language_tag(prompt.language) or None,
                        confidence=detection.confidence if detection else None,
                        alternatives=list(islice(others, min(request.alternatives, beam_size)))
                        if request.alternatives
                        else None,
                    )
                )
            return translations

        return Plan(jobs(), answers)

    def probing(self, profile: Profile) -> Probing:
        return Probing(
            kind="translation",
            builtin=("translation",) if profile.directions or profile.languages else (),
            builtin_scope="models that translate between English, German, French and Spanish",
            # Blind int8 models put the log-probabilities of two orders up to 1.2 apart.
            noise={"fp32": 1e-2, "fp16": 0.25, "int8": 3.0},
            answer="translation",
        )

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

    def score_probes(self, model: Model, probes: Sequence[tuple[str, str | None]]) -> Floats:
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
        runs = [(job, job.search) for job in plan.jobs if job.search and not job.search.successor]
        inputs = [
            (job.encoding, [search.rules.start_id, *job.result.ids][: search.max_tokens])
            for job, search in runs
        ]
        same = [
            search.follow(logits) == job.result
            for (job, search), logits in zip(runs, source(inputs), strict=True)
        ]
        return f"greedy BLEU {bleu:.1f}; the same tokens as the source on {mean(same or [1]):.2%}"


def _within(name: str, value: int | None, most: int) -> int | None:
    if value is not None and not 1 <= value <= most:
        raise InvalidInputError(f"`{name}` must be from 1 to {most} for this model, not {value}")
    return value


def _prompt(model: Model, source: str | None, *, target: str | None) -> Prompt:
    direction = choose_direction(model, source, target)
    # A group's direction does not say which of its languages the text is in.
    known = source_languages(model.profile, target)
    asked = None if source == "auto" else source
    language = (closest_language(asked, known) or asked) if asked else direction.source
    return replace(Prompt.of(model, direction), language=language)


def _split(
    text: str,
    request: TranslateRequest,
    prompt: Prompt,
    encode: Callable[[str], Encoding],
    target: str | None,
    glossaries: Sequence[Glossary],
) -> Document:
    return split_document(
        text,
        format=request.format,
        language=prompt.language or None,
        fits=lambda sentence: len(encode(sentence).ids) <= prompt.model.profile.max_length,
        knows=prompt.knows,
        split=request.split,
        target=target,
        glossaries=glossaries,
        attributes=request.attributes,
        existing=request.existing,
    )


def _alternatives(
    document: Document, sentences: Sequence[Hypothesis], prompt: Prompt, best: str
) -> Iterator[str]:
    """The document with each sentence's second hypothesis, then its third, and so on, without repeats."""
    seen = {best}
    ranked = [
        [each for each in sentence.alternatives if each.finish_reason in ("stop", sentence.finish_reason)]
        for sentence in sentences
    ]
    for rank in range(max(map(len, ranked), default=0)):
        chosen = (
            others[rank] if rank < len(others) else own for own, others in zip(sentences, ranked, strict=True)
        )
        if (text := document.join([prompt.decode(each.ids) for each in chosen])) not in seen:
            seen.add(text)
            yield text
