"""Markdown as GitHub reads it. pulldown-cmark gives the place of every piece, so the rest stays as it is."""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from orderguard.documents.formats.catalogues import read_front_matter
from orderguard.documents.formats.html import inline_tag, read_html
from orderguard.documents.formats.markdown_events import Event, events
from orderguard.documents.formats.source import as_bytes, checked
from orderguard.documents.formats.tokens import Token, gap, read_tokens, spelled, unescape
from orderguard.documents.passages import Nested, Part
from orderguard.errors import InvalidInputError

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*(?:\r\n?|\n)(?![\r\n])")
_DIRECTIVE = re.compile(r":::|!!! |\?\?\?\+? |import .* from ['\"]|\[\[?_?TOC_?\]")
"""A line that a site generator reads, which Markdown takes for text."""
_CHARACTER = re.compile(r"\\[!-/:-@\[-`{-~]|&#?\w+;|.", re.DOTALL)
_SYNTAX = re.compile(
    r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|\$(?=[^\s\d])|^[-+#>=](?=[-= #]*$| )"
    r"|(?:(?<=^\d)|(?<=^\d\d))[.)](?= )"
)
_SPANS = ("Emphasis", "Strong", "Strikethrough", "Link")
_WORDS = ("Code", "InlineMath", "DisplayMath")


def read_markdown(text: str) -> Iterator[Part]:
    if front := _FRONT_MATTER.match(text):
        closing = re.compile(rf"[\r\n]({re.escape(front[1])}|\.\.\.)[ \t]*(?![^\r\n])")
        if end := closing.search(text, front.end() - 1):
            matter = text[front.end() : end.start(1)]
            yield front[0]
            yield from read_front_matter(matter) if front[1] == "---" else [matter]
            yield text[end.start(1) : end.end()]
            text = text[end.end() :]
    yield from _Walk(text).parts()


def _escape(text: str) -> str:
    return _SYNTAX.sub(r"\\\g<0>", text)


def _decode(written: str) -> tuple[str, Sequence[str]]:
    return spelled(_CHARACTER.findall(written), lambda each: each[-1] if each[0] == "\\" else unescape(each))


class _Walk:
    """Goes through the events, and hands out the source's bytes once each."""

    def __init__(self, text: str) -> None:
        self._source, self._done = as_bytes(text, "Markdown"), 0
        self._events = events(self._source)
        self._event = next(self._events, None)

    def parts(self) -> Iterator[Part]:
        while self._event:
            kind, tag, _, start, end = self._event
            if kind == "Start" and tag in ("CodeBlock", "HtmlBlock"):
                deque(self._element(), maxlen=0)
                yield self._take(start)
                yield from _html_block(self._take(end)) if tag == "HtmlBlock" else ()
            elif self._is_inline():
                yield self._take(self._start())
                yield from read_tokens(self._inline(), escape=_escape, decode=_decode)
            else:
                self._advance()
        yield self._take(len(self._source))

    def _inline(self) -> Iterator[Token]:
        while self._event and self._is_inline():
            kind, tag, details, start, end = self._event
            if kind == "Text":
                while self._event and self._event[0] == "Text":
                    end = self._advance()
                text = self._take(end)
                yield gap(text) if _DIRECTIVE.match(text) else Token(text, "text")
            elif kind == "Start" and (tag == "Image" or (tag == "Link" and not _has_own_text(details))):
                yield self._link(tag, details, start, end)
            elif kind in ("Start", "SoftBreak", "HardBreak"):
                self._advance()
                # A break takes in the next line's indent, and an opening mark runs up to its content.
                if kind != "Start":
                    written = self._take(
                        self._start() if self._is_inline() and self._event[0] != "End" else end
                    )
                    yield Token(written, "wrap" if kind == "SoftBreak" else "line")
                else:
                    empty = self._event[0] == "End"
                    yield Token(
                        self._take(start + 1 if empty else self._start()), "open", tag, apart=tag == "Link"
                    )
            else:
                written = self._take(self._advance())
                if kind == "End":
                    yield Token(written, "close", tag)
                elif kind == "InlineHtml":
                    yield inline_tag(written)
                else:
                    yield Token(written, "word" if kind in _WORDS else "point")

    def _link(self, tag: str, details: dict[str, Any], start: int, end: int) -> Token:
        """An image, or a link whose text is also its target. A translated label keeps its target."""
        _, *inside, _ = self._element()
        collapsed = details["link_type"] == "Collapsed"
        written = self._take(end + 2 * (collapsed and self._source[end : end + 2] == b"[]"))
        if not inside or any(event[0] != "Text" for event in inside) or written[0] not in "![":
            return Token(written, "symbol" if tag == "Image" else "word")
        first = start + len("![" if tag == "Image" else "[")
        head, label = self._source[start:first].decode(), self._source[first : inside[-1][4]].decode()
        tail = self._source[inside[-1][4] : self._done].decode() if _has_own_text(details) else f"][{label}]"
        nested = Nested(
            [read_tokens([Token(label, "text")], escape=_escape, decode=_decode)],
            lambda new: written if new == label else f"{head}{new}{tail}",
        )
        return Token(written, "symbol" if tag == "Image" else "word", translated=nested)

    def _is_inline(self) -> bool:
        kind, tag = self._event[:2] if self._event else ("Rule", "")
        return tag in (*_SPANS, "Image") if tag else kind not in ("Rule", "TaskListMarker", "Html")

    def _start(self) -> int:
        """Where the next event starts. The parser leaves an escape's backslash out of its text."""
        start = self._event[3] if self._event else len(self._source)
        return start - (start > self._done and self._source[start - 1 : start] == b"\\")

    def _advance(self) -> int:
        """Moves past the next event, and returns its end."""
        end = self._event[4] if self._event else len(self._source)
        self._event = next(self._events, None)
        return end

    def _element(self) -> Iterator[Event]:
        """Moves through the element that starts here."""
        depth = 0
        while event := self._event:
            self._advance()
            yield event
            if not (depth := depth + {"Start": 1, "End": -1}.get(event[0], 0)):
                return

    def _take(self, end: int) -> str:
        start, self._done = self._done, max(self._done, end)
        return self._source[start : self._done].decode()


def _has_own_text(link: dict[str, Any]) -> bool:
    return link["link_type"] in ("Inline", "Reference")


def _html_block(source: str) -> Iterable[Part]:
    """A block may end inside a tag, or have a quotation's > before each line. Then it is left alone."""
    try:
        return [source] if re.search(r"\n[ \t]*> ", source) else checked(lambda: read_html(source))
    except InvalidInputError:
        return [source]
