"""HTML as passages, and the markup between them.

A tree parser would rewrite the markup. This reads tags as a browser does, and keeps every character.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from orderguard.errors import InvalidInputError
from orderguard.text.passages import Mark, Passage

MAX_DEPTH = 256


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_INLINE = _names(
    "a abbr b bdi bdo big cite code data del dfn em font i img input ins kbd mark math nobr q s samp small "
    "span strike strong sub sup svg time tt u var wbr"
)
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_UNTRANSLATED = _names("code kbd math pre samp svg tt var")
_RAW_TEXT = _names("iframe noembed noframes plaintext script style textarea xmp")
_ENDS_PARAGRAPH = _names(
    "address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 h4 h5 h6 "
    "header hr li main nav ol p pre section table td th tr ul"
)
_ENDS = {
    "li": _names("li"),
    "option": _names("option"),
    **dict.fromkeys(["dt", "dd"], _names("dt dd")),
    **dict.fromkeys(["td", "th"], _names("td th")),
    "tr": _names("td th tr"),
    "body": _names("head"),
}

_MARKUP = re.compile(
    r"""
      <!--(?:-?>|.*?(?:--!?>|\Z))
    | <(?P<slash>/?)(?P<name>[a-zA-Z][^ \t\n\r\f/>]*+)
        (?P<attributes>(?:=\s*+(?:"[^"]*+"?|'[^']*+'?|[^ \t\n\r\f>]*+)|[^>])*+)(?P<end>>?)
    | <[!?/][^>]*+>?
    """,
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+("[^"]*+"|'[^']*+'|\S*+))?""")
_SUPERSCRIPT = re.compile(r"(?:</?(?:a|span)\b[^<>]{0,500}+>|[^<>]{1,40}+){1,12}+</sup>", re.IGNORECASE)
_CHARACTER = re.compile(r"&#?\w{1,32};?|[ \t\n\r\f]+|.", re.DOTALL)


@dataclass(frozen=True, slots=True)
class _Token:
    written: str
    kind: Literal["text", "open", "close", "whole"]
    name: str = ""
    translate: bool | None = None

    @property
    def inline(self) -> bool:
        return not self.name or self.name in _INLINE


@dataclass(frozen=True, slots=True)
class _Element:
    name: str
    translate: bool
    mark: Mark


def read_html(source: str) -> list[str | Passage]:
    reader = _Reader()
    for token in _tokens(source):
        reader.read(token)
    reader.end_passage()
    return reader.parts


class _Reader:
    def __init__(self) -> None:
        self.parts: list[str | Passage] = []
        self._passage = Passage()
        self._open: list[_Element] = []
        self._protected: list[Mark] = []
        """An untranslated inline element so far. Once closed, it is one word of its sentence."""

    @property
    def _translating(self) -> bool:
        return not self._open or self._open[-1].translate

    def read(self, token: _Token) -> None:
        if token.kind in ("open", "whole"):
            self._end_implied(token.name)
        before = self._translating
        mark = self._track(token)
        if self._protected or (token.inline and token.kind == "open" and before and not self._translating):
            self._protect(mark)
        elif not (token.inline and before and self._translating):
            self.end_passage()
            self.parts.append(token.written)
        elif token.kind == "text":
            self._passage.add_text(*_decode(token.written))
        else:
            self._passage.add_mark(mark)

    def _protect(self, mark: Mark) -> None:
        self._protected.append(mark)
        if mark.opener is self._protected[0]:
            self._passage.add_protected("".join(protected.written for protected in self._protected))
            self._protected = []
        elif self._translating:
            self.end_passage()  # With no end tag of its own, it cannot move about in a sentence.

    def end_passage(self) -> None:
        self.parts += [self._passage, *(protected.written for protected in self._protected)]
        self._passage, self._protected = Passage(), []

    def _track(self, token: _Token) -> Mark:
        """Updates the stack of open elements, and returns the token's mark."""
        if token.kind == "open":
            if len(self._open) == MAX_DEPTH:
                raise InvalidInputError(f"the HTML nests more than {MAX_DEPTH} elements deep")
            translate = self._translating if token.translate is None else token.translate
            self._open.append(_Element(token.name, translate, Mark(token.written, "open")))
            return self._open[-1].mark
        if token.kind == "close":
            for depth in reversed(range(len(self._open))):
                if (element := self._open[depth]).name == token.name:
                    del self._open[depth:]
                    return Mark(token.written, "close", element.mark)
        return Mark(token.written)

    def _end_implied(self, name: str) -> None:
        """Closes the elements whose end tags may be left out, as <li> closes the <li> before it."""
        ended = _ENDS.get(name, frozenset()) | ({"p"} if name in _ENDS_PARAGRAPH else set())
        for depth in reversed(range(len(self._open) if ended else 0)):
            if self._open[depth].name in ended:
                del self._open[depth:]
            elif self._open[depth].name not in _INLINE:
                break


def _tokens(source: str) -> Iterator[_Token]:
    done = 0
    while match := _MARKUP.search(source, done):
        if match.start() > done:
            yield _Token(source[done : match.start()], "text")
        name, done = (match["name"] or "").lower(), match.end()
        if name and not match["end"]:
            raise InvalidInputError(
                f"the HTML ends inside the tag that starts at character {match.start() + 1}; "
                "write a literal < as &lt;"
            )
        if match["slash"]:
            yield _Token(match[0], "close", name)
        elif name in _RAW_TEXT:
            closing = re.compile(rf"</{name}(?=[\s/>])[^>]*+>?", re.IGNORECASE).search(source, done)
            done = closing.end() if closing else len(source)
            yield _Token(source[match.start() : done], "whole", name)
        elif (
            name == "sup"
            and (superscript := _SUPERSCRIPT.match(source, done))
            and _is_footnote(superscript[0])
        ):
            done = superscript.end()
            yield _Token(source[match.start() : done], "whole", name)
        elif not name or name in _VOID or (match[0].endswith("/>") and not _ends_in_bare_value(match[0])):
            yield _Token(match[0], "whole", name)
        else:
            yield _Token(match[0], "open", name, _translate(name, match["attributes"]))
    if done < len(source):
        yield _Token(source[done:], "text")


def _is_footnote(superscript: str) -> bool:
    """Whether a superscript is a link or a number in brackets, and so no exponent."""
    return "<a" in superscript.lower() or "[" in html.unescape(superscript)


def _ends_in_bare_value(tag: str) -> bool:
    """Whether the final slash belongs to an unquoted value, as in <a href=/docs/>."""
    return tag[-3] not in "\"'" and "=" in tag.rsplit(maxsplit=1)[-1]


def _translate(name: str, attributes: str) -> bool | None:
    """Whether to translate an element, or None if it follows its parent."""
    values = {key: value.strip("\"'") for key, value in _ATTRIBUTE.findall(attributes.lower())}
    if name in _UNTRANSLATED or "notranslate" in values.get("class", "").split():
        return False
    return {"no": False, "yes": True, "": True}.get(values.get("translate", "inherit"))


def _decode(written: str) -> tuple[str, list[str]]:
    """The text as it is shown, and how each of its characters was written."""
    shown, spellings = [], []
    for spelling in _CHARACTER.findall(written):
        characters = " " if spelling[0] in " \t\n\r\f" else html.unescape(spelling) or " "
        shown.append(characters)
        spellings += [spelling, *[""] * (len(characters) - 1)]
    return "".join(shown), spellings
