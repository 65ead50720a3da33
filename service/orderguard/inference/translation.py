"""Translation: documents are split into sentences, and a search writes each one's translation."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice
from typing import Annotated, Self

from pydantic import Field, InstanceOf, SkipValidation

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.detection import is_already_in
from orderguard.documents.document import split_document
from orderguard.documents.glossary import Glossary, GlossaryFile
from orderguard.documents.segments import without_placeholders
from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.batching import Job
from orderguard.inference.drafts import Draft
from orderguard.inference.generation import read_generation
from orderguard.inference.languages import (
    choose_direction,
    describe_directions,
    matching_directions,
    needs_no_translation,
    read_directions,
    read_language_tokens,
    source_languages,
)
from orderguard.inference.prompts import Prompt
from orderguard.inference.retries import Searches
from orderguard.inference.routing import Router, Source, has_choice
from orderguard.inference.search import Hypothesis
from orderguard.inference.types import Options, Plan, Request
from orderguard.languages import ANY, closest_language, language_tag
from orderguard.runtime.config import Config
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.runtime.tokenizer import Tokenizer
from orderguard.settings import ModelOptions
from orderguard.types import FinishReason, TextFormat

log = logging.getLogger(__name__)

OPTIONAL = Field(exclude_if=lambda value: value is None)


@dataclass(frozen=True, slots=True)
class Translation:
    text: str
    finish_reason: FinishReason
    """`length` if a sentence ran out of tokens, and `incomplete` if some text is missing or untranslated."""
    source: str | None = None
    """The tag of the language that the text was read as, if the model declares languages."""
    confidence: Annotated[float | None, OPTIONAL] = None
    """From 0 to 1, where detection chose `source` over another language."""
    alternatives: Annotated[list[str] | None, OPTIONAL] = None
    """Other translations, best first, where they were asked for."""
    short_sentences: Annotated[list[str] | None, OPTIONAL] = None
    """The sentences whose translations have no words, or are far too short."""
    untranslated_lines: Annotated[list[int] | None, OPTIONAL] = None
    """Where passages start that keep their source text, since their markup would have changed."""


class TranslateOptions(Options):
    source: str | None = Field(
        None, description="The language to translate from. Left out or auto, it is detected."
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
    glossary_file: InstanceOf[GlossaryFile] | None = None
    """Terms in several languages, of which some must fit the direction."""
    detected: SkipValidation[Sequence[Source] | None] = None
    """Each text's language, once `route` has found it."""

    def fits(self, model: Model) -> bool:
        languages = model.profile, self.source, self.target
        return bool(matching_directions(*languages)) or needs_no_translation(*languages)

    def explain_misfit(self, models: Sequence[Model]) -> str:
        return f"no model has those languages: {'; '.join(map(describe_directions, models))}"

    def needs_routing(self, models: Sequence[Model]) -> bool:
        if any(needs_no_translation(model.profile, self.source, self.target) for model in models):
            return True
        # Also for one model with one source: the detector is too slow to load for the event loop.
        candidates = Router(models, self.source, self.target).candidates if self.texts else ()
        return bool(candidates) and (has_choice(candidates) or sum(map(self.fits, models)) == 1)

    def route(self, models: Sequence[Model]) -> list[tuple[list[int], Self]]:
        router = Router(models, self.source, self.target)
        if not router.candidates:
            model = router.model_for(self.source or "")
            return [(list(range(len(self.texts))), self.model_copy(update={"model": model}))]
        detected = [router.detect(index, text, self.format) for index, text in enumerate(self.texts)]
        places: dict[str, list[int]] = {}
        for index, detection in enumerate(detected):
            places.setdefault(router.model_for(detection.language), []).append(index)
        parts = []
        for name, own in places.items():
            texts, found = [self.texts[i] for i in own], [detected[i] for i in own]
            parts.append((own, self.model_copy(update={"model": name, "texts": texts, "detected": found})))
        return parts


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
        planner = _Planner(model, request, limits)
        return Plan(planner.jobs(), planner.answers)


class _Planner:
    """One request's jobs, and its answers from their results."""

    def __init__(self, model: Model, request: TranslateRequest, limits: ModelOptions) -> None:
        self._model, self._request, self._limits = model, request, limits
        rules, widened = model.generation, min(request.alternatives + 1, limits.max_beam_size)
        beam_size = _within("beam_size", request.beam_size, limits.max_beam_size)
        self._beam_size = beam_size or max(limits.beam_size or rules.beam_size, widened)
        self._max_tokens = _within("max_tokens", request.max_tokens, rules.max_tokens)
        self._router = Router([model], request.source, request.target)
        self._glossary = Glossary(request.glossary or {})
        self._searches: dict[str | None, Searches | None] = {}
        self._drafts: list[tuple[Draft, str, float | None]] = []
        # Refuses wrong languages, even with no text.
        if not (request.texts and has_choice(self._router.candidates)):
            self._searches_from(next(iter(self._router.candidates), request.source))
        self._check_glossaries()

    def jobs(self) -> Iterator[Job]:
        for index, text in enumerate(self._request.texts):
            stop_if_cancelled()
            yield from self._text_jobs(index, text)

    def answers(self, results: Sequence[Hypothesis]) -> list[Translation]:
        remaining, translations = iter(results), []
        most = min(self._request.alternatives, self._beam_size)
        for draft, language, confidence in self._drafts:
            draft.take(remaining)
            text = draft.text()
            translations.append(
                Translation(
                    text,
                    draft.finish_reason,
                    source=language_tag(language) or None,
                    confidence=confidence,
                    short_sentences=draft.sentences_that_ended("incomplete") or None,
                    untranslated_lines=sorted(draft.document.untranslated_lines) or None,
                    alternatives=list(islice(draft.alternatives(text), most)) if most else None,
                )
            )
        return translations

    def _text_jobs(self, index: int, text: str) -> Iterator[Job]:
        request, router = self._request, self._router
        detection = request.detected[index] if request.detected else None
        if router.candidates and not detection:
            detection = router.detect(index, text, request.format)
        source = detection.language if detection else request.source
        is_unread = bool(source and detection and not (router.translates(source) or router.is_target(source)))
        searches = None if is_unread else self._searches_from(source)
        language = searches.prompt.language if searches else source or ""
        target = language_tag(request.target or (searches.prompt.target if searches else router.target))
        document = split_document(
            text,
            format=request.format,
            language=language or None,
            fits=searches.fits if searches else lambda sentence: True,
            knows=searches.prompt.knows if searches else lambda character: True,
            split=request.split,
            target=target or None,
            glossaries=self._glossaries(language, target) if searches else (),
            attributes=request.attributes,
            existing=request.existing,
        )
        draft = Draft(document, searches, is_unread)
        self._drafts.append((draft, language, detection.confidence if detection else None))

        def keeps(sentence: str) -> bool:
            return bool(detection) and is_already_in(target, without_placeholders(sentence), language)

        return draft.jobs(index, keeps)

    def _searches_from(self, source: str | None) -> Searches | None:
        """None if the source is the target."""
        if source not in self._searches:
            model, request, searches = self._model, self._request, None
            if not self._router.is_target(source):
                prompt = _prompt(model, source, request.target)
                searches = Searches(prompt, self._beam_size, self._max_tokens, retries=request.split)
            self._searches[source] = searches
        return self._searches[source]

    def _glossaries(self, source: str, target: str) -> list[Glossary]:
        files = filter(None, [self._request.glossary_file, self._limits.glossary])
        return [self._glossary, *filter(None, (file.between(source, target) for file in files))]

    def _check_glossaries(self) -> None:
        """A request's own file must fit. The model's may be meant for its other directions."""
        sources, target = self._router.candidates or (self._request.source or "",), self._router.target
        for file in filter(None, [self._request.glossary_file, self._limits.glossary]):
            if ANY not in sources and all(file.between(source, target) is None for source in sources):
                misfit = file.explain_misfit(language_tag(sources[0]) if len(sources) == 1 else None, target)
                if file is self._request.glossary_file:
                    raise InvalidInputError(misfit)
                _warn_once(misfit)


@lru_cache(256)
def _warn_once(message: str) -> None:
    log.warning(message)


def _within(name: str, value: int | None, most: int) -> int | None:
    if value is not None and not 1 <= value <= most:
        raise InvalidInputError(f"`{name}` must be from 1 to {most} for this model, not {value}")
    return value


def _prompt(model: Model, source: str | None, target: str | None) -> Prompt:
    direction = choose_direction(model, source, target)
    # A group's direction does not say which of its languages the text is in.
    known = source_languages(model.profile, target)
    asked = None if source == "auto" else source
    language = (closest_language(asked, known) or asked) if asked else direction.source
    return replace(Prompt.of(model, direction), language=language)
