"""Splits a document into sentences, and puts their translations back in place."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.checking import checked
from orderguard.documents.formats import read
from orderguard.documents.glossary import Glossary, find_terms
from orderguard.documents.passages import PLACEHOLDER, PROTECTED, SYMBOL, Mark, Nested, Part, Passage, Written
from orderguard.documents.protected import unknown_words
from orderguard.documents.segments import Segment, has_words, model_input
from orderguard.documents.sentences import Span, fitting_spans, sentence_spans, trimmed
from orderguard.types import TextFormat

Piece = Written | Segment

_SEPARATOR = re.compile(
    r"(?<=\s)[|›·•](?=\s)|[.·](?: ?[.·]){3,}|…(?: ?…)+"
    rf"|(?<=\w[\w.!?])\|(?:\[\d+, ?[\d*]+\]|(?=\w\w|{PLACEHOLDER}))"
)
"""What stands between the links of a footer or the plural forms of Laravel and Symfony, and dot leaders."""
_UNFINISHED = re.compile(
    r"(?:\b(?:[a-z]{1,2}|the|and|for|with|from|der|die|das|und)|[\u3040-\u9fff，、])\s*\Z"
)
"""A line's end that no sentence would have: a short word such as `the`, or Chinese with no full stop."""
_FULL_STOPS = tuple("。！？।؟")
_FIRST_CHARACTER = re.compile(r"\s*(.?)")


class Document:
    """Iterating gives the texts to translate. The source is split no further than they are asked for."""

    def __init__(self, parts: Iterable[Part], cut: Callable[[Passage], Iterable[Piece]]) -> None:
        self._layout = _Layout(cut)
        self._pieces: list[Piece] = []
        self._sentences: list[str] = []
        self.untranslated_lines: set[int] = set()
        """Where passages start that kept their source text when they were joined."""
        self._unread = self._layout.read(checked(parts, self.untranslated_lines), self._pieces)

    def __iter__(self) -> Iterator[str]:
        yield from list(self._sentences)
        for segment in self._unread:
            segment.first = len(self._sentences)
            self._sentences += segment.sources
            yield from segment.sources

    @property
    def sentences(self) -> list[str]:
        """All the texts to translate."""
        return list(self)

    def join(self, translations: Sequence[str]) -> str:
        """The translated document, from one translation for each of `sentences`."""
        if len(translations) != len(self.sentences):
            raise ValueError(f"{len(translations)} translations for {len(self.sentences)} sentences")
        return self._layout.join(self._pieces, translations)


class _Layout:
    """Cuts parts into pieces, and joins them again. What has no sentence is kept only as its text.

    It does not refer to its Document, so one that is dropped half read is freed at once.
    """

    def __init__(self, cut: Callable[[Passage], Iterable[Piece]]) -> None:
        self._cut = cut
        self._nested: dict[Nested, list[list[Piece]]] = {}

    def read(self, parts: Iterable[Part], pieces: list[Piece]) -> Iterator[Segment]:
        """Appends the parts' pieces to `pieces`, and yields every Segment, however deeply it is nested."""
        for part in parts:
            for piece in self._cut(part) if isinstance(part, Passage) else [part]:
                stop_if_cancelled()
                if isinstance(piece, Segment):
                    yield piece
                    for nested in piece.written:
                        yield from self._read_nested(nested) if isinstance(nested, Nested) else ()
                elif isinstance(piece, Nested):
                    yield from self._read_nested(piece)
                    if all(isinstance(each, str) for text in self._nested[piece] for each in text):
                        piece = piece.write(*(self.join(text, ()) for text in self._nested.pop(piece)))
                _append(pieces, piece)

    def _read_nested(self, nested: Nested) -> Iterator[Segment]:
        texts = self._nested[nested] = []
        for text in nested.texts:
            texts.append([])
            yield from self.read(text, texts[-1])

    def join(self, pieces: Iterable[Piece], translations: Sequence[str]) -> str:
        joined: list[str] = []
        before: Piece = ""
        for piece in pieces:
            stop_if_cancelled()
            if isinstance(piece, Segment):
                if isinstance(before, Segment) and _needs_space(before.sources[0], joined[-1]):
                    joined.append(" ")
                own = translations[piece.first : piece.first + len(piece.sources)]
                joined.append(self.join(piece.rebuild(own), translations))
            elif isinstance(piece, Nested):
                joined.append(piece.write(*(self.join(text, translations) for text in self._nested[piece])))
            else:
                joined.append(piece)
            before = piece
        return "".join(joined)


def _append(pieces: list[Piece], piece: Piece) -> None:
    """Short texts are run together, since each string costs 60 bytes beyond its characters."""
    if isinstance(piece, str) and pieces and isinstance(last := pieces[-1], str) and len(last) < 1024:
        pieces[-1] = last + piece
    elif piece:
        pieces.append(piece)


def _needs_space(source: str, translation: str) -> bool:
    """Whether to add a space, since Chinese and Japanese have none between sentences."""
    return source.endswith(tuple("。！？")) and translation.endswith(tuple(".!?"))


def split_document(
    text: str,
    *,
    format: TextFormat,
    language: str | None,
    fits: Callable[[str], bool],
    knows: Callable[[str], bool] = lambda character: True,
    split: bool = True,
    target: str | None = None,
    glossaries: Sequence[Glossary] = (),
    attributes: bool = False,
    existing: str | None = None,
) -> Document:
    """Splits a text into sentences, cutting any for which `fits` is false until its parts fit.

    A character for which `knows` is false is kept from the model. Without `split`, plain text is one
    segment and so is each block of another format, whatever the model makes of it. `target` is the tag that
    the translated file declares, and `existing` an earlier translation of a catalogue, whose entries stay.
    """
    parts = read(
        text, format, split=split, language=language, target=target, attributes=attributes, existing=existing
    )
    return Document(
        parts, _Cutter(language, fits, unknown_words(knows), split, [*filter(None, glossaries)]).cut
    )


@dataclass(frozen=True)
class _Cutter:
    language: str | None
    fits: Callable[[str], bool]
    find_unknown: Callable[[str], Iterator[Span]]
    split: bool
    glossaries: Sequence[Glossary]

    def cut(self, passage: Passage) -> Iterator[Piece]:
        """A Segment for each sentence that has words, and everything else as it was written."""
        passage = self._protect(passage)
        prose, unused = "".join(passage.characters), dict(passage.marks)

        def take(start: int, end: int, *, last_marks: bool) -> tuple[list[Written], list[tuple[int, Mark]]]:
            indices = range(start, end + last_marks) if unused else ()
            marks = [(index - start, mark) for index in indices for mark in unused.pop(index, ())]
            return passage.spellings[start:end], marks

        done = 0
        for start, end in self._spans(passage, prose) if self.split else trimmed(prose, 0, len(prose)):
            if has_words(prose[start:end]):
                yield from Segment.as_written(*take(done, start, last_marks=False))
                spellings, marks = take(start, end, last_marks=True)
                yield Segment(prose[start:end], spellings, marks, escape=passage.escape, fits=self.fits)
                done = end
        yield from Segment.as_written(*take(done, len(prose), last_marks=True))

    def _protect(self, passage: Passage) -> Passage:
        if self.glossaries:
            terms = find_terms("".join(passage.characters), self.glossaries)
            passage = passage.protecting(
                [(start, end, PLACEHOLDER, passage.escape(rendering)) for start, end, rendering in terms]
            )
        return passage.protecting(list(self._unknown(passage))) if self.split else passage

    def _unknown(self, passage: Passage) -> Iterator[tuple[int, int, str, str]]:
        prose = "".join(passage.characters)
        for first, last in self.find_unknown(prose):
            cuts = [first, *(index for index in range(first + 1, last) if index in passage.marks), last]
            for start, end in (span for cut in pairwise(cuts) for span in trimmed(prose, *cut)):
                character = SYMBOL if unicodedata.category(prose[start]) == "So" else PLACEHOLDER
                yield start, end, character, "".join(map(str, passage.spellings[start:end]))

    def _spans(self, passage: Passage, prose: str) -> Iterator[Span]:
        def span_fits(span: Span) -> bool:
            text = prose[slice(*span)]
            return not has_words(text) or self.fits("".join(model_input(text)))

        if not has_words(prose):
            return
        cuts = {0, len(prose), *(cut for match in _SEPARATOR.finditer(prose) for cut in match.span())}
        cuts.update(_protected_ends(passage, prose))
        if passage.marks:
            cuts.update(_menu_cuts(passage, prose), _line_cuts(passage, prose), _element_ends(passage, prose))
        for start, end in pairwise(sorted(cuts)):
            for first, last in sentence_spans(prose[start:end], self.language):
                for span in _without_edge_symbols(prose, start + first, start + last):
                    yield from fitting_spans(prose, span, span_fits)


def _protected_ends(passage: Passage, prose: str) -> Iterator[int]:
    """Where protected text holds a sentence's end, such as a full stop that the vocabulary lacks."""
    for match in PROTECTED.finditer(prose):
        if isinstance(written := passage.spellings[match.start()], str) and written.endswith(_FULL_STOPS):
            yield match.end()


def _element_ends(passage: Passage, prose: str) -> Iterator[int]:
    """A full stop just outside an element follows no initial: Press <b>Y</b>. Then wait."""
    for index, marks in passage.marks.items():
        if (
            marks[0].kind == "close"
            and prose.startswith(". ", index)
            and prose[index + 2 : index + 3].isupper()
        ):
            yield index + 1


def _menu_cuts(passage: Passage, prose: str) -> Iterator[int]:
    """Where to cut between links, buttons or custom elements that have no words around them."""
    edges: dict[Mark | None, list[int]] = {}
    """The edges of such elements, by the one that holds them."""
    inside: list[Mark | None] = [None]
    wordy: set[Mark | None] = set()
    done = 0
    for index, marks in passage.marks.items():
        if has_words(prose[done:index]):
            wordy.add(inside[-1])
        done = index
        for mark in marks:
            if mark.kind == "open" and mark.apart:
                edges.setdefault(inside[-1], []).append(index)
                inside.append(mark)
            elif mark.opener and mark.opener is inside[-1]:
                inside.pop()
                edges[inside[-1]].append(index)
        # A style sheet must be what sets <span>Home</span><span>About</span> apart.
        run_together = prose[index - 1 : index].islower() and prose[index : index + 1].isupper()
        if run_together and (len(marks) > 1 or (marks[0].opener or marks[0]).apart):
            yield index
    if has_words(prose[done:]):
        wordy.add(inside[-1])
    for holder, cuts in edges.items():
        if holder not in wordy and len(cuts) >= 4:
            yield from cuts


def _line_cuts(passage: Passage, prose: str) -> Iterator[int]:
    """Where a <br> ends a sentence, as it does in an address."""
    lines = {index for index, marks in passage.marks.items() if any(mark.kind == "line" for mark in marks)}
    for index in lines:
        following = match[1] if (match := _FIRST_CHARACTER.match(prose, index, index + 8)) else ""
        continues = following.islower() or _UNFINISHED.search(prose, max(0, index - 8), index)
        if not continues or index + 1 in lines:
            yield index


def _without_edge_symbols(prose: str, start: int, end: int) -> Iterator[Span]:
    """The span without the images, emoji or symbols, such as ©, at its edges."""
    while start < end and (prose[start] == SYMBOL or prose[start].isspace()):
        start += 1
    while start < end and (prose[end - 1] == SYMBOL or prose[end - 1].isspace()):
        end -= 1
    if start < end:
        yield start, end
