"""Splits a document into sentences, and puts their translations back in place."""

import html
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from orderguard.text.markup import read_html
from orderguard.text.passages import KEPT, Mark, Passage
from orderguard.text.pieces import Piece, has_words, with_stand_ins
from orderguard.text.plain import read_plain
from orderguard.text.sentences import Span, fitting_spans, sentence_spans, trimmed
from orderguard.text.unknown import unknown_words
from orderguard.types import TextFormat

_SEPARATOR = re.compile(r"(?<=\s)[|›·•](?=\s)")
_LINK = re.compile(r"<a[\s>]", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Document:
    sentences: list[str]
    """What to translate."""
    parts: list[str | Piece]

    def join(self, translations: Sequence[str]) -> str:
        """The document, from one translation for each of `sentences`."""
        if len(translations) != len(self.sentences):
            raise ValueError(f"{len(translations)} translations for {len(self.sentences)} sentences")
        remaining = iter(translations)
        joined: list[str] = []
        before: str | Piece = ""
        for part in self.parts:
            text = part if isinstance(part, str) else part.rebuild(list(islice(remaining, len(part.sources))))
            if _needs_space(before, part, joined[-1] if joined else ""):
                joined.append(" ")
            joined.append(text)
            before = part
        return "".join(joined)


def _needs_space(before: str | Piece, part: str | Piece, translation: str) -> bool:
    """Chinese and Japanese put no space between sentences, but their translations may need one."""
    return (
        isinstance(before, Piece)
        and isinstance(part, Piece)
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
    """A sentence for which `fits` is false is cut until its parts fit, and a character for which `knows` is
    false is kept from the model.

    Without `split`, plain text is one piece and so is each HTML block, whatever the model makes of it.
    """
    passages: Iterator[str | Passage] | Sequence[str | Passage]
    if format == "html":
        passages = read_html(text)
    elif split:
        passages = read_plain(text)
    else:
        passages = [whole := Passage()]
        whole.add_text(text, text)
    unknown = split and unknown_words(set(html.unescape(text) if format == "html" else text), knows)
    parts: list[str | Piece] = []
    for passage in passages:
        if isinstance(passage, str):
            parts.append(passage)
        elif passage.characters or passage.marks:
            passage = passage.keeping(unknown) if unknown else passage
            prose = "".join(passage.characters)
            spans = _spans(passage, prose, language, fits) if split else trimmed(prose, 0, len(prose))
            parts += _pieces(passage, prose, spans, escape=format == "html", fits=fits)
    sentences = [source for part in parts if isinstance(part, Piece) for source in part.sources]
    return Document(sentences, [part for part in parts if part])


def _spans(passage: Passage, prose: str, language: str | None, fits: Callable[[str], bool]) -> Iterator[Span]:
    def span_fits(span: Span) -> bool:
        text = prose[slice(*span)]
        return not has_words(text) or fits("".join(with_stand_ins(text)) if KEPT in text else text)

    cuts = {0, len(prose), *(cut for match in _SEPARATOR.finditer(prose) for cut in match.span())}
    for start, end in pairwise(sorted(cuts.union(_menu_cuts(passage, prose)))):
        for first, last in sentence_spans(prose[start:end], language):
            for span in _without_pictures(passage, prose, start + first, start + last):
                yield from fitting_spans(prose, span, span_fits)


def _menu_cuts(passage: Passage, prose: str) -> list[int]:
    """Links with no words around them are a menu, not a sentence."""
    cuts = [
        index
        for index, marks in passage.marks.items()
        for mark in marks
        if mark.kind in ("open", "close") and _LINK.match((mark.opener or mark).written)
    ]
    outside = zip([0, *cuts[1::2]], [*cuts[::2], len(prose)], strict=False)
    return [] if len(cuts) < 4 or any(has_words(prose[start:end]) for start, end in outside) else cuts


def _without_pictures(passage: Passage, prose: str, start: int, end: int) -> Iterator[Span]:
    """An emoji or a © at a sentence's edge is no word of it."""

    def is_outside(index: int) -> bool:
        shown = html.unescape(passage.spellings[index])[:1] if prose[index] == KEPT else ""
        return prose[index].isspace() or (shown != "" and unicodedata.category(shown) == "So")

    while start < end and is_outside(start):
        start += 1
    while start < end and is_outside(end - 1):
        end -= 1
    if start < end:
        yield start, end


def _pieces(
    passage: Passage, prose: str, spans: Iterator[Span], *, escape: bool, fits: Callable[[str], bool]
) -> Iterator[str | Piece]:
    """The spans that have words, and all else as it was written."""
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
            yield Piece(
                prose[start:end],
                passage.spellings[start:end],
                marks,
                written=written,
                escape=escape,
                fits=fits,
            )
            done = end
    yield take(done, len(prose), with_last_marks=True)[0]
