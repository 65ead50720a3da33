"""Finds the language of each text to translate, and the model that reads it."""

from collections.abc import Sequence
from typing import NamedTuple

from orderguard.documents.detection import detect_source
from orderguard.documents.document import split_document
from orderguard.documents.segments import Phrase, without_placeholders
from orderguard.errors import InvalidInputError, InvalidTextError
from orderguard.inference.languages import (
    describe_directions,
    matching_directions,
    needs_no_translation,
    only_target,
    source_languages,
)
from orderguard.languages import ANY, language_name, language_tag
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Profile
from orderguard.types import TextFormat


class Source(NamedTuple):
    language: str
    confidence: float | None = None
    """From 0 to 1, where detection chose it over another language."""


def candidate_sources(profiles: Sequence[Profile], source: str | None, target: str | None) -> tuple[str, ...]:
    """The languages that the models read. There are none to detect among if the source is given."""
    codes = (code for profile in profiles for code in source_languages(profile, target))
    return tuple(dict.fromkeys(codes)) if source in (None, "", "auto") else ()


def has_choice(languages: Sequence[str]) -> bool:
    return ANY in languages or len(set(map(language_tag, languages))) > 1


class Router:
    """The choice among some models, for one request's `source` and `target`."""

    def __init__(self, models: Sequence[Model], source: str | None, target: str | None) -> None:
        profiles = [model.profile for model in models]
        self._models, self._asked_source, self._asked_target = models, source, target
        self.target = only_target(profiles, source, target)
        self.candidates = candidate_sources(profiles, source, target)
        self._known_readers: dict[str, list[Model]] = {}

    def detect(self, index: int, text: str, format: TextFormat) -> Source:
        """The language of a text's prose, since markup, keys and addresses are English in any text."""
        document = split_document(text, format=format, language=None, fits=lambda sentence: True)
        prose = (without_placeholders(each) for each in document if not isinstance(each, Phrase))
        detection = detect_source(prose, self.candidates, self.target)
        # Where the caller left the source out, one quotation must not stop a batch or a file.
        language = detection.language
        if self._asked_source == "auto" and not (self.translates(language) or self.is_target(language)):
            raise InvalidTextError(
                index,
                f"seems to be in {language_name(language)}, and "
                f"{'; '.join(map(describe_directions, self._models))}: set `source` if that is mistaken",
            )
        was_chosen = has_choice(self.candidates) or not self.translates(language)
        return Source(language, detection.confidence if was_chosen else None)

    def model_for(self, language: str) -> str:
        """The one model that translates the language. Any will do for a text that comes back as it is."""
        if len(readers := self._readers(language)) > 1:
            raise InvalidInputError(f"set `model` to one of: {', '.join(model.name for model in readers)}")
        return (readers or self._matching(None) or self._knowing(language))[0].name

    def translates(self, language: str) -> bool:
        return bool(self._readers(language))

    def is_target(self, language: str | None) -> bool:
        return bool(self._knowing(language))

    def _knowing(self, target: str | None) -> list[Model]:
        """The models that have this language, if it is the target."""
        return [each for each in self._models if needs_no_translation(each.profile, target, self.target)]

    def _readers(self, language: str) -> list[Model]:
        if language not in self._known_readers:
            self._known_readers[language] = [] if self.is_target(language) else self._matching(language)
        return self._known_readers[language]

    def _matching(self, source: str | None) -> list[Model]:
        return [
            each for each in self._models if matching_directions(each.profile, source, self._asked_target)
        ]
