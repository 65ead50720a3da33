"""Plain text as passages, and the breaks and bullets between them."""

import re
from collections.abc import Iterator

from orderguard.text.passages import Mark, Passage

_BREAK = re.compile(r"((?<!\s)\s*?[\t\n\r\v\f\x85\u2028\u2029]\s*+)")
_BULLET = re.compile(r"\s*+(?:(?:[-*+•–>]+|#{1,6}|\d{1,2}[.)]|\[[ x]\]) +)*+")
_ONE_NEWLINE = re.compile(r" *(?:\r\n|\n|\r)[ \t]*")
_SHORTEST_WRAPPED_LINE = 40


def read_plain(text: str) -> Iterator[str | Passage]:
    """A line break or a tab ends a passage, unless it only wraps a sentence."""
    parts = _BREAK.split(text)
    passage, previous = Passage(), ""
    for gap, line in zip(["", *parts[1::2]], parts[::2], strict=True):
        if _wraps(previous, gap, line):
            passage.add_mark(Mark(gap, "break"))
            passage.add_text(" ", [""])
        else:
            bullet = match[0] if (match := _BULLET.match(line)) else ""
            yield from (passage, gap + bullet)
            passage, line = Passage(), line.removeprefix(bullet)
        passage.add_text(line, line)
        previous = line
    yield passage


def _wraps(previous: str, gap: str, line: str) -> bool:
    return (
        len(previous) >= _SHORTEST_WRAPPED_LINE
        and (previous[-1].isalnum() or previous[-1] == ",")
        and line[:1].islower()
        and _ONE_NEWLINE.fullmatch(gap) is not None
    )
