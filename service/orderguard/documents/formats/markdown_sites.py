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
    r"""(?!import|export)[\w+! -]*"(.*)"\s*\Z | :::+\ ?\w+\[(.*)\] | ///+\ ?[\w-]+\ *\|\ *(\S(?:.*\S)?)
      | :::+\ ?(?:note|tip|info|warning|danger|caution|important|details)\ +([^{\s].*\S)""",
    re.VERBOSE,
)
"""The title in the first line of an admonition or a tab."""

_TAG = re.compile(
    rb"""\{ (?: (?P<block>%|\{[<%]) (?:[ -]{0,9}(?P<closes>/|end)?(?P<name>\w{1,40})\b|(?![ -]{0,9}\w))
          | \{(?![<%]) )
        (?!`) (?:(?!\{[{%]|```|(?(block)(?!)|\n\r?\n)).){0,2000}? (?:%\}\}?|\}\}\}?)""",
    re.VERBOSE | re.DOTALL,
)
"""A tag of Liquid, Jinja or Hugo."""
_HOLDS_CODE = re.compile(
    rb"\W*(?:highlight|code(?:block)?|comment|mermaid|goat|math|katex|chart|plantuml|terminal)\b"
    rb"|\W*tab .*\b(?:code)?lang="
)
_CODE_SPAN = re.compile(rb"(?<![`\\])`[^`\r\n]+`")
_BRACES = rb"\{(?:[^{}`]|\{(?:[^{}`]|\{[^{}`]*\})*\})*\}"
_CODE_LINE = rb"(?![^\r\n]*(?:```|~~~|</pre>))[^\r\n]+"
_MODULE = rb"""(?=import (?:["'{*]|\w+(?:, \{| from ["']))|export (?:const|default|function) )"""

_LINE, _END = rb"(?m)^[ \t>]*", rb"[ \t]*(?![^\r\n])"
_MASKS = [
    # What is masked, and the start, filling and end of its mask.
    # An admonition, a tab or a definition is an item of a list, which also holds what is indented below it.
    (_LINE + rb'((?=[^\r\n]{7})(?:(?:!!!|\?\?\?\+?) ?\w|===[+!]{0,2} ")[^\r\n]*)', b"-   ", b"_", b""),
    (_LINE + rb"(:)(?= {1,3}\S|\t)", b"-", b" ", b""),
    # A line that is no prose is a rule, unless a table's row follows it.
    (_LINE + rb"(--8<--(?:\r?\n[^`\r\n]{1,200}){1,50}?\r?\n[ \t]*--8<--)" + _END, b"", b"_", b""),
    (_LINE + rb"((?::::|///|\*\[[^\]\r\n]+\]:|--8<--)[^\r\n]*)", b"", b"_", b""),
    (rb"(?m)^%b(%b(?:\r?\n(?:\r?\n(?=[ \t})]))?%b)*)" % (_MODULE, _CODE_LINE, _CODE_LINE), b"", b"_", b""),
    (_LINE + rb"(\{t+\}|\{[^\w{}][^{}\r\n]+\}|\[\[?_?TOC_?\]\]?)" + _END + rb"(?!\r?\n *\|)", b"", b"_", b""),
    (_LINE + rb"(<\w+ (?=[^<>\r\n]*\bmarkdown\b)[^<>\r\n]*>)" + _END, b"", b"_", b""),
    (_LINE + rb"(</(?:div|details|section|figure)>)[ \t]*(?=\r?\n[^\s<])", b"", b"_", b""),
    # The kind of an alert is the mark of a heading, since a title may follow it.
    (_LINE + rb"> ?(\[![\w-]+\][+-]?)", b"#", b" ", b""),
    # A JSX attribute's expression is a string.
    (rb"\w=(%b)(?=\s*/?>|\s+[\w-]+[\s=/>])" % _BRACES, b'"', b"x", b'"'),
    # Attributes, keys such as ++ctrl+c++, and LaTeX.
    (rb"(\{(?:: ?| )?(?:[.#][a-zA-Z]|[\w-]{1,40}=)[^{}\r\n]{0,200}\})", b"{", b"a", b"}"),
    (rb"(\+\+[\w-]{1,20}(?:\+[\w-]{1,20}){0,5}\+\+)", b"{", b"x", b"}"),
    (rb"(\\\\?\((?=[^()`\r\n]{0,80}(?:[=^_]|\\[a-z]))(?:(?!\\\()[^`\r\n]){1,500}?\\\))", b"{", b"x", b"}"),
    (rb"(\\\[\r?\n(?:(?!\\\[|```).|\n){1,2000}?\\\])", b"{", b"x", b"}"),
    (rb"(?s)(\\begin\{(\w+\*?)\}(?:(?!\\begin\{\2|```).){1,2000}?\\end\{\2\})", b"{", b"x", b"}"),
    # A reference may be defined outside the page, as those of mkdocstrings are.
    (rb"\](\[(?!\^)[^\[\]\r\n]{1,200}\])(?![(:]|\[(?!\^))", b"(", b"x", b")"),
]


def as_commonmark(source: bytes) -> bytes:
    source = re.sub(rb"\r(?!\n)", b"\n", source)  # The parser does not always end a line at a lone CR.
    masked = _without_tags(source)
    for section in sections(source.decode("latin-1")):
        for pattern, start, filling, end in _MASKS:
            masked[section] = re.sub(pattern, partial(_masked, start, filling, end), bytes(masked[section]))
        # In MkDocs, a bar in code ends no cell of a table.
        masked[section] = _CODE_SPAN.sub(lambda code: code[0].replace(b"|", b"x"), bytes(masked[section]))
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
        elif not (tag["closes"] or tag[0].endswith(b"/>}}")) and tag["name"] and _HOLDS_CODE.match(tag[0]):
            opened[tag["name"]] = start
        masked[start:end] = b"{".ljust(end - start - 1, b"t" if tag["block"] else b"x") + b"}"
    return masked
