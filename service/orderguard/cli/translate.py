"""`orderguard translate`: a document, or a column of a table."""

from collections.abc import Sequence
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
from orderguard.cli.inputs import HTML_SUFFIXES, TABLE_SUFFIXES, Entry, Input
from orderguard.cli.outputs import output
from orderguard.cli.rows import Reading, answer_rows
from orderguard.inference.translation import Translation
from orderguard.serving.local import Progress, TranslateOptions
from orderguard.types import TextFormat


@loads_a_model
def translate(
    model: options.ModelArgument,
    file: File = None,
    source: Annotated[
        str | None, typer.Option(help="The language to translate from. The default is to detect it.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The language to translate to.")] = None,
    column: ColumnName = None,
    out: Out = None,
    format: Annotated[
        TextFormat | None, typer.Option(help="The default is html for a .html file, else text.")
    ] = None,
    lines: Annotated[bool, typer.Option("--lines", help="Never join a line to the next one.")] = False,
    beam_size: Annotated[int | None, typer.Option(min=1, help="The default is the model's.")] = None,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The most to write for a sentence.")] = None,
    alternatives: Annotated[
        int, typer.Option(min=0, help="Give this many other translations of each line or row, as JSON Lines.")
    ] = 0,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Translate a text or HTML document, keeping its layout, or a column of a table."""
    with Input(file, encoding) as given:
        format = format or ("html" if given.suffix in HTML_SUFFIXES else "text")
        chosen = TranslateOptions(
            source=source, target=target, beam_size=beam_size, max_tokens=max_tokens, format=format
        )
        if alternatives:
            chosen["alternatives"] = alternatives
        # With neither flag, a .csv file is a document like any other.
        is_table = bool(out or alternatives) and given.suffix in TABLE_SUFFIXES - {".json"}
        is_table = is_table or column is not None or sheet is not None
        if is_table or alternatives:
            reading = Reading(as_table=is_table, column=column, sheet=sheet)
            answer_rows("translate", model, given, reading, out=out, options=chosen, flags=flags)
            return
        entries = given.lines() if lines else [given.page()] if format == "html" else list(given.paragraphs())
    with output(out) as stream, load_model(model, **flags) as translator:

        def answer(chunk: Sequence[Entry], progress: Progress | None) -> list[Translation]:
            stream.flush()
            return translator.translate([entry.text for entry in chunk], progress=progress, **chosen)

        for entry, translation in answers(given.name, entries, answer):
            stream.write(translation.text.encode())
            if translation.finish_reason == "length":
                stderr.print(
                    f"warning: {given.name}, {entry.place}: a translation was cut at the limit of tokens"
                )
