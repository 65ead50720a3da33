"""Plain text and an app's messages: lines, bullets, fenced code, and marks such as <0>, <b> or **."""

import re
from collections.abc import Iterable, Iterator
from functools import partial

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.html import BLOCKS, UNTRANSLATED
from orderguard.documents.formats.messages import arguments, icu_escape, is_printf
from orderguard.documents.formats.tokens import Token, gap, in_sections, next_markup, read_tokens
from orderguard.documents.passages import Escape, Part
from orderguard.documents.protected import CODE, TEMPLATE, UNNUMBERED

FENCE = re.compile(r"^ *`{3,}[^`\n]*$", re.MULTILINE)
_BREAK = re.compile(r"((?<!\s)\s*?[\t\n\r\v\f\x85\u2028\u2029]\s*)")
_BULLET = re.compile(r"\s*(?:(?:[-*+•–>]+|#{1,6}|\d{1,2}[.)]|\[[ x]\]) +)*")
_ONE_NEWLINE = re.compile(r" *(?:\r\n|\n|\r)[ \t]*")
_SHORTEST_WRAPPED_LINE = 40

_TAG = r"<(?P<slash>/?)(?P<name>[\w.:-]+)(?P<attributes>(?:\s[^<>]*|/)?)>"
_MARKUP = re.compile(
    rf"""
      {CODE} | %<\w+> | {_TAG} | (?P<field>\$?(?:{TEMPLATE})) | [{{\#']
    | (?<![a-zA-Z\d*_\\%/])(?P<stars>\*{{1,3}})(?![\s.])
        (?P<strong>[^*]{{1,500}})(?<!\s)(?P=stars)(?![a-zA-Z\d*])
    | (?<!\w)_(?!\s)(?P<emphasis>[^_{{}}\n]{{1,500}})(?<!\s)_(?!\w)
    | \[(?P<link>[^\[\]]{{1,500}})\]\([^()\s]{{1,2000}}\)
    | (?P<before_code>(?<!:)::(?![^\r\n]))  # reStructuredText's
    """,
    re.VERBOSE | re.DOTALL,
)
_NEW_TAG = re.compile(r"<(?=[\w/])")


def read_plain(text: str, *, target: str | None = None, lines: bool = True) -> Iterator[Part]:
    """Splits at line breaks and tabs, except those that only wrap a sentence. Fenced code is left alone."""
    read = partial(_read, target=target, escape=_escape(text, in_branch=False), lines=lines)
    fences, done = FENCE.finditer(text if lines and "```" in text else ""), 0
    for opening, closing in zip(fences, fences, strict=False):
        yield from read(text[done : opening.start()])
        yield text[opening.start() : closing.end()]
        done = closing.end()
    yield from read(text[done:])


def _read(
    text: str,
    *,
    target: str | None = None,
    escape: Escape = str,
    lines: bool = False,
    in_branch: bool = False,
) -> Iterator[Part]:
    tokens = inline_tokens(text, target=target, in_branch=in_branch)
    again = partial(_read_again, in_branch=True) if in_branch else _read_again
    return read_tokens(_by_line(tokens) if lines else tokens, again, escape=escape)


def _read_again(text: str, *, in_branch: bool = False) -> Iterator[Part]:
    """A translation is read as one line, since a line that starts with "3. Mai" is no item of a list."""
    return _read(text.replace("\n", " "), in_branch=in_branch)


def _read_branch(target: str | None, text: str) -> Iterator[Part]:
    return _read(text, target=target, escape=_escape(text, in_branch=True), lines=True, in_branch=True)


def _escape(source: str, *, in_branch: bool) -> Escape:
    """Keeps the model from adding a field or a tag to a message."""
    guard, printf = icu_escape(source, in_branch=in_branch), is_printf(source)
    tags = "</" in source or "<" not in source

    def escape(text: str) -> str:
        text = guard(_NEW_TAG.sub("", text) if tags else text)
        return text.replace("%", "%%") if printf else text

    return escape


def inline_tokens(text: str, *, target: str | None = None, in_branch: bool = False) -> Iterator[Token]:
    """The text, and the tags, emphasis, links, plurals and template fields in it."""
    argument_at = arguments(text, partial(_read_branch, target), target=target, in_branch=in_branch)
    tag_token = partial(_tag_token, *_tag_names(text))

    def between(done: int, end: int) -> Iterator[Token]:
        scanned = done
        while match := next_markup(_MARKUP, text, scanned, end):
            start, scanned = match.span()
            if name := next(filter(match.group, ("strong", "emphasis", "link")), None):
                yield Token(text[done:start], "text")
                yield Token(text[start : match.start(name)], "open", name)
                yield from between(*match.span(name))
                yield Token(text[match.end(name) : scanned], "close", name)
                done = scanned
                continue
            if match["name"]:
                token = tag_token(match)
            elif match["field"]:
                # It may hold what looks like a tag or a line's end. Any other field is found with the text.
                token = Token(match[0], "word") if re.search(r".[<\t\r\n]", match[0]) else None
            else:
                token = gap(match[0]) if match["before_code"] else argument_at(start)
            if token and start + len(token.written) <= end:
                yield Token(text[done:start], "text")
                yield token
                done = scanned = start + len(token.written)
        yield Token(text[done:end], "text")

    return between(0, len(text))


def _tag_names(text: str) -> tuple[set[str], set[str]]:
    """The names that have an end tag, and those whose tags hold a field such as %s."""
    closed, with_fields = set(), set()
    for match in re.finditer(_TAG, text):
        stop_if_cancelled()
        if match["slash"]:
            closed.add(match["name"])
        if UNNUMBERED.search(match["attributes"]):
            with_fields.add(match["name"])
    return closed, with_fields


def _tag_token(closed: set[str], with_fields: set[str], match: re.Match[str]) -> Token | None:
    tag, name, attributes = match[0], match["name"], match["attributes"]
    inline = name.lower() not in BLOCKS
    if name.lower() == "br":
        return Token(tag, "line")
    if name in closed and not attributes.endswith("/") and not (inline and name in with_fields):
        translate = False if name in UNTRANSLATED and not match["slash"] else None
        return Token(tag, "close" if match["slash"] else "open", name, inline=inline, translate=translate)
    if name in closed or attributes.strip(" /") == "" or "=" in attributes:
        return Token(tag, "word")
    return None  # if a <b and c> d


def _by_line(tokens: Iterable[Token]) -> Iterator[Token]:
    """The tokens, with the text cut where a line ends a passage."""
    width, last, wrapped = 0, "", False
    for token in in_sections(tokens):
        if token.kind != "text":
            width += len(token.written)
            yield token
            continue
        parts = _BREAK.split(token.written)
        for space, line in zip(["", *parts[1::2]], parts[::2], strict=True):
            if space or not width:
                bullet = match[0] if (match := _BULLET.match(line)) else ""
                one_newline = _ONE_NEWLINE.fullmatch(space) is not None
                unfinished = width >= _SHORTEST_WRAPPED_LINE and (last.isalnum() or last == ",")
                # A capital may begin a sentence of its own, unless this paragraph has been seen to wrap.
                if one_newline and unfinished and (line[:1].islower() or (wrapped and line and not bullet)):
                    yield Token(space, "wrap")
                    wrapped = True
                else:
                    yield gap(space + bullet)
                    line, wrapped = line.removeprefix(bullet), wrapped and one_newline
                width = 0
            if line:
                width, last = width + len(line), line[-1]
                yield Token(line, "text")
