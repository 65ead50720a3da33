"""Markdown. pulldown-cmark gives the place of every piece, so the rest stays as it is."""

import html
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from orderguard.documents.formats.front_matter import read_page
from orderguard.documents.formats.html import inline_tag, read_html
from orderguard.documents.formats.markdown_anchors import Anchors
from orderguard.documents.formats.markdown_events import Event, events
from orderguard.documents.formats.markdown_sites import MASKED_ATTRIBUTES, MASKED_WORD, TITLE, as_commonmark
from orderguard.documents.formats.plain import inline_tokens
from orderguard.documents.formats.source import as_bytes, read_twice
from orderguard.documents.formats.tokens import Token, read_tokens, spelled, unescape
from orderguard.documents.passages import PLACEHOLDER, Nested, Part
from orderguard.documents.protected import CONTROL_TAG
from orderguard.errors import InvalidInputError

_BARE = r"\[\[[^\[\]]{1,200}\]\]|\[ \]|\[(?![^\W\d_]{2,40}\])[^\s\[\]]{0,80}\]|[\[\]\\]|[*~]+|==+|\^\^"
"""Protected, since what is text in CommonMark may be a dialect's syntax: [@citation], or ==mark==."""
_CHARACTER = re.compile(rf"\\[!-/:-@\[-`{{-~]|&#?\w+;|(?P<bare>{_BARE})|.", re.DOTALL)
_SYNTAX = re.compile(r"[\\`*\[\]~]|(?<![^\W_])_|_(?![^\W_])|^>|^[-+#=](?=[-= #]*$| )")
_LIST_NUMBER = re.compile(r"^\d{1,9}(?=[.)] )")
_HTML_SYNTAX = re.compile(r"<(?=[a-zA-Z/!?])|&(?=#?\w+;)")
"""Not every site takes a backslash before these."""
_REFERENCE = re.compile(r"\[([^\[\]]*)\](?:\[(?!\^)([^\[\]]*)\])?(?!\()")
_LAST_BREAKS = re.compile(r"[\r\n][\s>]{0,200}\Z")
_NOT_HTML = re.compile(r"\n[ \t]*(?:> |```)|=\{[^{}>]{0,500}>")
_SPANS = ("Emphasis", "Strong", "Strikethrough", "Link")
_WORDS = ("Code", "InlineMath", "DisplayMath")


def read_markdown(text: str) -> Iterator[Part]:
    return read_page(text, lambda body: _Walk(body, Anchors(text)).parts())


def _escape(text: str) -> str:
    text = _LIST_NUMBER.sub(r"\g<0>\\", _SYNTAX.sub(r"\\\g<0>", text))
    return _HTML_SYNTAX.sub(lambda match: html.escape(match[0]), text)


def _escape_cell(text: str) -> str:
    return _escape(text).replace("|", "\\|")


def _decode(written: str) -> tuple[str, Sequence[str]]:
    characters = list(_CHARACTER.finditer(written))
    bare = {match[0] for match in characters if match["bare"]}

    def show(spelling: str) -> str:
        return (
            PLACEHOLDER if spelling in bare else spelling[-1] if spelling[0] == "\\" else unescape(spelling)
        )

    return spelled((match[0] for match in characters), show)


def _read_label(text: str) -> Iterator[Part]:
    """An image's description or an admonition's title."""
    return read_tokens(inline_tokens(text), _read_label, escape=_escape_cell, decode=_decode)


def _read_again(before: str, labels: set[str], text: str) -> Iterator[Part]:
    """A passage after the marks of its block. A link by one of the `labels` needs no definition here."""
    text = _REFERENCE.sub(lambda match: "[x](x)" if (match[2] or match[1]) in labels else match[0], text)
    return _Walk(before + _LAST_BREAKS.sub("", text.lstrip(" \t")), None).parts()


class _Walk:
    """Goes through the events, and hands out the source's bytes once each."""

    def __init__(self, text: str, anchors: Anchors | None) -> None:
        self._source, self._done = as_bytes(text, "Markdown"), 0
        self._masked = as_commonmark(self._source)
        self._events = events(self._masked)
        self._event = next(self._events, None)
        self._anchors = anchors
        self._labels: set[str] = set()
        self._open: Counter[str] = Counter()

    def parts(self) -> Iterator[Part]:
        while self._event:
            kind, tag, _, start, end = self._event
            if kind == "Start" and tag in ("CodeBlock", "HtmlBlock"):
                deque(self._element(), maxlen=0)
                yield self._take(start)
                yield from _html_block(self._take(end)) if tag == "HtmlBlock" else ()
            elif kind == "Rule":
                yield self._take(start)
                yield from _titled(self._take(self._advance()))
            elif self._is_inline():
                yield self._take(self._start())
                yield from self._heading() if self._open["Heading"] else self._read(self._inline())
            else:
                self._open[tag] += 1 if kind == "Start" else -1
                self._advance()
        yield self._take(len(self._source))

    def _read(self, tokens: Iterable[Token]) -> Iterator[Part]:
        is_one_line = self._open["Heading"] or self._open["TableCell"]
        again = partial(_read_again, "# " if is_one_line else "> " * self._open["BlockQuote"], self._labels)
        return read_tokens(
            tokens, again, escape=_escape_cell if self._open["TableCell"] else _escape, decode=_decode
        )

    def _heading(self) -> Iterable[Part]:
        tokens = list(self._inline())
        words = "".join(token.written for token in tokens if token.kind in ("text", "word"))
        names = self._anchors.linked_names(words) if self._anchors else []
        if not (self._anchors and names):
            return self._read(tokens)
        source = "".join(token.written for token in tokens)
        return [Nested(source, [self._read(tokens)], partial(self._anchors.write, names, source))]

    def _inline(self) -> Iterator[Token]:
        while self._event and self._is_inline():
            kind, tag, details, start, end = self._event
            if kind == "Text":
                while self._event and self._event[0] == "Text":
                    end = self._advance()
                for word in MASKED_WORD.finditer(self._masked, self._done, end):
                    yield Token(self._take(word.start()), "text")
                    written = self._take(word.end())
                    yield Token(written, "symbol" if CONTROL_TAG.match(written) else "word")
                yield Token(self._take(end), "text")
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
            elif kind == "InlineHtml":
                yield inline_tag(self._take(self._advance()))
            else:
                written = self._take(self._advance()) + self._attributes()
                yield Token(written, "close" if kind == "End" else "word" if kind in _WORDS else "point", tag)

    def _attributes(self) -> str:
        """Attributes such as { .button }, which must stay right after their element."""
        match = MASKED_ATTRIBUTES.match(self._masked, self._done)
        return self._take(match.end()) if match else ""

    def _link(self, tag: str, details: dict[str, Any], start: int, end: int) -> Token:
        """An image, or a link whose text is also its target. A translated label keeps its target."""
        _, *inside, _ = self._element()
        collapsed = details["link_type"] == "Collapsed"
        written = self._take(end + 2 * (collapsed and self._source[end : end + 2] == b"[]"))
        written += (attributes := self._attributes())
        if not inside or any(event[0] != "Text" for event in inside) or written[0] not in "![":
            return Token(written, "symbol" if tag == "Image" else "word")
        first = start + len("![" if tag == "Image" else "[")
        head, label = self._source[start:first].decode(), self._source[first : inside[-1][4]].decode()
        tail = self._source[inside[-1][4] : self._done].decode()
        if not _has_own_text(details):
            tail = f"][{label}]{attributes}"
            self._labels.add(label)
        nested = Nested(
            written, [_read_label(label)], lambda new: written if new == label else head + new + tail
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


def _titled(line: str) -> Iterable[Part]:
    """A line that was masked as a rule."""
    if not (match := TITLE.match(line)):
        return [line]
    start, end = match.span(match.lastindex or 0)
    return [line[:start], *_read_label(line[start:end]), line[end:]]


def _html_block(source: str) -> Iterable[Part]:
    """A block that ends inside a tag, is in a quotation, or holds fenced code or JSX's > is left alone."""
    try:
        return [source] if _NOT_HTML.search(source) else read_twice(lambda: read_html(source))
    except InvalidInputError:
        return [source]
