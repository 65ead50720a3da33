"""Where to cut a text: between sentences, and inside one that is too long."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator

import sentencex

from orderguard.languages import language_code

Span = tuple[int, int]

# sentencex never cuts inside a quotation, and translators drop sentences when given several.
_QUOTE = re.compile(r"""["“”„«»‹›`]|(?<!\w)['‘’]|['‘’](?!\w)""")
_UNSEEN = re.compile("[\ud800-\udfff\ufffb]|(?<=\\D[.!?])\ufffc(?=\ufffc| ?[^\\W\\da-z])")
"""A symbol, and a field between a full stop and a capital, which can only be a break."""
_PROTECTED = re.compile("\ufffc")
_STAND_IN = "Name"
"""What the splitter reads for protected text. It would take a single letter for an initial."""
_CLOSING = re.compile(r"""["'”“’‘»«]*(?:\s[»”](?=\s))?""")
_NEXT_LETTER = re.compile(r"\s*(\S?)")
_CUTS = (
    re.compile(r"[.!?;:](?=\s)|\s[–—-](?=\s)|[。；：！？]"),
    re.compile(r",(?=\s)|[，、]"),
    re.compile(r"\S(?=\s)"),
)
MAX_SPAN = 5000
"""The length in characters above which a span is cut without calling `fits`, to keep the work linear."""


def sentence_spans(text: str, language: str | None) -> Iterator[Span]:
    """The sentences' spans in order, with only white space outside them."""
    masked, growth = _UNSEEN.sub(" ", _QUOTE.sub(" ", text)), len(_STAND_IN) - 1
    stand_ins = [match.start() + growth * count for count, match in enumerate(_PROTECTED.finditer(masked))]
    # In lower case after a dot, so that {major}.{minor} stays together.
    masked = masked.replace(".\ufffc", f".{_STAND_IN.lower()}").replace("\ufffc", _STAND_IN)
    start = 0
    for found in _sentence_ends(masked, language_code(language or "en")):
        end = max(start, found - growth * bisect_left(stand_ins, found))
        cut = end + len(closing[0] if (closing := _CLOSING.match(text, end)) else "")
        if cut > end and (following := _NEXT_LETTER.match(text, cut)) and following[1].islower():
            continue  # "Go!" he said.
        yield from trimmed(text, start, cut)
        start = cut
    yield from trimmed(text, start, len(text))


def _sentence_ends(text: str, language: str) -> Iterator[int]:
    """Where sentences end, found a window at a time since sentencex is quadratic on some punctuation."""
    start = 0
    while start < len(text):
        window, ends = text[start : start + 2 * MAX_SPAN], [0]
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
    part = text[start:end]
    if core := part.strip():
        start += len(part) - len(part.lstrip())
        yield start, start + len(core)


def fitting_spans(text: str, span: Span, fits: Callable[[Span], bool]) -> Iterator[Span]:
    """Halves a span until its parts fit: at a clause, else between words, else between characters."""
    start, end = span
    if end - start == 1 or (end - start <= MAX_SPAN and fits(span)):
        yield span
        return
    cut = _cut(text, start, end)
    for half in (*trimmed(text, start, cut), *trimmed(text, cut, end)):
        yield from fitting_spans(text, half, fits)


def _cut(text: str, start: int, end: int) -> int:
    middle = (start + end) // 2
    reach = min((end - start) * 4 // 9, MAX_SPAN // 2)
    for pattern in _CUTS:
        cuts = [match.end() for match in pattern.finditer(text, middle - reach, middle + reach)]
        if cuts:
            return min(cuts, key=lambda cut: abs(cut - middle))
    return middle
