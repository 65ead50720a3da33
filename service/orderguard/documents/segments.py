"""Prepares a sentence for the model, and puts its markup and protected text back into the translation."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, groupby, takewhile

from orderguard.documents.passages import PROTECTED, Escape, Mark, Written
from orderguard.documents.placement import Placed, WordIndex, arrange, emptied, filled
from orderguard.documents.protected import SPACED_LETTER, keeps_its_order
from orderguard.documents.sentences import Span

MAX_PHRASES = 16
_PLACEHOLDER_NAME = re.compile(r"(?:X|\b[Xx] ?)(\d+)")
_PUNCTUATION = re.compile(r"[^\w\s]+| [!?:;»]")
_LETTER = re.compile(r"[^\W\d_]")
_KEEPS_CAPITAL = re.compile(r"^\W*(\w)|\b(I)\b")
_LONG_WORD = re.compile(r"[^\W\d_]{4}|[^\W\d_]{2} [^\W\d_]{2}")
_LINE_BREAK = re.compile(r"[\r\n]")


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def without_placeholders(text: str, instead: str = "") -> str:
    """What the model read or wrote, without names such as X1."""
    return _PLACEHOLDER_NAME.sub(instead, text)


def _in_capitals(text: str) -> bool:
    """Whether a sentence is all capitals, and is more than a short acronym."""
    return text.isupper() and _LONG_WORD.search(text) is not None


def _is_letter(character: str) -> bool:
    return character.isalpha() and SPACED_LETTER.match(character) is not None


def _joins(following: str) -> bool:
    """Whether a character would run into a placeholder's name."""
    return _is_letter(following) or following.isdigit()


def model_input(text: str) -> Sequence[str]:
    """What the model reads for each character: a name such as X1 for protected text, and ordinary case."""
    capitals = _in_capitals(text)
    if not (capitals or PROTECTED.search(text)):
        return text
    cells = list(text)
    if capitals:
        kept = {match.end() - 1 for match in _KEEPS_CAPITAL.finditer(text)}
        cells = [cell if index in kept else cell.lower() for index, cell in enumerate(cells)]
    taken = set(_PLACEHOLDER_NAME.findall("".join(cells)))
    names = (f"X{number}" for number in count(1) if str(number) not in taken)
    for index in (match.start() for match in PROTECTED.finditer(text)):
        before, after = text[index - 1 : index], text[index + 1 : index + 2]
        cells[index] = " " * _is_letter(before) + next(names) + " " * _joins(after)
    return cells


class Phrase(str):
    """The words of an inline element. Their translation only shows where the element belongs."""

    __slots__ = ()


class Segment:
    """One sentence to translate, with what is needed to restore its markup and protected text.

    `sources` holds the sentence, then a Phrase for each inline element.
    """

    # A large document holds one for each sentence until its last is translated.
    __slots__ = (
        *("first", "sources", "written"),
        *("_escape", "_length", "_mark_indices", "_own_marks", "_protected", "_text", "_translated"),
    )

    def __init__(
        self,
        text: str,
        spellings: Sequence[Written],
        marks: Placed,
        *,
        escape: Escape,
        fits: Callable[[str], bool],
    ) -> None:
        self._text, self._length, self._escape = text, len(text), escape
        self._mark_indices = tuple(index for index, _ in marks)
        self._own_marks = tuple(mark for _, mark in marks)
        self.first = 0
        """Where `sources` begin among the document's sentences."""
        self.written = self.as_written(spellings, marks)
        source = model_input(text)
        self._protected = {
            source[index].strip(): (index, spellings[index])
            for index in (match.start() for match in PROTECTED.finditer(text))
        }
        phrases = self._phrases(source)
        self._translated = tuple(
            span for span, phrase in phrases.items() if has_words(text[slice(*span)]) and fits(phrase)
        )
        self.sources = ("".join(source), *(Phrase(phrases[span]) for span in self._translated))

    @property
    def _marks(self) -> Placed:
        return list(zip(self._mark_indices, self._own_marks, strict=True))

    def _elements(self) -> dict[Mark, Span]:
        """The span of each element that opens and closes here, by its opening mark."""
        opened = {mark: index for index, mark in self._marks}
        return {
            mark.opener: (opened[mark.opener], index) for index, mark in self._marks if mark.opener in opened
        }

    def _phrases(self, source: Sequence[str]) -> dict[Span, str]:
        inner = [span for span in dict.fromkeys(self._elements().values()) if span != (0, self._length)]
        return {span: "".join(source[slice(*span)]).strip() for span in inner[:MAX_PHRASES]}

    @staticmethod
    def as_written(spellings: Sequence[Written], marks: Placed) -> list[Written]:
        """The source of some characters and the marks among them."""
        pieces: list[Written] = []
        done = 0
        for index, mark in marks:
            pieces += [*spellings[done:index], mark.written]
            done = index
        return _merged([*pieces, *spellings[done:]])

    def rebuild(self, translations: Sequence[str]) -> list[Written]:
        """The translated sentence with its markup, from the translations of `sources`."""
        if translations[0] == self.sources[0]:
            return self.written
        # The model is shown no brace, so any that it writes would be a new field.
        text = translations[0].replace("{", "").replace("}", "").strip()
        if not _LINE_BREAK.search(self._text):
            text = _LINE_BREAK.sub(" ", text)
        text = self._repair_placeholders(text.upper() if _in_capitals(self._text) else text)
        if not (self._own_marks or self._protected):
            return [self._escape(text)]
        pieces: list[Written] = []
        done = 0
        # A stable sort, so marks keep their order, and come before protected text at the same place.
        inserts = [*self._placed_marks(text, translations[1:]), *self._placed_fields(text)]
        for start, end, written in sorted(inserts, key=lambda insert: insert[0]):
            pieces += [self._between(pieces[-1] if pieces else "", text[done:start], written), written]
            done = max(done, end)
        return _merged([*pieces, self._between(pieces[-1], text[done:], "")])

    def _between(self, before: Written, text: str, after: Written) -> str:
        """Escaped text. An apostrophe at a field becomes typographic: ICU reads l'{name} as a quotation."""
        if text.endswith("'"):
            quotes_tags = any(self._text[index - 1 : index] == "'" for index in self._mark_indices)
            if not isinstance(after, str) or after.startswith(tuple("{#'" if quotes_tags else "{#'<")):
                text = f"{text[:-1]}’"
        if text.startswith("'") and isinstance(before, str) and before.endswith("'"):
            text = f"’{text[1:]}"
        return self._escape(text)

    def _repair_placeholders(self, text: str) -> str:
        """The text with each placeholder name exactly once. A dropped one goes back near where it stood."""
        missing = dict(self._protected)

        def first_only(match: re.Match[str]) -> str:
            name = f"X{match[1]}"
            if name not in self._protected:
                return match[0]
            return name if missing.pop(name, None) else ""

        text = _PLACEHOLDER_NAME.sub(first_only, text)
        if not missing:
            return text
        words, cells = WordIndex(text), [*text, ""]
        for name, (index, _) in reversed(missing.items()):
            if index == 0 or not text:
                cells[0] = f"{name} {cells[0]}"
            else:
                place = words.end_near(index / self._length if index < self._length - 2 else 1)
                cells[place] = f" {name}{cells[place]}"
        return "".join(cells).strip()

    def _placed_fields(self, text: str) -> Iterator[tuple[int, int, Written]]:
        """Where each protected text goes. Those like %s stay in their order, whatever the model's is."""
        ordered = {
            name: field
            for name, field in self._protected.items()
            if isinstance(field[1], str) and keeps_its_order(field[1])
        }
        in_order, unplaced = iter(ordered.values()), dict(self._protected)
        for match in _PLACEHOLDER_NAME.finditer(text):
            if field := unplaced.pop(f"X{match[1]}", None):
                index, written = next(in_order) if f"X{match[1]}" in ordered else field
                start, end = match.span()
                # The spaces that only set the name apart for the model go again.
                start -= _is_letter(self._text[index - 1 : index]) and text[start - 1 : start] == " "
                end += _joins(self._text[index + 1 : index + 2]) and text[end : end + 1] == " "
                yield start, end, written

    def _placed_marks(self, text: str, translations: Sequence[str]) -> Iterator[tuple[int, int, Written]]:
        if not self._own_marks:
            return
        words, marks = WordIndex(text), list(self._own_marks)
        translated = dict(zip(self._translated, translations, strict=True))
        found = {
            span: self._find(words, text, span, phrase, translated.get(span, ""))
            for span, phrase in self._phrases(model_input(self._text)).items()
        }
        placed = arrange(marks, self._places(words, text, found))
        if emptied(self._text, self._marks, text, placed):
            placed = arrange(marks, self._places(words, text, {}))
        for place, mark in filled(self._text, self._marks, text, placed):
            yield place, place + (mark.is_break and text[place : place + 1] == " "), mark.written

    def _places(self, words: WordIndex, text: str, found: dict[Span, Span]) -> list[int]:
        inner = [index for index, mark in self._marks if mark.is_break and 0 < index < self._length]
        spaces = words.spaces_near([index / self._length for index in inner])
        elements, places = self._elements(), []
        for index, mark in self._marks:
            span = elements.get(mark.opener or mark)
            if span and span in found:
                places.append(found[span][mark.kind == "close"])
            elif index in (0, self._length):
                places.append(index and len(text))
            elif mark.is_break:
                places.append(next(spaces))
            elif mark.kind == "close" or (mark.kind == "point" and not self._text[index].isalnum()):
                places.append(words.end_near(index / self._length))
            else:
                places.append(words.start_near(index / self._length))
        return places

    def _find(self, words: WordIndex, text: str, span: Span, phrase: str, translation: str) -> Span:
        """The span of a phrase in the translation, or else of the words at the same share of the sentence."""
        opens, closes = (index / self._length for index in span)
        if part := self._find_inside_word(text, span):
            return part
        if not (found := words.find(f"{phrase} {translation}", opens)):
            start = words.start_near(opens)
            return start, max(words.end_near(closes), words.end_after(start)) if phrase else start
        start, end = found
        # Punctuation at a phrase's edge stays inside its element.
        if not phrase[0].isalnum():
            start = text.rfind(" ", 0, start) + 1
        if not phrase[-1].isalnum() and (rest := _PUNCTUATION.match(text, end)):
            end = rest.end()
        return start, end

    def _find_inside_word(self, text: str, span: Span) -> Span | None:
        """The span of a part of a word, such as the 2 of a copied H2O, or a drop capital."""
        start, end = span
        before = "".join(takewhile(str.isalnum, reversed(self._text[:start])))[::-1]
        after = "".join(takewhile(str.isalnum, self._text[end:]))
        if not (before or after) or not self._text[start:end].isalnum():
            return None
        if (found := text.find(before + self._text[start:end] + after)) >= 0:
            return found + len(before), found + len(before) + end - start
        return span if span == (0, 1) and text[:1].isalpha() else None


def _merged(pieces: Iterable[Written]) -> list[Written]:
    merged: list[Written] = []
    for kind, run in groupby(pieces, type):
        same = list(run)
        merged += ["".join(map(str, same))] if kind is str else same
    return merged
