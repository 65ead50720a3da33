"""Splits a document into sentences, and puts their translations back in place."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from orderguard.text.markup import read_html
from orderguard.text.passages import PLACEHOLDER, Mark, Passage, unknown_words
from orderguard.text.plain import read_plain
from orderguard.text.segments import Segment, has_words, name_placeholders
from orderguard.text.sentences import Span, fitting_spans, sentence_spans, trimmed
from orderguard.types import TextFormat

_SEPARATOR = re.compile(r"(?<=\s)[|›·•](?=\s)")
_LINK = re.compile(r"<a[\s>]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    sentences: list[str]
    """The texts to translate."""
    parts: list[str | Segment]

    def join(self, translations: Sequence[str]) -> str:
        """The translated document, from one translation for each of `sentences`."""
        if len(translations) != len(self.sentences):
            raise ValueError(f"{len(translations)} translations for {len(self.sentences)} sentences")
        remaining = iter(translations)
        joined: list[str] = []
        before: str | Segment = ""
        for part in self.parts:
            text = part if isinstance(part, str) else part.rebuild(list(islice(remaining, len(part.sources))))
            if _needs_space(before, part, joined[-1] if joined else ""):
                joined.append(" ")
            joined.append(text)
            before = part
        return "".join(joined)


def _needs_space(before: str | Segment, part: str | Segment, translation: str) -> bool:
    """Whether to add a space, since Chinese and Japanese have none between sentences."""
    return (
        isinstance(before, Segment)
        and isinstance(part, Segment)
        and before.sources[0].endswith(tuple("。！？"))
        and translation.endswith(tuple(".!?"))
    )


def split_document(
    text: str,
    *,
    format: TextFormat,
    language: str | None,
    fits: Callable[[str], bool],
    knows: Callable[[str], bool] = lambda character: True,
    split: bool = True,
) -> Document:
    """Splits a text into sentences, cutting any for which `fits` is false until its parts fit.

    A character for which `knows` is false is kept from the model. Without `split`, plain text is one
    segment and so is each HTML block, whatever the model makes of it.
    """
    passages: Iterable[str | Passage]
    if format == "html":
        passages = read_html(text)
    elif split:
        passages = read_plain(text)
    else:
        passages = [whole := Passage()]
        whole.add_text(text, text)
    unknown = split and unknown_words(set(html.unescape(text) if format == "html" else text), knows)
    parts: list[str | Segment] = []
    for passage in passages:
        if isinstance(passage, str):
            parts.append(passage)
        elif passage.characters or passage.marks:
            passage = passage.protecting(unknown) if unknown else passage
            prose = "".join(passage.characters)
            spans = _spans(passage, prose, language, fits) if split else trimmed(prose, 0, len(prose))
            parts += _segments(passage, prose, spans, escape=format == "html", fits=fits)
    sentences = [source for part in parts if isinstance(part, Segment) for source in part.sources]
    return Document(sentences, [part for part in parts if part])


def _spans(passage: Passage, prose: str, language: str | None, fits: Callable[[str], bool]) -> Iterator[Span]:
    def span_fits(span: Span) -> bool:
        text = prose[slice(*span)]
        return not has_words(text) or fits("".join(name_placeholders(text)))

    cuts = {0, len(prose), *(cut for match in _SEPARATOR.finditer(prose) for cut in match.span())}
    for start, end in pairwise(sorted(cuts.union(_menu_cuts(passage, prose)))):
        for first, last in sentence_spans(prose[start:end], language):
            for span in _without_edge_symbols(passage, prose, start + first, start + last):
                yield from fitting_spans(prose, span, span_fits)


def _menu_cuts(passage: Passage, prose: str) -> list[int]:
    """Where to cut between links that have no words around them, and so are a menu."""
    cuts = [
        index
        for index, marks in passage.marks.items()
        for mark in marks
        if mark.kind in ("open", "close") and _LINK.match((mark.opener or mark).written)
    ]
    outside = zip([0, *cuts[1::2]], [*cuts[::2], len(prose)], strict=False)
    return [] if len(cuts) < 4 or any(has_words(prose[start:end]) for start, end in outside) else cuts


def _without_edge_symbols(passage: Passage, prose: str, start: int, end: int) -> Iterator[Span]:
    """The span without the emoji or symbols, such as ©, at its edges."""

    def is_outside(index: int) -> bool:
        shown = html.unescape(passage.spellings[index])[:1] if prose[index] == PLACEHOLDER else ""
        return prose[index].isspace() or (shown != "" and unicodedata.category(shown) == "So")

    while start < end and is_outside(start):
        start += 1
    while start < end and is_outside(end - 1):
        end -= 1
    if start < end:
        yield start, end


def _segments(
    passage: Passage, prose: str, spans: Iterator[Span], *, escape: bool, fits: Callable[[str], bool]
) -> Iterator[str | Segment]:
    """A Segment for each span that has words, and everything else as it was written."""
    unused = dict(passage.marks)

    def take(start: int, end: int, *, with_last_marks: bool) -> tuple[str, list[tuple[int, Mark]]]:
        cells = [*passage.spellings[start:end], ""]
        indices = range(start, end + with_last_marks) if unused else ()
        marks = [(index - start, mark) for index in indices for mark in unused.pop(index, ())]
        for index, mark in reversed(marks):
            cells[index] = mark.written + cells[index]
        return "".join(cells), marks

    done = 0
    for start, end in spans:
        if has_words(prose[start:end]):
            yield take(done, start, with_last_marks=False)[0]
            written, marks = take(start, end, with_last_marks=True)
            spellings = passage.spellings[start:end]
            yield Segment(prose[start:end], spellings, marks, written=written, escape=escape, fits=fits)
            done = end
    yield take(done, len(prose), with_last_marks=True)[0]
