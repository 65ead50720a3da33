"""Translation: documents are split into sentences, and a search writes each one's translation."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Annotated, Self

from pydantic import Field, SkipValidation

from orderguard.documents.detection import SAMPLE_CHARACTERS, Detection, detect_language
from orderguard.documents.document import Document, split_document
from orderguard.documents.glossary import Glossary
from orderguard.errors import InvalidInputError, InvalidTextError, ModelError
from orderguard.inference.batching import Job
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
from orderguard.inference.search import Hypothesis, new_search
from orderguard.inference.types import Options, Plan, Request
from orderguard.languages import ANY, closest_language, language_tag
from orderguard.runtime.config import Config
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import FinishReason, TextFormat

OPTIONAL = Field(exclude_if=lambda value: value is None)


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
    untranslated_lines: Annotated[list[int] | None, OPTIONAL] = None
    """Where passages start that keep their source text, since their markup would have changed."""


class TranslateOptions(Options):
    source: str | None = Field(
        None, description="The language to translate from. Left out or auto, it is detected if several fit."
    )
    target: str | None = Field(None, description="The language to translate to.")
    beam_size: int | None = Field(None, ge=1, description="The default is the model's.")
    max_tokens: int | None = Field(None, ge=1, description="The most tokens to write for each sentence.")
    split: bool = Field(True, description="Translate sentence by sentence, and not each text whole.")
    format: TextFormat = Field("text", description="What kind of document each text is.")
    glossary: dict[str, str] | None = Field(
        None, description="Terms, each with its fixed translation. An empty one keeps the term."
    )
    attributes: bool = Field(
        False, description="In HTML, also translate alt, title and placeholder, and set lang."
    )
    alternatives: int = Field(0, ge=0, description="The most other translations to give of each text.")


class TranslateRequest(TranslateOptions, Request[Translation]):
    task = "translation"
    existing: str | None = None
    """An earlier translation of a JSON or YAML catalogue, whose entries are kept."""
    detected: SkipValidation[Sequence[Detection] | None] = None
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
        parts = []
        for name, own in places.items():
            texts, found = [self.texts[i] for i in own], [detected[i] for i in own]
            parts.append((own, self.model_copy(update={"model": name, "texts": texts, "detected": found})))
        return parts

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
                            "shorten it, or turn `split` on",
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
                        untranslated_lines=sorted(document.untranslated_lines) or None,
                        alternatives=list(islice(others, min(request.alternatives, beam_size)))
                        if request.alternatives
                        else None,
                    )
                )
            return translations

        return Plan(jobs(), answers)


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
