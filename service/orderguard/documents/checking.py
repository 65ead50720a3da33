"""Reads each translated passage again. One that has changed in more than its prose keeps its source text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from sys import maxsize

from orderguard.documents.passages import PLACEHOLDER, PROTECTED, Nested, Part, Passage, Read, Written
from orderguard.documents.protected import UNNUMBERED

_MAY_BE_MARKUP = re.compile(r"\A[\W\d]|[^\w ,.?!'’-]|_|\.\w|--")
"""A text with none of these is only words in every format, and need not be read again."""


def checked(parts: Iterable[Part], kept: set[int], line: int = 1, last: int = maxsize) -> Iterator[Part]:
    """The parts, with a check on every passage however deep. `kept` gets the line of each one that fails.

    The parts start on `line`. None is after `last`, since a message's line break may be none in its file.
    """
    for part in parts:
        pieces = list(part.written()) if isinstance(part, Passage) else [part]
        nested = [piece for piece in pieces if type(piece) is Nested]
        source = "".join([piece.source if isinstance(piece, Nested) else piece for piece in pieces])
        end = min(last, line + (source.count("\n") or source.count("\r")))
        for piece in nested:
            piece.texts = map(partial(checked, kept=kept, line=line, last=end), piece.texts)
        if isinstance(part, Passage) and part.read:
            # An iterator lets go of the passage, which is large, once it has been read.
            yield Nested(source, iter([[part]]), partial(_checked_text, part.read, source, kept, line))
        else:
            yield part
        line = end


def _checked_text(read: Read, source: str, kept: set[int], line: int, translation: str) -> str:
    if translation == source or _changes_only_prose(read, source, translation):
        return translation
    kept.add(line)
    return source


def _changes_only_prose(read: Read, source: str, translation: str) -> bool:
    if not (_MAY_BE_MARKUP.search(source) or _MAY_BE_MARKUP.search(translation)):
        return True
    if 0 < source.count("|") != translation.count("|"):  # The plural forms of Vue and Laravel
        return False
    (old_markup, old_protected), (markup, protected) = _outline(read(source)), _outline(read(translation))
    # A translation may gain protected text, such as a glossary's web address, but no tag or argument.
    if any(each.startswith("<") or UNNUMBERED.fullmatch(each) for each in protected - old_protected):
        return False
    return markup == old_markup and protected >= old_protected


def _outline(parts: Iterable[Part]) -> tuple[Counter[tuple[str, str]], Counter[str]]:
    """The markup and the protected text, in no order, since they move with their words."""
    markup: Counter[tuple[str, str]] = Counter()
    protected: Counter[str] = Counter()
    for part in filter(None, parts):
        if not isinstance(part, Passage):
            markup["between", _visible(part)] += 1
            continue
        marks = ((mark.kind, _visible(mark.written)) for marks in part.marks.values() for mark in marks)
        markup.update(mark for mark in marks if mark[0] != "wrap" and mark != ("point", ""))
        places = PROTECTED.finditer("".join(part.characters))
        protected.update(_visible(part.spellings[place.start()]) for place in places)
    return markup, protected


def _visible(written: Written) -> str:
    """Without spaces and invisible characters. What is nested has its own checks, and is only counted."""
    if isinstance(written, Nested):
        return PLACEHOLDER
    return "".join(filter(str.isprintable, written)).replace(" ", "")
