"""Plain text as passages, and the breaks and bullets between them."""

import re
from collections.abc import Iterator

from orderguard.text.passages import Mark, Passage

_BREAK = re.compile(r"((?<!\s)\s*?[\t\n\r\v\f\x85\u2028\u2029]\s*+)")
_BULLET = re.compile(r"\s*+(?:(?:[-*+•–>]+|#{1,6}|\d{1,2}[.)]|\[[ x]\]) +)*+")
_ONE_NEWLINE = re.compile(r" *(?:\r\n|\n|\r)[ \t]*")
FENCE = re.compile(r"^ *+`{3,}+[^`\n]*+$", re.MULTILINE)
_FENCED = re.compile(rf"({FENCE.pattern}.*?{FENCE.pattern})", re.MULTILINE | re.DOTALL)
_SHORTEST_WRAPPED_LINE = 40


def read_plain(text: str) -> Iterator[str | Passage]:
    """Splits at line breaks and tabs, except those that only wrap a sentence. Fenced code is left alone."""
    for index, part in enumerate(_FENCED.split(text)):
        yield from [part] if index % 2 else _passages(part)


def _passages(text: str) -> Iterator[str | Passage]:
    parts = _BREAK.split(text)
    passage, previous, wrapped = Passage(), "", False
    for gap, line in zip(["", *parts[1::2]], parts[::2], strict=True):
        bullet = match[0] if (match := _BULLET.match(line)) else ""
        one_newline = _ONE_NEWLINE.fullmatch(gap) is not None
        # A capital may begin a new line's own sentence, unless this paragraph has already been seen to wrap.
        continues = line[:1].islower() or (wrapped and line and not bullet)
        if one_newline and _is_unfinished(previous) and continues:
            passage.add_mark(Mark(gap, "break"))
            passage.add_text(" ", [""])
            wrapped = True
        else:
            yield from (passage, gap + bullet)
            passage, line, wrapped = Passage(), line.removeprefix(bullet), wrapped and one_newline
        passage.add_text(line, line)
        previous = line
    yield passage


def _is_unfinished(line: str) -> bool:
    return len(line) >= _SHORTEST_WRAPPED_LINE and (line[-1].isalnum() or line[-1] == ",")
