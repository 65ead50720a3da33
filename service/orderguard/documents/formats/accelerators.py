"""A menu's accelerator, the & or _ before a letter. The model sees the plain word, and the marker returns."""

import re
from collections.abc import Iterator
from functools import partial

from orderguard.documents.formats.plain import read_plain
from orderguard.documents.passages import Nested, Part
from orderguard.documents.protected import FIELD

LONGEST_LABEL = 200

UNDERSCORED = re.compile(r"(?<!\w)(?:(?=_[A-Z][a-z]|_OK\b)|[A-Z][a-z]*(?=_[a-z]+\b))(_)(?=([^\W_]))")
"""An underscore that is in no identifier: _Open or Sho_w."""
_MAYBE_UNDERSCORED = re.compile(r"(?<![^\s(])(?:[a-z]{0,2}|[a-z]+(?=_[a-z]{1,2}\b))(_)(?!id\b)(?=([^\W_]))")
_AMPERSAND = re.compile(r"(?:(?<![\w&])|(?<=\w)(?=&[a-z])|(?<=\bO)(?=&K))(&)(?!\w+=|nbsp)(?=([^\W_]))")
"""Not that of R&D, Drag&Drop or a=1&b=2."""
_SYNTAX = re.compile(r"<[^<>]*>|\{.*\}|\]\([^()]*\)|\t.*", re.DOTALL)
"""Tags, plurals, a link's target, and the shortcut after a tab."""


def read_message(text: str, *, target: str | None, has_underscores: bool = False) -> Iterator[Part]:
    """A catalogue's message. `has_underscores` says that others in it have accelerators such as _Open."""
    if found := _accelerator(text, has_underscores):
        label = text[: found.start(1)] + text[found.end(1) :]
        yield Nested(text, [read_plain(label, target=target)], partial(_write, text, label, *found.groups()))
    elif re.search(r"[^.:]::\Z", text[-3:]):
        # The model does not see reStructuredText's mark, and may end the sentence itself.
        yield Nested(text, [read_plain(text, target=target)], lambda new: re.sub(r"[.:]::\Z", "::", new))
    else:
        yield from read_plain(text, target=target)


def _accelerator(text: str, has_underscores: bool) -> re.Match[str] | None:
    if len(text) > LONGEST_LABEL or not ("&" in text or "_" in text):
        return None
    prose = _prose(text)
    if len(found := list(_AMPERSAND.finditer(prose))) == 1:
        return found[0]
    if prose.count("_") != 1:
        return None
    is_label = has_underscores and not text.rstrip().removesuffix("...").endswith(".")
    return UNDERSCORED.search(prose) or (_MAYBE_UNDERSCORED.search(prose) if is_label else None)


def _prose(text: str) -> str:
    """The text with spaces in the place of all that can hold no accelerator."""

    def blank(match: re.Match[str]) -> str:
        return " " * len(match[0])

    return FIELD.sub(blank, _SYNTAX.sub(blank, text))


def _write(source: str, label: str, marker: str, letter: str, new: str) -> str:
    """The marker goes before the same letter, or else the first. With no alphabet, it follows: (&S)."""
    if new == label:
        return source
    if marker == "&" and "&" not in _prose(label):  # One that the model wrote would be a second marker.
        new = "".join(each * (1 + (seen == "&")) for each, seen in zip(new, _prose(new), strict=True))
    prose = _prose(new)
    place = re.search(rf"(?i)\b{letter}", prose) or re.search(rf"(?i){letter}", prose)
    if place := place or re.search(r"[a-zA-Z\u0370-\u052f]", prose):
        return f"{new[: place.start()]}{marker}{new[place.start() :]}"
    end = len(new.partition("\t")[0].rstrip(".…:： \n"))
    return f"{new[:end]}({marker}{letter.upper()}){new[end:]}"
