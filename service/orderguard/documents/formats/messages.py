"""Keeps an app's messages valid: ICU plurals and selects, and syntax that the model must not add."""

import re
from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import pairwise

from orderguard.documents.formats.tokens import Token
from orderguard.documents.passages import Escape, Nested, Part
from orderguard.documents.protected import FIELD, PRINTF
from orderguard.documents.sections import sections
from orderguard.errors import InvalidInputError

MAX_BRACES = 32
"""How deep braces may nest. Each level is read again, so this keeps the work linear."""
MAX_BRANCHES = 10_000

_HEAD = re.compile(r"\{\s*[\w.-]+\s*,\s*(?:plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_SELECTOR = re.compile(r"\s*[^\s{}]+\s*\{")
_BRACE = re.compile(r"''|'[{}][^'\n]{0,40}'(?!\w)|[{}]")
_NUMBER = re.compile(r"'#'|(?<!&)#")
_PRINTF = re.compile(PRINTF, re.VERBOSE)
_DOUBLED_APOSTROPHE = re.compile(r"''(?<=\w'')\w")

ReadBranch = Callable[[str], Iterable[Part]]


def arguments(text: str, read_branch: ReadBranch, *, in_branch: bool) -> Callable[[int], Token | None]:
    """A finder of the plural or select that starts at an index: a word whose branches are texts of their own.

    In a branch, each # is a word too.
    """
    closers = _closers(text) if _HEAD.search(text) else ()

    def argument_at(start: int) -> Token | None:
        if in_branch and (number := _NUMBER.match(text, start)):
            return Token(number[0], "word")
        if not ((head := _HEAD.match(text, start)) and (cuts := _branch_edges(text, head, closers))):
            return None
        pieces = [text[first:last] for first, last in pairwise(cuts)]
        nested = Nested(map(read_branch, pieces[1::2]), partial(_write, pieces))
        return Token(text[start : cuts[-1]], "word", translated=nested)

    return argument_at


def _closers(text: str) -> Sequence[int]:
    """For each character, the index of the brace that closes it, or 0."""
    opened: deque[int] = deque(maxlen=MAX_BRACES)
    closers = array("I", [0]) * len(text)
    for match in _BRACE.finditer(text):
        if match[0] == "{":
            opened.append(match.start())
        elif match[0] == "}" and opened:
            closers[opened.pop()] = match.start()
    return closers


def _branch_edges(text: str, head: re.Match[str], closers: Sequence[int]) -> list[int] | None:
    """The argument's start, the start and end of each branch, and its end. None if it is not well formed."""
    if not (end := closers[head.start()]):
        return None
    cuts, done = [head.start()], head.end()
    while (selector := _SELECTOR.match(text, done, end)) and closers[selector.end() - 1]:
        if len(cuts) > 2 * MAX_BRANCHES:
            raise InvalidInputError(f"a plural or a select may have {MAX_BRANCHES:,} branches")
        cuts += [selector.end(), closers[selector.end() - 1]]
        done = cuts[-1] + 1
    return None if text[done:end].strip() else [*cuts, end + 1]


def _write(pieces: list[str], *branches: str) -> str:
    written = list(pieces)
    written[1::2] = branches
    return "".join(written)


def icu_escape(source: str, *, in_branch: bool) -> Escape:
    """Keeps the model from adding a # to a branch, or an apostrophe that ICU would read as a quotation."""
    table = {"#": "", "'": "’"} if in_branch else {}
    if (in_branch or "{" in source) and _DOUBLED_APOSTROPHE.search(source):
        table["'"] = "''"
    translation = str.maketrans(table)
    return lambda text: text.translate(translation)


def is_printf(source: str) -> bool:
    """Whether every percent sign belongs to a field, so that a new one must be doubled."""
    parts = [source[section] for section in sections(source) if "%" in source[section]]
    has_field = (_PRINTF.fullmatch(match[0]) for part in parts for match in FIELD.finditer(part))
    return all("%" not in FIELD.sub("", part) for part in parts) and any(has_field)
