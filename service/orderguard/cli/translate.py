"""`orderguard translate`: a document, or a column of a table."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.cli import options
from orderguard.cli.answering import (
    ColumnName,
    Encoding,
    File,
    Out,
    Sheet,
    answers,
    load_model,
    loads_a_model,
    stderr,
)
from orderguard.cli.flags import with_options
from orderguard.cli.inputs import TABLE_SUFFIXES, Entry, Input
from orderguard.cli.outputs import output
from orderguard.cli.rows import Reading, answer_rows
from orderguard.decoding import is_guess
from orderguard.documents.formats import format_of, po, unread_extension, xliff
from orderguard.documents.formats.html import declaring_utf8
from orderguard.documents.glossary import read_glossary
from orderguard.errors import InvalidInputError
from orderguard.inference.translation import TranslateOptions, TranslateRequest, Translation
from orderguard.languages import language_name
from orderguard.types import TextFormat

BILINGUAL = {"po": po.finished_entries, "xliff": xliff.finished_entries}
"""The formats that keep the source beside its translation, and so can be filled in where they are."""


@with_options(TranslateOptions)
@loads_a_model
def translate(
    chosen: dict[str, Any],
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    out: Out = None,
    format: Annotated[
        TextFormat | None,
        typer.Option(help="The default is what the file's extension names. A pipe is text."),
    ] = None,
    glossary: Annotated[Path | None, typer.Option(metavar="FILE", help=options.FLAGS["glossary"][1])] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Never join a line to the next one.")] = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Translate a document, a catalogue or subtitles, keeping all else as it is, or a column of a table.

    With --alternatives it goes line by line, and writes JSON Lines or a table.
    """
    alternatives = chosen.get("alternatives")
    with Input(file, encoding) as given:
        is_table = bool(out or alternatives) and given.suffix in TABLE_SUFFIXES - {".json"}
        is_table = is_table or column is not None or sheet is not None
        format = format or ("text" if is_table else _named_format(given, by_line=bool(lines or alternatives)))
        chosen["format"] = format
        if glossary:
            chosen["glossary_file"] = read_glossary(glossary)
        if is_table or alternatives:
            reading = Reading(as_table=is_table, column=column, sheet=sheet)
            answer_rows("translate", model, given, reading, out=out, options=chosen, flags=flags)
            return
        if lines or format == "text":
            entries = given.lines() if lines else list(given.paragraphs())
        else:
            entries = [Entry(1, declaring_utf8(given.text()) if format == "html" else given.text())]
        if not encoding and is_guess(given.codec):
            stderr.print(f"note: {given.name}: it is not Unicode, and was read as {given.codec}")
        if out and out.is_file():
            chosen["existing"] = _earlier_translation(out, given, "text" if lines else format)
    with output(out) as stream, load_model(model, **flags) as translator:
        request = TranslateRequest(texts=[], **chosen)
        for entry, translation in answers(translator, request, given.name, entries):
            stream.write(translation.text.encode())
            for warning in _warnings(entry, translation):
                stderr.print(f"warning: {given.name}, {warning}")
            stream.flush()


def _warnings(entry: Entry, translation: Translation) -> Iterator[str]:
    """Each place where text is missing or untranslated, and why."""
    sentences, lines = translation.short_sentences or [], translation.untranslated_lines or []
    if translation.finish_reason == "length":
        yield f"{entry.place}: a translation was cut at the limit of tokens"
    if translation.finish_reason == "incomplete" and not (sentences or lines):
        yield (
            f"{entry.place}: it seems to be in {language_name(translation.source or '')}, which the model "
            "does not read, and is left as it is; give --source if that is mistaken"
        )
    for sentence in sentences:
        yield f"{entry.place}: the translation is incomplete, as the model left out much of {sentence!r}"
    for line in lines:
        yield (
            f"line {entry.line + line - 1}: a passage keeps its source text, since its translation would "
            "change its markup or fields"
        )


def _named_format(given: Input, *, by_line: bool) -> TextFormat:
    if not (format := format_of(given.path.name if given.path else "")):
        table = "; if it is a table, give --column or --out" if given.suffix in TABLE_SUFFIXES else ""
        raise unread_extension(given.name, f"give --format text{table}")
    return "text" if by_line and format != "html" else format


def _earlier_translation(out: Path, given: Input, format: TextFormat) -> str | None:
    """The catalogue in `out` whose entries are to be kept. Refuses to replace what people wrote."""
    if given.is_at(out):
        if format not in BILINGUAL:
            raise InvalidInputError(f"{out} is the input: give --out another name")
        return None
    if format not in ("json", "yaml", *BILINGUAL):
        return None
    with Input(out) as earlier:
        if not (text := earlier.text()).strip():
            return None
        if format not in BILINGUAL:
            stderr.print(
                f"note: the messages that {out} already has are kept, and its comments and other values "
                "become the source's; delete it to translate them again"
            )
            return text
        with earlier.reading():
            lost = BILINGUAL[format](text)
    source = given.text()
    with given.reading():
        lost -= BILINGUAL[format](source)
    if lost:
        tool = "msgmerge" if format == "po" else "your merge tool"
        raise InvalidInputError(
            f"{out} has finished translations that {given.name} lacks ({len(lost):,}), and they would be "
            f"lost: update it with {tool} and give it as both FILE and --out, or give --out another name"
        )
    stderr.print(f"note: {out} is replaced, with any entries in it that await review")
    return None
