"""Finds the language of each text to translate, and the model that reads it."""

from collections.abc import Sequence

from orderguard.documents.detection import Detection, detect_source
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
from orderguard.languages import language_name
from orderguard.runtime.model import Model
from orderguard.types import TextFormat


class Router:
    """The choice among some models, for one request's `source` and `target`."""

    def __init__(self, models: Sequence[Model], source: str | None, target: str | None) -> None:
        profiles = [model.profile for model in models]
        self._models, self._asked_target = models, target
        self.target = only_target(profiles, source, target)
        codes = (code for profile in profiles for code in source_languages(profile, target))
        self.candidates = tuple(dict.fromkeys(codes)) if source in (None, "", "auto") else ()
        """The languages that the models read. There are none to detect among if the source is given."""
        self._able: dict[str, list[Model]] = {}

    def detect(self, index: int, text: str, format: TextFormat) -> Detection:
        """The language of a text's prose, since markup, keys and addresses are English in any text."""
        document = split_document(text, format=format, language=None, fits=lambda sentence: True)
        prose = (without_placeholders(each) for each in document if not isinstance(each, Phrase))
        detection = detect_source(prose, self.candidates, self.target)
        if not self._able_models(detection.language):
            raise InvalidTextError(
                index,
                f"seems to be in {language_name(detection.language)}, and "
                f"{'; '.join(map(describe_directions, self._models))}: set `source` if that is mistaken",
            )
        return detection

    def model_for(self, language: str) -> str:
        able = [model.name for model in self._able_models(language)]
        if len(able) > 1:
            raise InvalidInputError(f"set `model` to one of: {', '.join(able)}")
        return able[0]

    def _able_models(self, language: str) -> list[Model]:
        """Those that translate the language. Any one will do for a text that comes back as it is."""
        if language not in self._able:
            idle = [
                each for each in self._models if needs_no_translation(each.profile, language, self.target)
            ]
            able = [x for x in self._models if matching_directions(x.profile, language, self._asked_target)]
            writing = [x for x in idle if matching_directions(x.profile, None, self._asked_target)]
            self._able[language] = (writing or idle)[:1] or able
        return self._able[language]
