"""How a translator is asked for a direction: by a text prefix, or by a language token on each side."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from orderguard.languages import is_written_in_latin, language_code
from orderguard.runtime.engine import Encoding
from orderguard.runtime.model import Model
from orderguard.runtime.profile import Direction, Generation
from orderguard.runtime.tokenizer import MarianTokenizer, known_characters

TOKEN_PREFIX = re.compile(r"(\w*)>(\w*) ")
"""The prefix of a multilingual model's direction, which stands for its two tokens."""
LONGEST_NORMALIZED = 10_000
"""No longer text fits a model, and Moses' rules take quadratic time."""


@dataclass(frozen=True, eq=False)
class Prompt:
    """One direction of a model: how its texts are encoded, and the rules that its translations follow."""

    model: Model
    rules: Generation
    prefix: str = ""
    language: str = ""
    """The source language, where it is known."""
    source_id: int | None = None
    language_place: int = 0
    """Where the tokenizer puts a multilingual model's source token: first, or last."""
    target: str = ""

    @classmethod
    def of(cls, model: Model, direction: Direction) -> Self:
        rules, ids = model.generation, {token.code: token.id for token in model.profile.languages}
        if not ids:
            return cls(model, rules, direction.prefix, direction.source, target=direction.target)
        place = 0 if model.tokenizer.encode("").ids[0] in ids.values() else -1
        if direction.target in ids:
            # The first mBART starts its decoder with the target's token. The others write it first.
            starts = place == -1 and rules.start_id != rules.end_id
            rules = rules.model_copy(update={"start_id" if starts else "first_id": ids[direction.target]})
        return cls(model, rules, "", direction.source, ids.get(direction.source), place, direction.target)

    @classmethod
    def split(cls, model: Model, prefixed: str) -> tuple[Self, str]:
        """The prompt and the text of a probe, which starts with its direction's prefix."""
        if model.profile.languages and (match := TOKEN_PREFIX.match(prefixed)):
            return cls.of(model, Direction(source=match[1], target=match[2])), prefixed[match.end() :]
        return cls.of(model, Direction(source="", target="")), prefixed

    def encode(self, text: str) -> Encoding:
        """The source's ids. If the vocabulary lacks a piece, the text's punctuation is made plain first."""
        tokenizer = self.model.tokenizer
        encoding = tokenizer.encode(self.prefix + text)
        if self._moses and len(text) <= LONGEST_NORMALIZED and tokenizer.unknown_ids & set(encoding.ids):
            encoding = tokenizer.encode(self.prefix + self._moses.normalize(text))
        if self.source_id is None:
            return encoding
        ids = list(encoding.ids)
        ids[self.language_place] = self.source_id
        return Encoding(ids)

    def knows(self, character: str) -> bool:
        """Whether the model can read a character, as it is or as plain punctuation."""
        if self._is_foreign_letter(character):
            return False
        knows = known_characters(self.model.tokenizer)
        return knows(character) or bool(self._moses and all(map(knows, self._moses.normalize(character))))

    def encode_target(self, text: str) -> list[int]:
        """What the decoder writes after its start token to say `text`."""
        ids = self.model.tokenizer.encode_target(text)
        if not self.model.profile.languages:
            return ids
        del ids[self.language_place]
        return ids if self.rules.first_id is None else [self.rules.first_id, *ids]

    def decode(self, ids: list[int]) -> str:
        forced = bool(self.model.profile.languages) and self.rules.first_id is not None
        return self.model.tokenizer.decode(ids[forced:])

    def _is_foreign_letter(self, character: str) -> bool:
        """A byte-level vocabulary can spell any script, even one that its model has never seen."""
        is_latin = "LATIN" in unicodedata.name(character, "")
        if is_latin or not character.isalpha() or not is_written_in_latin(self.language):
            return False
        tokenizer = self.model.tokenizer
        pieces = (tokenizer.decode([token]) for token in tokenizer.encode(character).ids)
        return "\ufffd" in "".join(pieces)

    @property
    def _moses(self) -> Any:
        """The normaliser of the text that Marian's and the multilingual models were trained on."""
        if self.model.profile.languages or isinstance(self.model.tokenizer, MarianTokenizer):
            return _normalizer(language_code(self.language))
        return None


@cache
def _normalizer(language: str) -> Any:
    from sacremoses import MosesPunctNormalizer  # Slow to import, and of no use to other models.

    return MosesPunctNormalizer(language)
