"""Terms to keep, or to render in a fixed way."""

import io
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from orderguard.decoding import decode
from orderguard.errors import InvalidInputError, first_problem
from orderguard.languages import closest_language, is_language
from orderguard.tables.formats.delimited import unsplit
from orderguard.tables.grids import grids
from orderguard.tables.headers import fold
from orderguard.tables.table import cell_text, check_size

MAX_TERM_LENGTH = 200
TITLE_ROWS = 6
_TERM_NAMES = set(map(fold, ["term", "source", "source term", "src"]))
_TRANSLATION_NAMES = set(map(fold, ["translation", "target", "target term", "tgt"]))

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
            if not term or max(len(term), len(rendering)) > MAX_TERM_LENGTH:
                raise InvalidInputError(
                    f"a glossary's terms and translations may have 1 to {MAX_TERM_LENGTH} characters, "
                    f"and {given[:40]!r} does not fit"
                )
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
    """A glossary's terms by the language that they are translated into, or under "" if that is not said."""

    terms: Mapping[str, Mapping[str, str]]

    def __post_init__(self) -> None:
        self._glossaries  # noqa: B018  (A wrong term is refused now, not with the first request.)

    @cached_property
    def _glossaries(self) -> dict[str, Glossary]:
        return {language: Glossary(terms) for language, terms in self.terms.items()}

    def language_for(self, target: str | None) -> str | None:
        if "" in self.terms or (not target and len(self.terms) == 1):
            return next(iter(self.terms))
        return closest_language(target, self.terms, to_write=True) if target else None

    def into(self, target: str | None) -> list[Glossary]:
        """The glossary for a language, if there is one."""
        language = self.language_for(target)
        return [] if language is None else [self._glossaries[language]]


def read_glossary(path: Path) -> GlossaryFile:
    """Reads a JSON object, a list of terms to keep, or a table of terms and their translations."""
    try:
        check_size(path.stat().st_size)
        content = path.read_bytes()
        return GlossaryFile(
            {"": _object(content)} if path.suffix.lower() == ".json" else _table(content, path)
        )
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


def _table(content: bytes, path: Path) -> dict[str, dict[str, str]]:
    with ExitStack() as temporary:
        every = grids(io.BytesIO(content), temporary)
        grid = next((grid for grid in every if grid.top), every[0])
        # In a list of terms, a comma is punctuation.
        grid = unsplit(grid) if path.suffix.lower() in (".txt", ".tsv") else grid
        rows = [(row.line, [_spaced(cell_text(cell)) for cell in row.cells]) for row in grid.rows()]
    rows = [(line, cells) for line, cells in rows if any(cells)]
    if not rows:
        raise InvalidInputError("it is empty")
    top, first, columns = _header([cells for _, cells in rows[:TITLE_ROWS]])
    terms: dict[str, dict[str, str]] = {language: {} for language in columns}
    for line, cells in rows[top:]:
        if top and cells == rows[top - 1][1]:
            continue
        if not (term := "".join(cells[first : first + 1])) or (not top and any(cells[2:])):
            raise InvalidInputError(
                f"line {line} must be a term and at most one translation; more columns need a header "
                "such as term,translation,note or en,de,fr"
            )
        for language, column in columns.items():
            translation = "".join(cells[column : column + 1])
            if terms[language].setdefault(term, translation) != translation:
                raise InvalidInputError(f"line {line} gives {term[:40]!r} a second translation")
    return terms


def _header(rows: Sequence[Sequence[str]]) -> tuple[int, int, dict[str, int]]:
    """How many rows come before the terms, the terms' column, and each language's column."""
    for count, cells in enumerate(rows, 1):
        names = [fold(cell) for cell in cells]
        named = [index for index, name in enumerate(names) if name in _TERM_NAMES]
        columns = {cell: index for index, cell in enumerate(cells) if cell and is_language(cell)}
        first = named[0] if named else min(columns.values(), default=0)
        if translation := [index for index, name in enumerate(names) if name in _TRANSLATION_NAMES]:
            columns = {"": translation[0]} if named else {}
        columns = {language: index for language, index in columns.items() if index != first}
        # Two short terms may look like languages, so those are a header only where one can stand.
        if columns and (named or (is_language(cells[first]) and (count == 1 or not any(rows[0][1:])))):
            return count, first, columns
    return 0, 0, {"": 1}


def _spaced(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))
