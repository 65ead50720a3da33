"""A run of prose as a reader sees it, with the way back to how it was written."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Literal

KEPT = "\ufffc"
"""Stands in a passage's text for something that must come back unchanged."""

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
    """How each character was written: itself, an entity, a run of spaces, or all that KEPT stands for."""
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """By the index of the character that they come before."""

    def add_text(self, text: str, spellings: Sequence[str], find: Finder = _PROTECTED.finditer) -> None:
        """URLs, e-mail addresses, placeholders and `code` become KEPT."""
        done = 0
        for match in find(text):
            self.characters += text[done : match.start()]
            self.spellings += spellings[done : match.start()]
            self.add_kept("".join(spellings[match.start() : match.end()]))
            done = match.end()
        self.characters += text[done:]
        self.spellings += spellings[done:]

    def add_kept(self, written: str) -> None:
        self.characters.append(KEPT)
        self.spellings.append(written)

    def add_mark(self, mark: Mark) -> None:
        self.marks.setdefault(len(self.characters), []).append(mark)

    def keeping(self, find: Finder) -> "Passage":
        """A copy in which the matches are KEPT too."""
        passage = Passage()
        for start, end in pairwise([*sorted({0, *self.marks}), len(self.characters)]):
            for mark in self.marks.get(start, ()):
                passage.add_mark(mark)
            passage.add_text("".join(self.characters[start:end]), self.spellings[start:end], find)
        return passage
