"""Prepares a sentence for the model, and puts its markup and protected text back into the translation."""

import html
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate, count, takewhile

from orderguard.text.passages import PLACEHOLDER, Mark
from orderguard.text.sentences import Span

MAX_PHRASES = 16
_PLACEHOLDER_NAME = re.compile(r"(?:X|\b[Xx] ?)(\d+)")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
_MIN_SIMILARITY = 0.45
"""The share of a word's trigrams that must be in a phrase for the word to belong to it."""
_PUNCTUATION = re.compile(r"[^\w\s]+| [!?:;»]")
_LETTER = re.compile(r"[^\W\d_]")


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def name_placeholders(text: str) -> Sequence[str]:
    """What the model reads for each character: itself, or for a PLACEHOLDER a name such as X1."""
    if PLACEHOLDER not in text:
        return text
    taken = set(_PLACEHOLDER_NAME.findall(text))
    names = (f"X{number}" for number in count(1) if str(number) not in taken)
    return [
        next(names) + " " * text[index + 1 : index + 2].isdigit() if character == PLACEHOLDER else character
        for index, character in enumerate(text)
    ]


class WordIndex:
    """Finds word boundaries and phrases in a translation. A `share` is a fraction of its length."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._spans = [match.span() for match in _WORD.finditer(text)]
        self._starts = [start for start, _ in self._spans] or [0]
        self._ends = [end for _, end in self._spans] or [len(text)]
        self._spaces = [match.start() for match in re.finditer(" ", text)] or self._ends

    def start_near(self, share: float) -> int:
        return self._nearest(self._starts, share)

    def end_near(self, share: float) -> int:
        return self._nearest(self._ends, share)

    def end_after(self, start: int) -> int:
        return self._ends[bisect_left(self._starts, start)]

    def space_near(self, share: float) -> int:
        return self._nearest(self._spaces, share)

    def _nearest(self, places: list[int], share: float) -> int:
        wanted = share * len(self._text)
        index = bisect_left(places, wanted)
        return min(places[max(0, index - 1) : index + 1], key=lambda place: abs(place - wanted))

    def find(self, phrase: str, share: float) -> Span | None:
        """The run of words most like `phrase`. Of equal runs, the one that starts nearest to `share`."""
        known = {trigram for word in _WORD.findall(phrase) for trigram in _trigrams(word)}
        best: tuple[float, Span | None] = 0.0, None
        score, first = 0.0, 0
        for start, end in self._spans:
            if score <= 0:
                score, first = 0.0, start
            trigrams = _trigrams(self._text[start:end])
            similarity = len(trigrams & known) / len(trigrams)
            # A stray word costs enough that a run seldom reaches across it.
            score += (similarity - _MIN_SIMILARITY) * (
                len(trigrams) if similarity > _MIN_SIMILARITY else max(8, len(trigrams))
            )
            if (adjusted := score - 0.5 * abs(first / len(self._text) - share)) > best[0]:
                best = adjusted, (first, end)
        return best[1]


def _trigrams(word: str) -> set[str]:
    padded = f" {word.casefold()} "
    return {padded[index : index + 3] for index in range(len(padded) - 2)}


class Segment:
    """One sentence to translate, with what is needed to restore its markup and protected text.

    `sources` holds the sentence, then each phrase that an inline element wraps. A phrase is translated
    only to find its place in the sentence's translation.
    """

    def __init__(
        self,
        text: str,
        spellings: Sequence[str],
        marks: Sequence[tuple[int, Mark]],
        *,
        written: str,
        escape: bool,
        fits: Callable[[str], bool],
    ) -> None:
        self._text, self._length = text, len(text)
        self._marks, self._written, self._escape = marks, written, escape
        source = name_placeholders(text)
        self._protected = {
            source[index].strip(): (index, spellings[index])
            for index, character in enumerate(text)
            if character == PLACEHOLDER
        }
        opened = {mark: index for index, mark in marks}
        self._elements = {
            mark.opener: (opened[mark.opener], index) for index, mark in marks if mark.opener in opened
        }
        inner = [span for span in dict.fromkeys(self._elements.values()) if span != (0, len(text))]
        self._phrases = {span: "".join(source[slice(*span)]).strip() for span in inner[:MAX_PHRASES]}
        self._translated = [
            span for span, phrase in self._phrases.items() if has_words(text[slice(*span)]) and fits(phrase)
        ]
        self.sources = ["".join(source), *(self._phrases[span] for span in self._translated)]

    def rebuild(self, translations: Sequence[str]) -> str:
        """The translated sentence with its markup, from the translations of `sources`."""
        if translations[0] == self.sources[0]:
            return self._written
        text = self._repair_placeholders(translations[0].strip())
        cells = [html.escape(character, quote=False) if self._escape else character for character in text]
        for match in _PLACEHOLDER_NAME.finditer(text):
            if protected := self._protected.get(f"X{match[1]}"):
                cells[match.start() : match.end()] = [protected[1], *[""] * (len(match[0]) - 1)]
        cells.append("")
        if self._marks:
            places = self._places(text, dict(zip(self._translated, translations[1:], strict=True)))
            for place, mark in reversed(arrange([mark for _, mark in self._marks], places)):
                replaced = mark.kind == "break" and cells[place] == " "
                cells[place] = mark.written + ("" if replaced else cells[place])
        return "".join(cells)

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

    def _places(self, text: str, translated: dict[Span, str]) -> list[int]:
        words = WordIndex(text)
        found = {span: self._find(words, text, span, translated.get(span, "")) for span in self._phrases}
        places = []
        for index, mark in self._marks:
            span = self._elements.get(mark.opener or mark)
            if span and span in found:
                places.append(found[span][mark.kind == "close"])
            elif index in (0, self._length):
                places.append(index and len(text))
            elif mark.kind == "break":
                places.append(words.space_near(index / self._length))
            elif mark.kind == "close" or (mark.kind == "point" and not self._text[index].isalnum()):
                places.append(words.end_near(index / self._length))
            else:
                places.append(words.start_near(index / self._length))
        return places

    def _find(self, words: WordIndex, text: str, span: Span, translation: str) -> Span:
        """The span of a phrase in the translation, or else of the words at the same share of the sentence."""
        phrase, (opens, closes) = self._phrases[span], (index / self._length for index in span)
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


def arrange(marks: Sequence[Mark], places: Sequence[int]) -> list[tuple[int, Mark]]:
    """The marks sorted by place, or in their old order if sorting would change how elements nest."""
    moved = sorted(zip(places, marks, strict=True), key=lambda placed: placed[0])
    if _nesting([mark for _, mark in moved]) == _nesting(marks):
        return moved
    return list(zip(accumulate(places, max), marks, strict=True))


def _nesting(marks: Sequence[Mark]) -> dict[Mark, tuple[Mark | None, int]]:
    """For each mark, the element it is in, and how many tags of elements that reach outside precede it."""
    whole = {mark.opener for mark in marks} & set(marks)
    inside: list[Mark] = []
    barriers, nesting = 0, {}
    for mark in marks:
        nesting[mark] = inside[-1] if inside else None, barriers
        if mark in whole:
            inside.append(mark)
        elif mark.opener in whole:
            del inside[-1:]
        elif mark.kind in ("open", "close"):
            barriers += 1
    return nesting
