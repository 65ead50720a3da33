"""Terms to keep, or to render in a fixed way."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter, ValidationError

from orderguard.decoding import decode
from orderguard.errors import InvalidInputError, first_problem
from orderguard.languages import closest_language, is_language, language_code, language_name
from orderguard.tables.formats.delimited import unsplit
from orderguard.tables.grids import grids
from orderguard.tables.headers import fold
from orderguard.tables.table import cell_text, check_size

log = logging.getLogger(__name__)

TERM, TRANSLATION = "term", "translation"
MAX_TERM_LENGTH = 200
TITLE_ROWS = 6
_TERM_NAMES = set(map(fold, ["term", "source", "source term", "src"]))
_TRANSLATION_NAMES = set(map(fold, ["translation", "target", "target term", "tgt"]))
_LANGUAGE_TAG = re.compile(r"[a-z]{2}(?:[-_][A-Za-z]+)*")

# Thai, Chinese and Japanese have no spaces, so a term may start at any of their characters.
_TOKEN = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u9fff]+|\S")
_PLAIN_MARKS = str.maketrans("’\u2010\u2011", "'--")


@dataclass(slots=True)
class _Node:
    following: "dict[str, _Node]" = field(default_factory=dict)
    renderings: dict[str, str] = field(default_factory=dict)
    """By each way to write the term that ends here."""


class Glossary:
    """Finds whole terms, the longest first. An empty translation keeps the term.

    A term also matches with a first capital or all in capitals, and its translation then follows suit.
    """

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._root = _Node()
        for given, translation in terms.items():
            term, rendering = _spaced(given), _spaced(translation) or _spaced(given)
            _check_length(term)
            _check_length(rendering)
            node, term = self._root, term.translate(_PLAIN_MARKS)
            for token in _TOKEN.findall(term):
                node = node.following.setdefault(token.casefold(), _Node())
            node.renderings[term] = rendering
            node.renderings.setdefault(term[0].upper() + term[1:], rendering[0].upper() + rendering[1:])
            node.renderings.setdefault(term.upper(), rendering.upper())

    def __bool__(self) -> bool:
        return bool(self._root.following)

    def longest(self, text: str, first: re.Match[str]) -> tuple[int, str] | None:
        """The end and the rendering of the longest term that starts with this token."""
        node, found = self._root, None
        token: re.Match[str] | None = first
        while token and (following := node.following.get(token[0].casefold())):
            node = following
            if node.renderings and (written := _spaced(text[first.start() : token.end()])) in node.renderings:
                found = token.end(), node.renderings[written]
            token = _TOKEN.search(text, token.end())
        return found


def find_terms(text: str, glossaries: Sequence[Glossary]) -> Iterator[tuple[int, int, str]]:
    """The start, end and rendering of each term. Where two glossaries have one, the first counts."""
    done, text = 0, text.translate(_PLAIN_MARKS)
    for first in _TOKEN.finditer(text):
        if first.start() >= done and (found := [*filter(None, (g.longest(text, first) for g in glossaries))]):
            done, rendering = max(found, key=lambda term: term[0])
            yield first.start(), done, rendering


@dataclass(frozen=True)
class GlossaryFile:
    """A table of terms. Each column is named by its language, or else is TERM or TRANSLATION."""

    columns: Mapping[str, Sequence[str]]
    name: str = field(default="the glossary", compare=False)
    lines: Sequence[int] = field(default=(), compare=False)
    """The line of each row in the file."""

    @classmethod
    def of(cls, terms: Mapping[str, str]) -> Self:
        return cls({TERM: list(terms), TRANSLATION: list(terms.values())})

    def __post_init__(self) -> None:
        """Refuses a wrong term now, and not with the first request."""
        for cell in chain(*self.columns.values()):
            _check_length(cell, may_be_empty=True)
        for column in self.columns.keys() - {TERM} if TERM in self.columns else ():
            self._glossary(TERM, column)

    def between(self, source: str | None, target: str | None) -> Glossary | None:
        """The glossary for a direction, if the table has its columns. A language may be unknown."""
        languages = [name for name in self.columns if name not in (TERM, TRANSLATION)]
        read = TERM if TERM in self.columns else source and closest_language(source, languages)
        if TRANSLATION in self.columns:
            written: str | None = TRANSLATION
        elif target:
            written = closest_language(target, languages, to_write=True)
        else:
            written = languages[-1] if len(self.columns) == 2 else None
        if not (read or source):
            read = next(name for name in languages if name != written)
        return self._glossary(read, written) if read and written else None

    def explain_misfit(self, source: str | None, target: str | None) -> str:
        direction = f"from {source or 'any language'} into {target or 'an unnamed language'}"
        return f"{self.name} has no terms {direction}: its columns are {', '.join(self.columns)}"

    @cached_property
    def _glossaries(self) -> dict[tuple[str, str], Glossary]:
        return {}

    def _glossary(self, read: str, written: str) -> Glossary:
        if (read, written) not in self._glossaries:
            self._glossaries[read, written] = Glossary(self._terms(read, written))
        return self._glossaries[read, written]

    def _terms(self, read: str, written: str) -> dict[str, str]:
        terms: dict[str, str] = {}
        for row, (term, translation) in enumerate(
            zip(self.columns[read], self.columns[written], strict=True)
        ):
            # A language's column may have gaps, and may repeat a word that has two meanings in another.
            if (term or read == TERM) and terms.setdefault(term, translation) != translation:
                repeat = f"line {self.lines[row]} gives {term[:40]!r} a second translation"
                if read == TERM:
                    raise InvalidInputError(repeat)
                log.warning("%s: %s into %s, and the first is used", self.name, repeat, written)
        return terms


def read_glossary(path: Path) -> GlossaryFile:
    """Reads a JSON object, a list of terms to keep, or a table of terms and their translations."""
    try:
        check_size(path.stat().st_size)
        content = path.read_bytes()
        return GlossaryFile.of(_object(content)) if path.suffix.lower() == ".json" else _table(content, path)
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}: {error}") from error


def _object(content: bytes) -> dict[str, str]:
    try:
        return TypeAdapter(dict[str, str]).validate_json(decode(content))
    except ValidationError as error:
        raise InvalidInputError(
            f"give an object of terms and translations ({first_problem(error)})"
        ) from error


def _table(content: bytes, path: Path) -> GlossaryFile:
    with ExitStack() as temporary:
        every = grids(io.BytesIO(content), temporary)
        grid = next((grid for grid in every if grid.top), every[0])
        # In a list of terms, a comma is punctuation.
        grid = unsplit(grid) if path.suffix.lower() in (".txt", ".tsv") else grid
        rows = [(row.line, [_spaced(cell_text(cell)) for cell in row.cells]) for row in grid.rows()]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        raise InvalidInputError("it is empty")
    top, places = _header([cells for _, cells in rows[:TITLE_ROWS]])
    rows = [(line, cells) for line, cells in rows[top:] if not top or cells != rows[top - 1][1]]
    columns = {name: ["".join(cells[at : at + 1]) for _, cells in rows] for name, at in places.items()}
    for row, (line, cells) in enumerate(rows):
        if (TERM in columns and not columns[TERM][row]) or (not top and any(cells[2:])):
            raise InvalidInputError(
                f"line {line} must be a term and at most one translation; more columns need a header "
                "such as term,translation,note or en,de,fr"
            )
    return GlossaryFile(columns, str(path), [line for line, _ in rows])


def _header(rows: Sequence[Sequence[str]]) -> tuple[int, dict[str, int]]:
    """How many rows come before the terms, and the place of each column."""
    for count, cells in enumerate(rows, 1):
        names = [fold(cell) for cell in cells]
        terms = [index for index, name in enumerate(names) if name in _TERM_NAMES]
        translations = [index for index, name in enumerate(names) if name in _TRANSLATION_NAMES]
        if terms and translations:
            return count, {TERM: terms[0], TRANSLATION: translations[0]}
        languages = {cell: index for index, cell in enumerate(cells) if cell and is_language(cell)}
        rare = {cell: index for index, cell in enumerate(cells) if _names_a_language(cell)}
        if terms and languages:
            return count, {TERM: terms[0]} | languages | rare
        # Two short terms may look like languages, so those are a header only where one can stand.
        may_be_header = not translations and (count == 1 or not any(rows[0][1:]))
        if may_be_header and languages and len(languages | rare) > 1:
            return count, languages | rare
    return 0, {TERM: 0, TRANSLATION: 1}


def _names_a_language(cell: str) -> bool:
    """Whether it is a two-letter tag or the English name of any language that has one."""
    code = language_code(cell)
    name = language_name(code)
    return len(code) == 2 and name != code and (cell == name or bool(_LANGUAGE_TAG.fullmatch(cell)))


def _check_length(text: str, *, may_be_empty: bool = False) -> None:
    if len(text) > MAX_TERM_LENGTH or not (text or may_be_empty):
        raise InvalidInputError(
            f"a glossary's terms and translations may have 1 to {MAX_TERM_LENGTH} characters, "
            f"and {text[:40]!r} does not fit"
        )


def _spaced(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
