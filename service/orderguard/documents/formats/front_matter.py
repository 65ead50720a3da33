"""The YAML, TOML or JSON at the top of a site's page. Only the values that readers see are prose."""

import re
import tomllib
from collections.abc import Callable, Iterable, Iterator

from orderguard.documents.formats.catalogues import Value, catalogue_edits, quoted
from orderguard.documents.formats.source import edited, malformed
from orderguard.documents.formats.yaml import yaml_values
from orderguard.documents.passages import Part

SHOWN = ("title", "subtitle", "linkTitle", "description", "summary", "excerpt", "sidebar_label")

_TOML = "+" * 3
_OPENING = re.compile(
    r"(---|[+]{3})[ \t]*(?:\r\n?|\n)(?=[^\r\n]|\s{1,80}\w+ ?[:=])|(\{)(?:\r\n?|\n)(?=[ \t]+\"\w+\":)"
)
_CLOSINGS = {"---": r"---|\.\.\.", _TOML: r"[+]{3}", "{": r"\}"}
_TOML_ENTRY = re.compile(
    r"""(?<=[\r\n])[ \t]*(?: (?P<table>\[+[\w.-]+\]+[ \t]*(?=[\r\n\#]))
        | (?P<name>[\w.-]+)[ \t]*=[ \t]*
          (?P<string>"{3}.*?(?:"{3}|\Z) | '{3}.*?(?:'{3}|\Z) | "(?:[^"\\\n]|\\.)*" | '[^'\n]*') )""",
    re.VERBOSE | re.DOTALL,
)


def read_page(text: str, read_body: Callable[[str], Iterable[Part]]) -> Iterator[Part]:
    if opening := _OPENING.match(text):
        mark = opening[1] or opening[2]
        closing = re.compile(rf"[\r\n]({_CLOSINGS[mark]})[ \t]*(?![^\r\n])")
        if end := closing.search(text, opening.end() - 1):
            # JSON is YAML too, and its closing mark is a part of it.
            matter = text[: end.end(1) if mark == "{" else end.start(1)]
            values = _toml_values if mark == _TOML else yaml_values
            shown = [value for value in values(matter) if value.key[1:] and value.key[1] in SHOWN]
            yield from edited(text[: end.end()], catalogue_edits(matter, lambda: shown, {}, None))
            text = text[end.end() :]
    yield from read_body(text)


def _toml_values(text: str) -> Iterator[Value]:
    """The strings before the first table. tomllib does not say where they are."""
    for entry in _TOML_ENTRY.finditer(text):
        if entry["table"]:
            return
        try:
            string = tomllib.loads(f"a = {entry['string']}")["a"]
        except tomllib.TOMLDecodeError as error:
            raise malformed("TOML", text, entry.start(), "the string cannot be read") from error
        yield Value((0, entry["name"]), string, *entry.span("string"), quoted)
