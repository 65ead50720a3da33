"""Gathers a format's text and tags into passages."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.passages import PLACEHOLDER, Escape, Mark, Nested, Part, Passage, Read, Written
from orderguard.documents.sections import is_long, sections
from orderguard.errors import InvalidInputError

MAX_DEPTH = 256
LONGEST_PASSAGE = 2**17
"""A paragraph of this many characters ends at its next tag, since each character takes up to 200 bytes."""
MOST_TOKENS = 2**14
"""So does one of this many tags and runs of text."""
ENTITY = r"&#?\w+;?"

Decode = Callable[[str], tuple[str, Sequence[str]]]
"""From a format's text to what it shows, and how each character of that was written."""


@dataclass(frozen=True, slots=True)
class Token:
    """A piece of a source. A `word` or a `symbol` is protected, and the other kinds are those of a Mark."""

    written: str
    kind: Literal["text", "word", "symbol", "open", "close", "point", "wrap", "break", "line"]
    name: str = ""
    inline: bool = True
    """Whether it can stand inside a sentence."""
    apart: bool = False
    translate: bool | None = None
    """Whether to translate the element that it opens. None follows its parent."""
    translated: Nested | None = None
    """What replaces it where text is translated."""
    ends: frozenset[str] = frozenset()
    """The elements that it closes although their end tags are left out, as <li> does the <li> before it."""


_MARKUP_START = re.compile(r"[`%<${\[#'*_:]")


def next_markup(pattern: re.Pattern[str], text: str, start: int, end: int) -> re.Match[str] | None:
    """`pattern.search` for a tag, a field or an argument, which is ten times as quick over prose."""
    for first in _MARKUP_START.finditer(text, start, end):
        stop_if_cancelled()
        if match := pattern.match(text, first.start(), end):
            return match
    return None


def gap(written: str) -> Token:
    """What stands between two passages."""
    return Token(written, "point", inline=False)


def spelled(spellings: Iterable[str], show: Callable[[str], str]) -> tuple[str, list[str]]:
    """A Decode's result, from the spellings and what each one shows."""
    shown, aligned = [], []
    for spelling in spellings:
        shown.append(characters := show(spelling))
        aligned += [spelling, *[""] * (len(characters) - 1)]
    return "".join(shown), aligned


def unescape(spelling: str) -> str:
    """What a character or an entity shows. None is very long, and Python refuses to read a long number."""
    return html.unescape(spelling) or " " if len(spelling) < 40 else PLACEHOLDER


_CHARACTER = re.compile(f"{ENTITY}|.", re.DOTALL)


def with_entities(text: str) -> tuple[str, Sequence[str]]:
    return spelled(_CHARACTER.findall(text), unescape)


def literally(text: str) -> tuple[str, Sequence[str]]:
    return text, text


def read_tokens(
    tokens: Iterable[Token], read: Read, *, escape: Escape, decode: Decode = literally
) -> Iterator[Part]:
    """The passages and what is between them. `read` must give one such passage again from its text."""
    reader = _Reader(partial(Passage, escape, read), decode)
    for token in in_sections(tokens):
        stop_if_cancelled()
        yield from reader.read(token)
    yield from reader.end_passage()


def in_sections(tokens: Iterable[Token]) -> Iterator[Token]:
    """The tokens, with a very long text cut into several passages."""
    for token in tokens:
        if token.kind != "text" or not is_long(token.written):
            yield token
            continue
        for section in sections(token.written):
            yield from [gap("")] if section.start else ()
            yield replace(token, written=token.written[section])


@dataclass(frozen=True, slots=True)
class _Element:
    token: Token
    translate: bool
    mark: Mark


class _Reader:
    def __init__(self, new_passage: Callable[[], Passage], decode: Decode) -> None:
        self._new_passage, self._decode = new_passage, decode
        self._passage, self._tokens = new_passage(), 0
        self._tags: dict[str, str] = {}
        self._open: list[_Element] = []
        self._open_names: Counter[str] = Counter()
        self._protected: list[str] = []
        """An untranslated inline element so far. Once closed, it is one word of its sentence."""
        self._protecting: _Element | None = None

    @property
    def _translating(self) -> bool:
        return not self._open or self._open[-1].translate

    def read(self, token: Token) -> Sequence[Part]:
        """The parts that this token completes."""
        self._end_implied(token.ends)
        before = self._translating
        wanted = before if token.translate is None else token.translate
        written = token.translated if token.translated and wanted else self._shared(token)
        mark = self._track(token, written, wanted)
        if self._protecting:
            return self._protect(token, mark, self._protecting)
        if token.inline and token.kind == "open" and before and not wanted:
            self._protecting, self._protected = self._open[-1], [token.written]
        elif not (token.inline and before and self._translating):
            return [*self.end_passage(), written]
        elif token.kind == "text":
            self._passage.add_text(*self._decode(token.written))
        elif token.kind in ("word", "symbol"):
            self._passage.add_protected(written, symbol=token.kind == "symbol")
        else:
            self._passage.add_mark(mark)
        self._tokens += 1
        is_full = len(self._passage.characters) > LONGEST_PASSAGE or self._tokens > MOST_TOKENS
        return self.end_passage() if is_full and not self._protecting else ()

    def _shared(self, token: Token) -> str:
        """One string for all the equal tags, since a document keeps each until it is translated."""
        return (
            token.written
            if token.kind not in ("open", "close")
            else self._tags.setdefault(token.written, token.written)
        )

    def _protect(self, token: Token, mark: Mark, element: _Element) -> Sequence[Part]:
        self._protected.append(token.written)
        if mark.opener is element.mark:
            self._passage.add_protected("".join(self._protected), symbol=element.token.apart)
            self._protecting, self._protected = None, []
        elif self._translating:
            return self.end_passage()  # With no end tag of its own, it cannot move about in a sentence.
        return ()

    def end_passage(self) -> list[Part]:
        parts: list[Part] = ["".join(self._protected)] if self._protected else []
        if self._passage.characters or self._passage.marks:
            parts.insert(0, self._passage)
            self._passage, self._tokens, self._tags = self._new_passage(), 0, {}
        self._protecting, self._protected = None, []
        return parts

    def _track(self, token: Token, written: Written, translate: bool) -> Mark:
        """Updates the stack of open elements, and returns the token's mark."""
        if token.kind == "open":
            if len(self._open) == MAX_DEPTH:
                raise InvalidInputError(f"the markup nests more than {MAX_DEPTH} elements deep")
            self._open.append(_Element(token, translate, Mark(written, "open", apart=token.apart)))
            self._open_names[token.name] += 1
            return self._open[-1].mark
        if token.kind == "close" and self._open_names[token.name]:
            return Mark(written, "close", self._close(token.name))
        if token.kind == "wrap" or token.kind == "break" or token.kind == "line":
            return Mark(written, token.kind)
        return Mark(written)

    def _close(self, name: str) -> Mark:
        while True:
            element = self._open.pop()
            self._open_names[element.token.name] -= 1
            if element.token.name == name:
                return element.mark

    def _end_implied(self, names: frozenset[str]) -> None:
        if any(self._open_names[name] for name in names):
            for element in self._open[::-1]:
                if element.token.name in names:
                    self._close(element.token.name)
                elif not element.token.inline:
                    break
