"""A run of prose as a reader sees it, with its markup and the text that is protected from the model."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

PLACEHOLDER = "\ufffc"
"""The character that replaces protected text, which must come back unchanged."""

_PROTECTED = re.compile(
    r"""
      (?<![a-z0-9+.-])(?:[a-z][a-z0-9+.-]{1,15}://|www\.|mailto:)
        (?:[^\s<>"“”«»()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()<>]*+\)|\[[^\s\[\]<>]*+\])+(?<![.,;:!?'’])
    | (?<![\w.+%'-])[\w.+%'-]++@[\w-]++(?:\.[\w-]++)+
    | (?<![\w.-])(?:[a-z0-9-]++\.){1,8}(?-i:com|org|net|edu|gov|io|dev)\b(?:/[\w./?=&%#~+-]*[\w/])?
    | \{\{\{?[^{}]{0,200}\}?\}\} | \{%[^{}]{0,200}%\}
    | [$%\#]?\{\ ?[\w.\[\]-]*+\ ?(?:[:!,][^{}]{0,40})?\}
    | (?-i:%(?:\(\w++\)|\d++\$)?[-+0\#]?\d*+(?:\.\d++)?l{0,2}[sdifuxXgr@])(?![a-z]) | (?<!\w)%\w++%
    | `[^`\n]{1,200}` | \ufffc
    """,
    re.VERBOSE | re.IGNORECASE,
)

# These match a text of character kinds: w known letter, W unknown letter, S unknown symbol, j emoji joiner.
_UNIT = r"(?:(?<![wW])w*+W[wW]*+|S)j*+"
_RUN = re.compile(f"{_UNIT}(?: ?{_UNIT})*+")
_SPACED_LETTER = re.compile(r"[^\W\u3040-\u9fff]")
"""A character of a script that puts spaces between its words."""
_IGNORED_CATEGORIES = re.compile("[CMZ]|P[dfi]")
"""Controls, accents and spaces, and the dashes and quotes that a model writes in its own way."""
_EMOJI = re.compile("[\u2600-\u27bf\U0001f000-\U0001faff]")
"""Emoji count as unknown: a byte-level vocabulary can spell them, but its model has hardly seen them."""

Finder = Callable[[str], Iterator[re.Match[str]]]


@dataclass(frozen=True, eq=False, slots=True)
class Mark:
    """Markup between two characters: an inline tag, or the line break in a wrapped sentence."""

    written: str
    kind: Literal["open", "close", "point", "break"] = "point"
    opener: "Mark | None" = None


@dataclass(slots=True)
class Passage:
    characters: list[str] = field(default_factory=list)
    spellings: list[str] = field(default_factory=list)
    """How each character was written: itself, an entity, a run of spaces, or the protected text."""
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """The markup that comes before each character, by the character's index."""

    def add_text(self, text: str, spellings: Sequence[str], find: Finder = _PROTECTED.finditer) -> None:
        """Appends text, protecting URLs, e-mail addresses, template fields and `code`."""
        done = 0
        for match in find(text):
            self.characters += text[done : match.start()]
            self.spellings += spellings[done : match.start()]
            self.add_protected("".join(spellings[match.start() : match.end()]))
            done = match.end()
        self.characters += text[done:]
        self.spellings += spellings[done:]

    def add_protected(self, written: str) -> None:
        self.characters.append(PLACEHOLDER)
        self.spellings.append(written)

    def add_mark(self, mark: Mark) -> None:
        self.marks.setdefault(len(self.characters), []).append(mark)

    def protecting(self, find: Finder) -> "Passage":
        """A copy in which the matches of `find` are protected too."""
        passage = Passage()
        for start, end in pairwise([*sorted({0, *self.marks}), len(self.characters)]):
            for mark in self.marks.get(start, ()):
                passage.add_mark(mark)
            passage.add_text("".join(self.characters[start:end]), self.spellings[start:end], find)
        return passage


def unknown_words(characters: set[str], knows: Callable[[str], bool]) -> Finder | None:
    """A finder of the symbols and words that the model's vocabulary lacks, or None if there are none."""
    unknown = {
        character
        for character in characters - {PLACEHOLDER}
        if _EMOJI.match(character)
        or not (knows(character) or _IGNORED_CATEGORIES.match(unicodedata.category(character)))
    }
    if not unknown:
        return None

    def kind(character: str) -> str:
        if _SPACED_LETTER.match(character):
            return "W" if character in unknown else "w"
        return "S" if character in unknown else {" ": " ", "\u200d": "j", "\ufe0f": "j"}.get(character, ".")

    kinds = {character: kind(character) for character in characters}
    return lambda text: _RUN.finditer("".join([kinds.get(character, ".") for character in text]))
