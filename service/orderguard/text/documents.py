"""Splits a document into sentences, and puts their translations back in place."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from orderguard.text.markup import read_html
from orderguard.text.passages import KEPT, Mark, Passage
from orderguard.text.pieces import Piece, has_words, with_stand_ins
from orderguard.text.plain import read_plain
from orderguard.text.sentences import Span, fitting_spans, sentence_spans, trimmed
from orderguard.types import TextFormat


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
    text: str, *, format: TextFormat, language: str | None, fits: Callable[[str], bool], split: bool = True
) -> Document:
    """A sentence for which `fits` is false is cut until its parts fit.

    Without `split`, plain text is one piece and so is each HTML block, whether they fit or not.
    """
    passages: Iterator[str | Passage] | Sequence[str | Passage]
    if format == "html":
        passages = read_html(text)
    elif split:
        passages = read_plain(text)
    else:
        passages = [whole := Passage()]
        whole.add_text(text, text)
    parts: list[str | Piece] = []
    for passage in passages:
        if isinstance(passage, str):
            parts.append(passage)
        elif passage.characters or passage.marks:
            prose = "".join(passage.characters)
            spans = _spans(prose, language, fits) if split else trimmed(prose, 0, len(prose))
            parts += _pieces(passage, prose, spans, escape=format == "html", fits=fits)
    sentences = [source for part in parts if isinstance(part, Piece) for source in part.sources]
    return Document(sentences, [part for part in parts if part])


def _spans(prose: str, language: str | None, fits: Callable[[str], bool]) -> Iterator[Span]:
    def span_fits(span: Span) -> bool:
        text = prose[slice(*span)]
        return not has_words(text) or fits("".join(with_stand_ins(text)) if KEPT in text else text)

    return chain.from_iterable(
        fitting_spans(prose, span, span_fits) for span in sentence_spans(prose, language)
    )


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
