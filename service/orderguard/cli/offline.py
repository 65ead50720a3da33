"""The commands that answer each row of a table or each line of a file, with no server."""

from typing import Annotated, Any, Literal

import typer

from orderguard.cli import options
from orderguard.cli.answering import ColumnName, Encoding, File, Out, Sheet, loads_a_model
from orderguard.cli.flags import with_options
from orderguard.cli.inputs import Input
from orderguard.cli.rows import Reading, answer_rows
from orderguard.errors import InvalidInputError
from orderguard.inference.classification import ClassifyOptions
from orderguard.inference.embedding import EmbedOptions
from orderguard.inference.tagging import TagOptions

RowFormat = Annotated[
    Literal["lines", "table"] | None,
    typer.Option(
        help="One text a line, or a table. The default is table with --column, "
        "and for a .csv, .tsv, .jsonl, .xlsx or .parquet file."
    ),
]


@with_options(ClassifyOptions)
@loads_a_model
def classify(
    chosen: dict[str, Any],
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    pair_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column with each text's second text.")
    ] = None,
    out: Out = None,
    format: RowFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Classify each line of a file, or each row of a table. Writes JSON Lines, or the table to --out."""
    with Input(file, encoding) as given:
        reading = _reading(
            given,
            format,
            with_pairs="labels" not in chosen,
            column=column,
            pair_column=pair_column,
            sheet=sheet,
        )
        answer_rows("classify", model, given, reading, out=out, options=chosen, flags=flags)


@with_options(EmbedOptions)
@loads_a_model
def embed(
    chosen: dict[str, Any],
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    out: Out = None,
    format: RowFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Embed each line of a file, or each row of a table. Writes JSON Lines, or the table to --out."""
    with Input(file, encoding) as given:
        reading = _reading(given, format, column=column, sheet=sheet)
        answer_rows("embed", model, given, reading, out=out, options=chosen, flags=flags)


@with_options(TagOptions)
@loads_a_model
def tag(
    chosen: dict[str, Any],
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    out: Out = None,
    format: RowFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Find the entities in each line, or each row of a table. Writes JSON Lines, or the table to --out."""
    with Input(file, encoding) as given:
        reading = _reading(given, format, column=column, sheet=sheet)
        answer_rows("tag", model, given, reading, out=out, options=chosen, flags=flags)


def _reading(given: Input, format: str | None, *, with_pairs: bool = False, **names: Any) -> Reading:
    named = any(name is not None for name in names.values())
    if named and format == "lines":
        raise InvalidInputError("lines have no columns or sheets: leave out --format lines")
    forcing = "if it is text, pass --format lines or --format table"
    as_table = format == "table" if format else named or given.is_table(forcing)
    return Reading(as_table=as_table, with_pairs=with_pairs, **names)
