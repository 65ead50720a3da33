"""Where to cut a text: between sentences, and inside one that is too long."""

import re
from collections.abc import Callable, Iterator

import sentencex

from orderguard.text.languages import language_code

Span = tuple[int, int]

# sentencex never cuts inside a quotation, and translators drop sentences when given several.
_QUOTE = re.compile(r"""["“”„«»‹›`]|(?<!\w)['‘’]|['‘’](?!\w)""")
_UNREADABLE = re.compile("[\ud800-\udfff\ufffc]")
_CLOSING = re.compile(r"""["'”“’‘»«]*(?:\s[»”](?=\s))?""")
_NEXT_LETTER = re.compile(r"\s*(\S?)")
_CUTS = [
    re.compile(pattern)
    for pattern in (
        r"[.!?;:](?=\s)|\s[–—-](?=\s)|[。；：！？]",
        r",(?=\s)|[，、]",
        r"\S(?=\s)",
    )
]
LONGEST_PIECE = 5000
"""Characters. A longer piece is cut without asking whether it fits, which keeps the work linear."""


def sentence_spans(text: str, language: str | None) -> Iterator[Span]:
    """In order, with only white space outside them."""
    masked = _UNREADABLE.sub("X", _QUOTE.sub(" ", text))
    start = 0
    for end in _sentence_ends(masked, language_code(language or "en")):
        cut = end + len(closing[0] if (closing := _CLOSING.match(text, end)) else "")
        if cut > end and (following := _NEXT_LETTER.match(text, cut)) and following[1].islower():
            continue  # "Go!" he said.
        yield from trimmed(text, start, cut)
        start = cut
    yield from trimmed(text, start, len(text))


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    """A window at a time, because sentencex takes quadratic time over some punctuation."""
    start = 0
    while start < len(text):
        window, ends = text[start : start + 2 * LONGEST_PIECE], [0]
        for sentence in map(str.strip, sentencex.segment(language, window)):
            if sentence and (found := window.find(sentence, ends[-1])) >= 0:
                ends.append(found + len(sentence))
        is_last = start + len(window) == len(text)
        # The window's edge is not a sentence's end.
        sure = ends[1:] if is_last else ends[1:-1]
        yield from (start + end for end in sure)
        start += sure[-1] if sure and not is_last else len(window)


def trimmed(text: str, start: int, end: int) -> Iterator[Span]:
    """The span without its outer white space, unless that is all of it."""
    piece = text[start:end]
    if core := piece.strip():
        start += len(piece) - len(piece.lstrip())
        yield start, start + len(core)


def fitting_spans(text: str, span: Span, fits: Callable[[Span], bool]) -> Iterator[Span]:
    """Halves a span until its parts fit: at a clause, else between words, else between characters."""
    start, end = span
    if end - start == 1 or (end - start <= LONGEST_PIECE and fits(span)):
        yield span
        return
    cut = _cut(text, start, end)
    for half in (*trimmed(text, start, cut), *trimmed(text, cut, end)):
        yield from fitting_spans(text, half, fits)


def _cut(text: str, start: int, end: int) -> int:
    middle = (start + end) // 2
    reach = min((end - start) * 4 // 9, LONGEST_PIECE // 2)
    for pattern in _CUTS:
        cuts = [match.end() for match in pattern.finditer(text, middle - reach, middle + reach)]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return middle
