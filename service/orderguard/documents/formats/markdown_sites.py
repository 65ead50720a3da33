"""What site generators add to Markdown: template tags, admonitions, tabs, attributes, keys and maths.

The parser is shown a copy of the page in which each of these is CommonMark of the same length and effect.
"""

import re
from functools import partial

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.sections import sections

MASKED_WORD = re.compile(rb"\$?\{[xt]+\}")
MASKED_ATTRIBUTES = re.compile(rb"\{a+\}")
TITLE = re.compile(
    r"""[\w+! -]*"(.*)"\s*\Z | :::+\ ?\w+\[(.*)\] | ///+\ ?[\w-]+\ *\|\ *(\S(?:.*\S)?)
      | :::+\ ?(?:note|tip|info|warning|danger|caution|important|details)\ +([^{\s].*\S)""",
    re.VERBOSE,
)
"""The title in the first line of an admonition or a tab."""

_TAG = re.compile(
    rb"""\{ (?: (?P<block>%|\{[<%]) (?:[ -]{0,9}(?P<closes>/|end)?(?P<name>\w{1,40})\b|(?![ -]{0,9}\w))
          | \{(?![<%]) )
        (?!`) (?:(?!\{[{%]|```|\n\r?\n).){0,2000}? (?:%\}\}?|\}\}\}?)""",
    re.VERBOSE | re.DOTALL,
)
"""A tag of Liquid, Jinja or Hugo."""
_HOLDS_CODE = re.compile(rb"highlight|code(?:block)?|comment|mermaid|math|katex|chart|plantuml|terminal")

_LINE, _END = rb"(?m)^[ \t>]*", rb"[ \t]*(?![^\r\n])"
_MASKS = [
    # What is masked, and the start, filling and end of its mask.
    # An admonition, a tab or a definition is an item of a list, which also holds what is indented below it.
    (_LINE + rb'((?=[^\r\n]{7})(?:(?:!!!|\?\?\?\+?) ?\w|===[+!]{0,2} ")[^\r\n]*)', b"-   ", b"_", b""),
    (_LINE + rb"(:)(?= {1,3}\S|\t)", b"-", b" ", b""),
    # A line that is no prose is a rule, unless a table's row follows it.
    (_LINE + rb"((?::::|///|\*\[[^\]\r\n]+\]:|--8<--|export const )[^\r\n]*)", b"", b"_", b""),
    (_LINE + rb"""(import [^\r\n]{1,500} from ['"]\S+['"];?)""" + _END, b"", b"_", b""),
    (_LINE + rb"(\{t+\}|\{[^\w{}][^{}\r\n]+\}|\[\[?_?TOC_?\]\]?)" + _END + rb"(?!\r?\n *\|)", b"", b"_", b""),
    (_LINE + rb"(<\w+ (?=[^<>\r\n]*\bmarkdown\b)[^<>\r\n]*>)" + _END, b"", b"_", b""),
    (_LINE + rb"(</(?:div|details|section|figure)>)[ \t]*(?=\r?\n[^\s<])", b"", b"_", b""),
    # The kind of an alert is the mark of a heading, since a title may follow it.
    (_LINE + rb"> ?(\[![\w-]+\][+-]?)", b"#", b" ", b""),
    # Attributes, keys such as ++ctrl+c++, and LaTeX.
    (rb"(\{(?:: ?| )?(?:[.#][a-zA-Z]|[\w-]{1,40}=)[^{}\r\n]{0,200}\})", b"{", b"a", b"}"),
    (rb"(\+\+[\w-]{1,20}(?:\+[\w-]{1,20}){0,5}\+\+)", b"{", b"x", b"}"),
    (rb"(\\\\?\((?=[^()`\r\n]{0,80}(?:[=^_]|\\[a-z]))(?:(?!\\\()[^`\r\n]){1,500}?\\\))", b"{", b"x", b"}"),
    (rb"(\\\[\r?\n(?:(?!\\\[|```).|\n){1,2000}?\\\])", b"{", b"x", b"}"),
    # A reference may be defined outside the page, as those of mkdocstrings are.
    (rb"\](\[(?!\^)[^\[\]\r\n]{1,200}\])(?![(:]|\[(?!\^))", b"(", b"x", b")"),
]


def as_commonmark(source: bytes) -> bytes:
    masked = _without_tags(source)
    for section in sections(source.decode("latin-1")):
        for pattern, start, filling, end in _MASKS:
            masked[section] = re.sub(pattern, partial(_masked, start, filling, end), bytes(masked[section]))
    return bytes(masked)


def _masked(start: bytes, filling: bytes, end: bytes, match: re.Match[bytes]) -> bytes:
    before, after = match.string[match.start() : match.start(1)], match.string[match.end(1) : match.end()]
    return before + start.ljust(len(match[1]) - len(end), filling) + end + after


def _without_tags(source: bytes) -> bytearray:
    """A tag becomes {xxx} if it is a value, and otherwise {ttt}. A pair that holds code becomes one tag."""
    masked = bytearray(source)
    opened: dict[bytes, int] = {}
    for first in re.finditer(rb"\{[{%]", source):
        stop_if_cancelled()
        if not (tag := _TAG.match(source, first.start())):
            continue
        start, end = tag.span()
        if tag["closes"] and tag["name"] in opened and b"*/" not in tag[0]:
            start = opened[tag["name"]]
            opened.clear()
        elif not (tag["closes"] or tag[0].endswith(b"/>}}")) and _HOLDS_CODE.fullmatch(tag["name"] or b""):
            opened[tag["name"]] = start
        masked[start:end] = b"{".ljust(end - start - 1, b"t" if tag["block"] else b"x") + b"}"
    return masked
