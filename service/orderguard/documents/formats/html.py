"""HTML. A tree parser would rewrite the markup, so this reads tags as a browser does and keeps them all."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from orderguard.documents.formats.messages import arguments, icu_escape
from orderguard.documents.formats.source import Edit, edited, line_at
from orderguard.documents.formats.tokens import ENTITY, Token, next_markup, read_tokens, spelled, unescape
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

_MARKUP = re.compile(
    rf"""
      <!--(?:-?>|.*?(?:--!?>|\Z))
    | <(?P<slash>/?)(?P<name>[a-zA-Z][^ \t\n\r\f/>]*|\d+(?=\ ?/?>))
        (?P<attributes>(?:=\s*(?:"[^"]*"?|'[^']*'?|[^ \t\n\r\f>]*)|[^>=]+)*)(?P<end>>?)
    | (?P<php><\?(?:php|=).*?(?:\?>|\Z))
    | <[!?/][^>]*>?
    | (?P<field>{TEMPLATE})
    | (?P<argument>[{{\#'])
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
    read_branch = partial(read_html, attributes=attributes, target=target, in_branch=True)
    tokens = _tokens(source, arguments(source, read_branch, in_branch=in_branch))
    if attributes:
        tokens = (_with_attributes(token, target) for token in tokens)
    return read_tokens(tokens, escape=lambda text: html.escape(guard(text), quote=False), decode=_decode)


def declaring_utf8(page: str) -> str:
    """The page as it must be saved in UTF-8: a <meta> that names another charset names that one."""
    return _CHARSET.sub(r"\1utf-8", page, count=1)


def inline_tag(written: str) -> Token:
    """The token of one tag or comment."""
    match = _MARKUP.match(written)
    return _tag(match, written) if match and match["name"] else Token(written, "point")


def _tokens(source: str, argument_at: Callable[[int], Token | None]) -> Iterator[Token]:
    done = scanned = 0
    while match := next_markup(_MARKUP, source, scanned):
        start, scanned = match.span()
        if match["argument"]:
            token = argument_at(start)
        elif match["field"] or match["php"]:
            # It may hold what looks like a tag. Any other field is found with the text.
            token = Token(match[0], "word") if "<" in match[0] else None
        else:
            token = _element(match, source)
        if not token:
            continue
        text, end = source[done:start], start + len(token.written)
        if token.kind == "line":
            text = text.rstrip(_SPACE)
            end = spaces.end() if (spaces := _SPACES.match(source, end)) else end
            token = replace(token, written=source[done + len(text) : end])
        if text:
            yield Token(text, "text")
        yield token
        done = scanned = end
    if done < len(source):
        yield Token(source[done:], "text")


def _element(match: re.Match[str], source: str) -> Token:
    """A tag's token. That of a script, a style or a footnote mark takes in the whole element."""
    name, (start, end) = (match["name"] or "").lower(), match.span()
    if not name:
        return Token(match[0], "point")
    if not match["end"]:
        raise InvalidInputError(
            f"the HTML ends inside the tag that starts at character {start + 1}, on line "
            f"{line_at(source, start)}; write a literal < as &lt;"
        )
    if name in _RAW_TEXT and not match["slash"]:
        # XHTML may close such an element in its own tag. If an end tag comes next, the slash was a slip.
        if match[0].endswith("/>"):
            following = re.compile(rf"<(/?){name}(?=[\s/>])", re.IGNORECASE).search(source, end)
            if not (following and following[1]):
                return Token(match[0], "point", name, inline=False)
        closing = re.compile(rf"</{name}(?=[\s/>])[^>]*>?", re.IGNORECASE).search(source, end)
        return Token(source[start : closing.end() if closing else len(source)], "point", name, inline=False)
    superscript = name == "sup" and not match["slash"] and _SUPERSCRIPT.match(source, end)
    if superscript and _is_footnote(superscript[0]):
        return Token(source[start : superscript.end()], "point")
    return _tag(match, match[0])


def _tag(match: re.Match[str], tag: str) -> Token:
    name = match["name"].lower()
    inline = name not in BLOCKS
    if name == "br":
        return Token(tag, "line")
    if match["slash"]:
        return Token(tag, "close", name, inline=inline)
    values = _values(match["attributes"])
    icon = name.endswith("-icon") or (name in ("i", "span") and _ICON_CLASS.search(values.get("class", "")))
    token = Token(
        tag,
        "open",
        name,
        inline=inline,
        apart=bool(icon) or name not in _FORMATTING,
        translate=False if icon else _translate(name, values),
        ends=_ENDS.get(name, frozenset()),
    )
    if name in _VOID or (tag.endswith("/>") and not _ends_in_bare_value(tag)):
        seen = name in ("img", "input", "svg") or name.isdigit() or "-" in name
        return replace(token, kind="symbol" if seen and values.get("type") != "hidden" else "point")
    return token


def _values(attributes: str) -> dict[str, str]:
    return {key: value.strip("\"'") for key, value in _ATTRIBUTE.findall(attributes.lower())}


def _is_footnote(superscript: str) -> bool:
    """Whether a superscript is a link or a number in brackets, and so no exponent."""
    return "<a" in superscript.lower() or "[" in _decode(superscript)[0]


def _ends_in_bare_value(tag: str) -> bool:
    """Whether the final slash belongs to an unquoted value, as in <a href=/docs/>."""
    return tag[-3] not in "\"'" and "=" in tag.rsplit(maxsplit=1)[-1]


def _translate(name: str, values: dict[str, str]) -> bool | None:
    """Whether to translate an element, or None if it follows its parent."""
    if name in UNTRANSLATED or "notranslate" in values.get("class", "").split():
        return False
    return {"no": False, "yes": True, "": True}.get(values.get("translate", "inherit"))


def _decode(written: str) -> tuple[str, Sequence[str]]:
    return spelled(_CHARACTER.findall(written), lambda each: " " if each[0] in _SPACE else unescape(each))


def _with_attributes(token: Token, target: str | None) -> Token:
    match = _MARKUP.match(token.written) if token.name and token.kind != "close" else None
    if match and (edits := list(_attribute_edits(match, token.name, target))):
        return replace(token, translated=Nested([edited(token.written, edits)], str))
    return token


def _attribute_edits(tag: re.Match[str], name: str, target: str | None) -> Iterator[Edit]:
    values, shown = _values(tag["attributes"]), set(_SHOWN_ATTRIBUTES)
    if name == "input" and values.get("type") in ("submit", "button", "reset") and "name" not in values:
        shown.add("value")
    if name == "meta" and (values.get("name") or values.get("property", "")).endswith(
        ("description", "title")
    ):
        shown.add("content")
    if target and name == "html" and "lang" not in values:
        yield tag.end("name"), tag.end("name"), f' lang="{html.escape(target)}"'
    for match in _ATTRIBUTE.finditer(tag.string, *tag.span("attributes")):
        key, value = match[1].lower(), match[2]
        if value and target and key in ("lang", "xml:lang"):
            yield *match.span(2), f'"{html.escape(target)}"'
        elif value and key in shown:
            yield *match.span(2), _attribute_value(value)


def _attribute_value(value: str) -> Nested:
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    quote, text = (value[0], value[1:-1]) if quoted else ('"', value)
    escape = partial(html.escape, quote=False)
    return Nested(
        [read_tokens([Token(text, "text")], escape=escape, decode=_decode)],
        lambda new: value if new == text else f"{quote}{new.replace(quote, html.escape(quote))}{quote}",
    )
