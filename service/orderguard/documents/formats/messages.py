"""Keeps an app's messages valid: ICU plurals and selects, and syntax that the model must not add."""

import re
from array import array
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

from orderguard.cancellation import stop_if_cancelled
from orderguard.documents.formats.plurals import copies_of_other
from orderguard.documents.formats.tokens import Token
from orderguard.documents.passages import Escape, Nested, Read
from orderguard.documents.protected import FIELD, PRINTF
from orderguard.documents.sections import sections
from orderguard.errors import InvalidInputError

MAX_BRACES = 32
"""How deep braces may nest. Each level is read again, so this keeps the work linear."""
MAX_BRANCHES = 10_000

_HEAD = re.compile(r"\{\s*[\w.-]+\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
_SELECTOR = re.compile(r"(\s*)([^\s{}]+)\s*\{")
_BRACE = re.compile(r"''|'[{}][^'\n]{0,40}'(?!\w)|[{}]")
_NUMBER = re.compile(r"'#'|(?<!&)#")
_PRINTF = re.compile(PRINTF, re.VERBOSE)
_DOUBLED_APOSTROPHE = re.compile(r"''(?<=\w'')\w")

Branch = tuple[re.Match[str], str]
"""A selector with its opening brace, and the text that follows."""


def arguments(
    text: str, read_branch: Read, *, target: str | None, in_branch: bool
) -> Callable[[int], Token | None]:
    """A finder of the plural or select that starts at an index: a word whose branches are texts of their own.

    In a branch, each # is a word too. Only braces are matched, where an ICU parser would refuse the
    {{ fields }} that Angular and i18next put inside and around a plural.
    """
    closers = _closers(text) if _HEAD.search(text) else ()

    def argument_at(start: int) -> Token | None:
        if in_branch and (number := _NUMBER.match(text, start)):
            return Token(number[0], "word")
        if not ((head := _HEAD.match(text, start)) and (end := closers[start])):
            return None
        branches: list[Branch] = []
        done = head.end()
        while (selector := _SELECTOR.match(text, done, end)) and (closer := closers[selector.end() - 1]):
            if len(branches) == MAX_BRANCHES:
                raise InvalidInputError(f"a plural or a select may have {MAX_BRANCHES:,} branches")
            branches.append((selector, text[selector.end() : closer]))
            done = closer + 1
        if text[done:end].strip():
            return None
        source, write = text[start : end + 1], partial(_write, head, branches, text[done : end + 1], target)
        texts = (read_branch(branch) for _, branch in branches)
        return Token(source, "word", translated=Nested(source, texts, write))

    return argument_at


def _closers(text: str) -> Sequence[int]:
    """For each character, the index of the brace that closes it, or 0."""
    opened: deque[int] = deque(maxlen=MAX_BRACES)
    closers = array("I", [0]) * len(text)
    for match in _BRACE.finditer(text):
        stop_if_cancelled()
        if match[0] == "{":
            opened.append(match.start())
        elif match[0] == "}" and opened:
            closers[opened.pop()] = match.start()
    return closers


def _write(head: re.Match[str], branches: list[Branch], tail: str, target: str | None, *new: str) -> str:
    selectors = [selector for selector, _ in branches]
    sources = {selector[2]: text for selector, text in branches}
    copies: list[str] = []
    # Copies of plurals inside plurals multiply, so those nested deeper are left to fall back on `other`.
    if head[1] != "select" and len(_HEAD.findall(sources.get("other", ""))) <= 1:
        copies = copies_of_other(sources, target, ordinal=head[1] == "selectordinal", falls_back=True)
    other = dict(zip((selector[2] for selector in selectors), new, strict=True)).get("other")
    written = [head[0]]
    for selector, text in zip(selectors, new, strict=True):
        if selector[2] == "other":
            written += [f"{selector[1]}{name} {{{other}}}" for name in copies if name not in sources]
        written.append(f"{selector[0]}{other if selector[2] in copies else text}}}")
    return "".join(written) + tail


def icu_escape(source: str, *, in_branch: bool) -> Escape:
    """Keeps the model from adding a # to a branch, or an apostrophe that ICU would read as a quotation."""
    table = {"#": "", "'": "’"} if in_branch else {}
    if (in_branch or "{" in source) and _DOUBLED_APOSTROPHE.search(source):
        table["'"] = "''"
    translation = str.maketrans(table)
    return lambda text: text.translate(translation)


def is_printf(source: str) -> bool:
    """Whether every percent sign belongs to a field, so that a new one must be doubled."""
    has_field = False
    for part in (source[section] for section in sections(source) if "%" in source[section]):
        if "%" in FIELD.sub("", part):
            return False
        has_field = has_field or any(_PRINTF.fullmatch(match[0]) for match in FIELD.finditer(part))
    return has_field
