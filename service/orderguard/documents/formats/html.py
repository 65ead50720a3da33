"""HTML. A tree would rewrite the markup, so this takes the tags' places from turbohtml's tokenizer."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import turbohtml

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.messages import arguments, icu_escape
from orderguard.documents.formats.source import Edit, edited, line_at
from orderguard.documents.formats.tokens import (
    ENTITY,
    Token,
    gap,
    next_markup,
    read_tokens,
    spelled,
    unescape,
)
from orderguard.documents.passages import Nested, Part
from orderguard.documents.protected import TEMPLATE
from orderguard.errors import InvalidInputError


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_ENDS_PARAGRAPH = _names(
    "address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 h4 h5 h6 "
    "header hr li main nav ol p pre section table td th tr ul"
)
_RAW_TEXT = _names("iframe noembed noframes plaintext script style textarea xmp")
BLOCKS = (
    _ENDS_PARAGRAPH
    | _RAW_TEXT
    | _names(
        "audio body canvas caption center col colgroup datalist dialog figcaption head hgroup html legend "
        "menu meta noscript object optgroup option rp rt search select summary tbody template tfoot thead "
        "title video"
    )
)
"""Elements that end a sentence. Any other, known or not, can stand inside one."""
_FORMATTING = _names(
    "abbr b bdi bdo big cite code data del dfn em font i ins kbd mark math nobr q s samp small span strike "
    "strong sub sup time tt u var"
)
"""The inline elements that are never a text of their own, as a link, a button or a custom element can be."""
UNTRANSLATED = _names("code kbd math pre samp svg tt var")
_VOID = _names("area base br col embed hr img input link meta param source track wbr")
_ENDS = {
    "li": _names("li"),
    "option": _names("option"),
    **dict.fromkeys(["dt", "dd"], _names("dt dd")),
    **dict.fromkeys(["td", "th"], _names("td th")),
    "tr": _names("td th tr"),
    "body": _names("head"),
}
_ENDS |= {name: _ENDS.get(name, frozenset()) | {"p"} for name in _ENDS_PARAGRAPH}
_SHOWN_ATTRIBUTES = _names("alt aria-label placeholder title")

_TEMPLATE = rf"<\?(?:php|=).*?(?:\?>|\Z) | {TEMPLATE}"
_IN_TEXT = re.compile(rf"(?P<template>{_TEMPLATE}) | [{{\#']", re.VERBOSE | re.DOTALL)
_NOT_FOR_BROWSERS = re.compile(
    rf"""
      {_TEMPLATE}
    | <(?: /?(?P<number>\d+)\ ?/?> | /?(?P<noscript>(?i:noscript))
         | (?P<empty>(?i:script|style|iframe|textarea|title))\b[^<>]*/>(?![^<]*</(?P=empty)) )
    """,
    re.VERBOSE | re.DOTALL,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]+)(?:\s*=\s*("[^"]*"|'[^']*'|\S*))?""")
_SUPERSCRIPT = re.compile(r"(?:</?(?:a|span)\b[^<>]{0,500}>|[^<>]{1,480}(?=<)){1,12}</sup>", re.IGNORECASE)
_ICON_CLASS = re.compile(r"(?<!\S)(?:material-(?:icons|symbols)[\w-]*|google-symbols|icon)(?!\S)")
_SPACE = " \t\n\r\f"
_CHARACTER = re.compile(f"{ENTITY}|[{_SPACE}]+|.", re.DOTALL)
_SPACES = re.compile(f"[{_SPACE}]*")
_CHARSET = re.compile(r"""(<meta\s[^<>]{0,200}?charset\s*=\s*["']?)(?!utf-8)[\w-]+""", re.IGNORECASE)


def read_html(
    source: str, *, attributes: bool = False, target: str | None = None, in_branch: bool = False
) -> Iterator[Part]:
    """With `attributes`, those that people see are translated too, and `lang` becomes `target`."""
    guard = icu_escape(source, in_branch=in_branch)
    read = partial(read_html, attributes=attributes, target=target, in_branch=in_branch)
    argument_at = arguments(source, partial(read, in_branch=True), target=target, in_branch=in_branch)
    tokens = _with_text(source, _with_fields(source, _tags(source, attributes, target), argument_at))
    return read_tokens(
        tokens, read, escape=lambda text: html.escape(guard(text), quote=False), decode=_decode
    )


def declaring_utf8(page: str) -> str:
    """The page as it must be saved in UTF-8: a <meta> that names another charset names that one."""
    return _CHARSET.sub(r"\1utf-8", page, count=1)


def inline_tag(written: str) -> Token:
    """The token of one tag or comment."""
    tag = next(turbohtml.tokenize(written), None)
    return _tag(tag, written) if tag and tag.tag else Token(written, "point")


def _for_tokenizer(source: str) -> str:
    """A copy of the same length that a browser would read as the source is meant.

    It is one line, so that a column is an index, and it ends in what closes a tag that was left open.
    """
    pieces, done = [], 0
    while match := next_markup(_NOT_FOR_BROWSERS, source, done, len(source)):
        pieces += [source[done : match.start()], _masked(match)]
        done = match.end()
    return "".join([*pieces, source[done:], ">\"'>"]).replace("\n", " ").replace("\r", " ")


def _masked(match: re.Match[str]) -> str:
    if match["number"]:  # React's <0>
        return re.sub(r"\d", "z", match[0])
    if match["noscript"]:  # Its content is prose, as that of any block.
        return match[0].replace(match["noscript"], "fieldset")
    if match["empty"]:  # XHTML's <script/>
        return f"<!{match[0][2:]}"
    # Braces that open in a script and close after it are no template's.
    ends_script = match[0][0] != "<" and re.search("(?i)</s(?:cript|tyle)", match[0])
    return match[0] if ends_script else match[0].replace("<", "?").replace(">", "?")


def _tags(source: str, attributes: bool, target: str | None) -> Iterator[tuple[int, Token]]:
    """The tags and comments with their places. A script's content, or a whole footnote mark, is one token."""
    found = (tag for tag in turbohtml.tokenize(_for_tokenizer(source), capture_source=True) if tag.source)
    for tag in found:
        start, end = tag.col, tag.col + len(tag.source or "")
        if tag.tag and end > len(source):
            raise InvalidInputError(
                f"the HTML ends inside the tag that starts at character {start + 1}, on line "
                f"{line_at(source, start)}; write a literal < as &lt;"
            )
        token = _tag(tag, source[start:end]) if tag.tag else Token(source[start:end], "point")
        if attributes and token.name and token.kind != "close":
            token = _with_attributes(token, _values(tag), target)
        if token.name == "sup" and token.kind == "open" and (note := _footnote(source, end)):
            token = Token(token.written + note, "point")
        if token.name in _RAW_TEXT and token.kind == "open":
            closing = next((each for each in found if each.tag == token.name), None)
            yield start, replace(token, kind="point")
            yield end, gap(source[end : closing.col + len(closing.source or "") if closing else None])
        else:
            yield start, token


def _with_fields(
    source: str, tags: Iterable[tuple[int, Token]], argument_at: Callable[[int], Token | None]
) -> Iterator[tuple[int, Token]]:
    """The tags, and the plurals and template code between them. A token hides the tags inside it."""
    done = 0
    for start, tag in chain(tags, [(len(source), gap(""))]):
        while match := next_markup(_IN_TEXT, source, done, start):
            # Any field that holds no < is found with the text.
            token = Token(match[0], "word") if "<" in match[0] else argument_at(match.start())
            yield from [(match.start(), token)] if token else ()
            done = match.start() + len(token.written if token else match[0])
        if start >= done:
            yield start, tag
            done = start + len(tag.written)


def _with_text(source: str, markup: Iterable[tuple[int, Token]]) -> Iterator[Token]:
    """The markup and the text before each. A <br> takes in the spaces around it."""
    done = 0
    for start, token in markup:
        text, end = source[done:start], start + len(token.written)
        if token.kind == "line":
            text = text.rstrip(_SPACE)
            end = spaces.end() if (spaces := _SPACES.match(source, end)) else end
            token = replace(token, written=source[done + len(text) : end])
        if text:
            yield Token(text, "text")
        yield token
        done = end


def _tag(tag: turbohtml.Token, written: str) -> Token:
    name = tag.tag or ""
    inline = name not in BLOCKS
    if name == "br":
        return Token(written, "line")
    if tag.type == turbohtml.TokenType.END_TAG:
        return Token(written, "close", name, inline=inline)
    values = _values(tag)
    icon = name.endswith("-icon") or (name in ("i", "span") and _ICON_CLASS.search(values.get("class", "")))
    token = Token(
        written,
        "open",
        name,
        inline=inline,
        apart=bool(icon) or name not in _FORMATTING,
        translate=False if icon else _translate(name, values),
        ends=_ENDS.get(name, frozenset()),
    )
    if name in _VOID or (tag.self_closing and name not in _RAW_TEXT):
        seen = name in ("img", "input", "svg") or written[1].isdigit() or "-" in name
        return replace(token, kind="symbol" if seen and values.get("type") != "hidden" else "point")
    return token


def _values(tag: turbohtml.Token) -> dict[str, str]:
    return {key: value.lower() for key, value in tag.attrs or ()}


def _footnote(source: str, start: int) -> str:
    """The rest of a superscript that is a link or a number in brackets, and so no exponent."""
    rest = match[0] if (match := _SUPERSCRIPT.match(source, start)) else ""
    return rest if "<a" in rest.lower() or "[" in _decode(rest)[0] else ""


def _translate(name: str, values: dict[str, str]) -> bool | None:
    """Whether to translate an element, or None if it follows its parent."""
    if name in UNTRANSLATED or "notranslate" in values.get("class", "").split():
        return False
    return {"no": False, "yes": True, "": True}.get(values.get("translate", "inherit"))


def _decode(written: str) -> tuple[str, Sequence[str]]:
    return spelled(_CHARACTER.findall(written), lambda each: " " if each[0] in _SPACE else unescape(each))


def _with_attributes(token: Token, values: dict[str, str], target: str | None) -> Token:
    if edits := list(_attribute_edits(token.written, token.name, values, target)):
        return replace(token, translated=Nested(token.written, [edited(token.written, edits)], str))
    return token


def _attribute_edits(tag: str, name: str, values: dict[str, str], target: str | None) -> Iterator[Edit]:
    shown, after_name = set(_SHOWN_ATTRIBUTES), len(name) + 1
    if name == "input" and values.get("type") in ("submit", "button", "reset") and "name" not in values:
        shown.add("value")
    if name == "meta" and (values.get("name") or values.get("property", "")).endswith(
        ("description", "title")
    ):
        shown.add("content")
    if target and name == "html" and "lang" not in values:
        yield after_name, after_name, f' lang="{html.escape(target)}"'
    for match in _ATTRIBUTE.finditer(tag, after_name, len(tag) - 1):
        stop_if_cancelled()
        key, value = match[1].lower(), match[2]
        if value and target and key in ("lang", "xml:lang"):
            yield *match.span(2), f'"{html.escape(target)}"'
        elif value and key in shown:
            yield *match.span(2), _attribute_value(value)


def _attribute_value(value: str) -> Nested:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    quote, text = (value[0], value[1:-1]) if quoted else ('"', value)
    return Nested(
        value,
        [_read_attribute(text)],
        lambda new: value if new == text else f"{quote}{new.replace(quote, html.escape(quote))}{quote}",
    )


def _read_attribute(text: str) -> Iterator[Part]:
    escape = partial(html.escape, quote=False)
    return read_tokens([Token(text, "text")], _read_attribute, escape=escape, decode=_decode)
