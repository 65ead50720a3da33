"""One sentence on its way through a model, which sees neither its markup nor what must not change."""

import html
import re
from collections.abc import Callable, Sequence
from itertools import count, takewhile

from orderguard.text.alignment import Words, arrange
from orderguard.text.passages import KEPT, Mark
from orderguard.text.sentences import Span

MOST_PHRASES = 16
_STAND_IN = re.compile(r"(?:X|\b[Xx] ?)(\d+)")
_PUNCTUATION = re.compile(r"[^\w\s]+| [!?:;»]")
_LETTER = re.compile(r"[^\W\d_]")


def has_words(text: str) -> bool:
    return _LETTER.search(text) is not None


def with_stand_ins(text: str) -> list[str]:
    """For each character, what the model reads: itself, or for KEPT a name that translators copy."""
    taken = set(_STAND_IN.findall(text))
    names = (f"X{number}" for number in count(1) if str(number) not in taken)
    return [
        next(names) + " " * text[index + 1 : index + 2].isdigit() if character == KEPT else character
        for index, character in enumerate(text)
    ]


class Piece:
    """`sources` holds the sentence, then each phrase that an inline element wraps.

    A phrase is translated only to find its place in the sentence's translation.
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
        read = with_stand_ins(text) if KEPT in text else text
        self._kept = {
            read[index].strip(): (index, spellings[index])
            for index, character in enumerate(text)
            if character == KEPT
        }
        opened = {mark: index for index, mark in marks}
        self._elements = {
            mark.opener: (opened[mark.opener], index) for index, mark in marks if mark.opener in opened
        }
        inner = [span for span in dict.fromkeys(self._elements.values()) if span != (0, len(text))]
        self._phrases = {span: "".join(read[slice(*span)]).strip() for span in inner[:MOST_PHRASES]}
        self._asked = [
            span for span, phrase in self._phrases.items() if has_words(text[slice(*span)]) and fits(phrase)
        ]
        self.sources = ["".join(read), *(self._phrases[span] for span in self._asked)]

    def rebuild(self, translations: Sequence[str]) -> str:
        """From the translations of `sources`."""
        if translations[0] == self.sources[0]:
            return self._written
        text = self._with_every_stand_in(translations[0].strip())
        cells = [html.escape(character, quote=False) if self._escape else character for character in text]
        for match in _STAND_IN.finditer(text):
            if kept := self._kept.get(f"X{match[1]}"):
                cells[match.start() : match.end()] = [kept[1], *[""] * (len(match[0]) - 1)]
        cells.append("")
        if self._marks:
            places = self._places(text, dict(zip(self._asked, translations[1:], strict=True)))
            for place, mark in reversed(arrange([mark for _, mark in self._marks], places)):
                replaced = mark.kind == "break" and cells[place] == " "
                cells[place] = mark.written + ("" if replaced else cells[place])
        return "".join(cells)

    def _with_every_stand_in(self, text: str) -> str:
        """Each exactly once: repeats go, and one that the model lost returns about where it stood."""
        lost = dict(self._kept)

        def first_only(match: re.Match[str]) -> str:
            name = f"X{match[1]}"
            if name not in self._kept:
                return match[0]
            return name if lost.pop(name, None) else ""

        text = _STAND_IN.sub(first_only, text)
        if not lost:
            return text
        words, cells = Words(text), [*text, ""]
        for name, (index, _) in reversed(lost.items()):
            if index == 0 or not text:
                cells[0] = f"{name} {cells[0]}"
            else:
                place = words.end_near(index / self._length if index < self._length - 2 else 1)
                cells[place] = f" {name}{cells[place]}"
        return "".join(cells).strip()

    def _places(self, text: str, translated: dict[Span, str]) -> list[int]:
        words = Words(text)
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

    def _find(self, words: Words, text: str, span: Span, translation: str) -> Span:
        """Where a phrase went, or failing that, the words at the same share of the sentence."""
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
        """The 2 of H2O, if the word was copied, or a drop capital."""
        start, end = span
        before = "".join(takewhile(str.isalnum, reversed(self._text[:start])))[::-1]
        after = "".join(takewhile(str.isalnum, self._text[end:]))
        if not (before or after) or not self._text[start:end].isalnum():
            return None
        if (found := text.find(before + self._text[start:end] + after)) >= 0:
            return found + len(before), found + len(before) + end - start
        return span if span == (0, 1) and text[:1].isalpha() else None
