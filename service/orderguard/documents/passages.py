"""What a format's reader gives: prose as a person sees it, its markup, and the text between."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from orderguard.documents.protected import CONTROL_TAG, FIELD

PLACEHOLDER = "\ufffc"
"""The character that replaces protected text, which must come back unchanged."""
SYMBOL = "\ufffb"
"""The same for an image, an icon or an emoji. At a sentence's edge, it is no part of the sentence."""
PROTECTED = re.compile(f"[{PLACEHOLDER}{SYMBOL}]")

# Persian and the Indic scripts spell with the two joiners, so those are hidden only in European words.
_INVISIBLE = re.compile(
    r"(?:[\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]|(?<=[A-\u052f])[\u200c\u200d])+"
    r"|(?<=\w')'(?=\w)"
)
"""Soft hyphens, zero-width characters, and the second half of ICU's doubled apostrophe."""

Escape = Callable[[str], str]
Read = Callable[[str], "Iterable[Part]"]


@dataclass(eq=False, slots=True)
class Nested:
    """Texts inside another syntax, such as a JSON string, an attribute or the branches of a plural.

    Each text is translated by itself, and `write` gives the whole from their translations.
    """

    source: str
    texts: "Iterable[Iterable[Part]]"
    write: Callable[..., str]


Written = str | Nested


@dataclass(frozen=True, eq=False, slots=True)
class Mark:
    """Markup between two characters.

    A `wrap` is a line break that only wraps a sentence. A `break` must stay, like the end of a subtitle's
    cue, and a `line` is one that may also end its sentence, like <br>. Each stands before a space.
    """

    written: Written
    kind: Literal["open", "close", "point", "wrap", "break", "line"] = "point"
    opener: "Mark | None" = None
    apart: bool = False
    """Whether the element is a text of its own unless it has words around it, as a link in a menu is."""

    @property
    def is_break(self) -> bool:
        return self.kind in ("wrap", "break", "line")


@dataclass(slots=True)
class Passage:
    """A run of prose, such as a paragraph or a message."""

    escape: Escape = str
    """How the format writes text that the model wrote."""
    read: Read | None = None
    """The reader that gave this passage, which can read its translation too."""
    characters: list[str] = field(default_factory=list)
    spellings: list[Written] = field(default_factory=list)
    """How each character was written: itself, an entity, a run of spaces, or the protected text."""
    marks: dict[int, list[Mark]] = field(default_factory=dict)
    """The markup that comes before each character, by the character's index."""

    def add_text(self, text: str, spellings: Sequence[str]) -> None:
        """Appends text, protecting URLs, e-mail addresses, fields and `code`."""
        done = 0
        for match in FIELD.finditer(text):
            start, end = match.span()
            self._add_prose(text[done:start], spellings[done:start])
            self.add_protected("".join(spellings[start:end]), symbol=bool(CONTROL_TAG.match(match[0])))
            done = end
        self._add_prose(text[done:], spellings[done:])

    def _add_prose(self, text: str, spellings: Sequence[str]) -> None:
        """Invisible characters become part of the spelling of the one before them."""
        done = 0
        for match in _INVISIBLE.finditer(text):
            start, end = match.span()
            if start == done:
                self.add_mark(Mark("".join(spellings[start:end])))
            else:
                self.characters += text[done:start]
                self.spellings += [*spellings[done : start - 1], "".join(spellings[start - 1 : end])]
            done = end
        self.characters += text[done:]
        self.spellings += spellings[done:]

    def add_protected(self, written: Written, *, symbol: bool = False) -> None:
        self.characters.append(SYMBOL if symbol else PLACEHOLDER)
        self.spellings.append(written)

    def add_mark(self, mark: Mark) -> None:
        self.marks.setdefault(len(self.characters), []).append(mark)
        if mark.is_break:
            self.characters.append(" ")
            self.spellings.append("")

    def written(self) -> Iterator[Written]:
        """Its characters and markup, as the source has them."""
        done = 0
        for index, marks in self.marks.items():
            yield from self.spellings[done:index]
            yield from (mark.written for mark in marks)
            done = index
        yield from self.spellings[done:]

    def protecting(self, spans: Sequence[tuple[int, int, str, str]]) -> "Passage":
        """A copy in which each (start, end, character, written) is protected. Marks inside one move out."""
        if not spans:
            return self
        passage, done = Passage(self.escape, self.read), 0

        def move(marks: Iterable[Mark]) -> None:
            if marks := list(marks):
                passage.marks.setdefault(len(passage.characters), []).extend(marks)

        def copy(start: int, end: int) -> None:
            for index in range(start, end + 1):
                move(self.marks.get(index, ()))
                passage.characters += self.characters[index : min(index + 1, end)]
            passage.spellings += self.spellings[start:end]

        for start, end, character, written in spans:
            copy(done, start)
            inside = [mark for index in range(start + 1, end) for mark in self.marks.get(index, ())]
            opened = max((count for count, mark in enumerate(inside, 1) if mark.kind == "open"), default=0)
            move(inside[:opened])
            passage.add_protected(written, symbol=character == SYMBOL)
            move(inside[opened:])
            done = end
        copy(done, len(self.characters))
        return passage


Part = Written | Passage
