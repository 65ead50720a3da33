"""One reader for each format. It gives the prose as passages, and everything else as it was written."""

from collections.abc import Iterator
from functools import partial
from pathlib import PurePath

from orderguard.documents.formats.front_matter import read_page
from orderguard.documents.formats.html import read_html
from orderguard.documents.formats.json import read_json
from orderguard.documents.formats.markdown import read_markdown
from orderguard.documents.formats.plain import read_plain
from orderguard.documents.formats.po import read_po
from orderguard.documents.formats.subtitles import read_subtitles
from orderguard.documents.formats.xliff import read_xliff
from orderguard.documents.formats.yaml import read_yaml
from orderguard.documents.passages import Part
from orderguard.errors import InvalidInputError
from orderguard.types import TextFormat

SUFFIXES: dict[str, TextFormat] = {
    ".txt": "text",
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".json", ".arb"], "json"),
    **dict.fromkeys([".yml", ".yaml"], "yaml"),
    **dict.fromkeys([".po", ".pot"], "po"),
    **dict.fromkeys([".xliff", ".xlf"], "xliff"),
    ".srt": "srt",
    ".vtt": "vtt",
}


def format_of(name: str) -> TextFormat | None:
    """The format that a file's extension names. A file with none is text."""
    return SUFFIXES.get(PurePath(name).suffix.lower() or ".txt")


def unread_extension(name: str, remedy: str) -> InvalidInputError:
    """The refusal of a file whose syntax would be taken for prose."""
    return InvalidInputError(
        f"{name}: {PurePath(name).suffix} files are not translated. The extensions that are read are "
        f"{', '.join(SUFFIXES)}. If it is all prose, {remedy}"
    )


def read(
    text: str,
    format: TextFormat,
    *,
    split: bool,
    language: str | None,
    target: str | None,
    attributes: bool,
    existing: str | None,
) -> Iterator[Part]:
    if text.startswith("\ufeff") and format != "text":
        yield text[0]
        text = text[1:]
    match format:
        case "text":
            yield from read_plain(text, target=target, lines=split)
        case "html":
            yield from read_page(text, partial(read_html, attributes=attributes, target=target))
        case "markdown":
            yield from read_markdown(text)
        case "json":
            yield from read_json(text, existing=existing, target=target)
        case "yaml":
            yield from read_yaml(text, existing=existing, language=language, target=target)
        case "po":
            yield from read_po(text, target=target)
        case "xliff":
            yield from read_xliff(text, target=target)
        case "srt" | "vtt":
            yield from read_subtitles(text, format)
