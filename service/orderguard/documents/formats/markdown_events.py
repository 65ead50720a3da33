"""pulldown-cmark's events for a page. It builds a tree of all its input, so it gets a section at a time."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.source import line_at
from orderguard.errors import MalformedFileError

MOST_MARKS = 2**18
"""The punctuation marks and line breaks in one section. Each may cost the parser 100 bytes."""

_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_MATH
    | pyromark.Options.ENABLE_GFM
    | pyromark.Options.ENABLE_HEADING_ATTRIBUTES
)
_MARK = re.compile(rb"[-\r\n!$&*+<>\[\\\]_`{|}~.)](?:(?<![-+.)])|(?:(?<=[-+])|(?<=\d.))(?=[ \t]))")
"""What may start an element: a dash, a plus or a full stop only as in a list."""
_LABEL = re.compile(r"\[((?:[^\[\]\\]|\\.){1,999})\]", re.DOTALL)

Event = tuple[str, str, Any, int, int]
"""Its kind, the tag that starts or ends, that tag's details, and its range of bytes."""


def events(source: bytes) -> Iterator[Event]:
    """The events of the whole page, except that a very long list may end and start again."""
    sections = list(_sections(source))
    if len(sections) == 1:
        yield from _parse(source.decode(), 0)
        return
    defined = {label for section in sections for label in _defined(source[section].decode())}
    for section in sections:
        text = source[section].decode()
        # A link or a footnote may be defined in any section. Only its label matters here.
        used = defined & {_normalized(match[1]) for match in _LABEL.finditer(text)}
        above = "".join(f"[{label}]: #\n\n" for label in used) + "<!---->\n"
        parsed = _parse(above + text, section.start - len(above.encode()))
        yield from (event for event in parsed if event[3] >= section.start)


def _sections(source: bytes) -> Iterator[slice]:
    """Cuts before a line that starts a block or an item of a list, at the top level."""
    start = 0
    while mark := _mark_beyond(source, start):
        last = depth = 0
        for kind, tag, _, first, _ in _parse(
            source[start : _line_start(source, mark.start())].decode(), start
        ):
            if depth == 0 and kind != "End":
                last = first
            depth += tag != "List" and {"Start": 1, "End": -1}.get(kind, 0)
        if (cut := _line_start(source, last)) <= start:
            before = source[:start].decode()
            reason = f"a block may hold {MOST_MARKS:,} punctuation marks and line breaks"
            raise MalformedFileError("Markdown", line_at(before, len(before)), reason)
        yield slice(start, cut)
        start = cut
    yield slice(start, len(source))


def _mark_beyond(source: bytes, start: int) -> re.Match[bytes] | None:
    """The first mark that a section has no room for. `islice` would hold the GIL while it counts."""
    marks = enumerate(_MARK.finditer(source, start))
    return next((mark for count, mark in marks if count == MOST_MARKS), None)


def _line_start(source: bytes, index: int) -> int:
    return source.rfind(b"\n", 0, index) + 1


def _defined(text: str) -> Iterator[str]:
    """The labels of the links and footnotes that a text defines."""
    yield from map(_normalized, pyromark.reference_definitions(text, options=_OPTIONS))
    for kind, tag, label, _, _ in _parse(text, 0) if "[^" in text else ():
        if (kind, tag) == ("Start", "FootnoteDefinition"):
            yield _normalized(f"^{label}")


def _normalized(label: str) -> str:
    return re.sub(r"[ \t\r\n]+", " ", label).strip(" ").casefold()


def _parse(text: str, offset: int) -> Iterator[Event]:
    def tagged(value: Any) -> tuple[str, Any]:
        return next(iter(value.items())) if isinstance(value, dict) else (value, None)

    for event, place in pyromark.events_with_range(text, options=_OPTIONS):
        stop_if_cancelled()
        kind, content = tagged(event)
        tag, details = tagged(content) if kind in ("Start", "End") else ("", None)
        yield kind, tag, details, offset + place["start"], offset + place["end"]
