"""The commands that answer each row of a table or each line of a file, with no server."""

from typing import Annotated, Any, Literal

import typer

from orderguard.cli import options
from orderguard.cli.answering import ColumnName, Encoding, File, Out, Sheet, loads_a_model
from orderguard.cli.inputs import TABLE_SUFFIXES, Input
from orderguard.cli.rows import Reading, answer_rows
from orderguard.errors import InvalidInputError
from orderguard.inference.zero_shot import HYPOTHESIS, split_labels
from orderguard.types import Combination, Side

RowFormat = Annotated[
    Literal["lines", "table"] | None,
    typer.Option(
        help="One text a line, or a table. The default is table with --column, "
        "and for a .csv, .tsv, .jsonl, .xlsx or .parquet file."
    ),
]
Truncate = Annotated[bool, typer.Option("--truncate", help="Cut texts that are too long.")]
TruncationSide = Annotated[Side | None, typer.Option(help="The end to cut. The default is the checkpoint's.")]


@loads_a_model
def classify(
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    pair_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column with each text's second text.")
    ] = None,
    out: Out = None,
    labels: Annotated[
        str | None,
        typer.Option(metavar="A,B,C", help="Your own labels, for an entailment model to choose from."),
    ] = None,
    hypothesis: Annotated[
        str | None, typer.Option(help=f"The sentence that each label goes into.  [default: {HYPOTHESIS}]")
    ] = None,
    multi_label: Annotated[
        bool, typer.Option("--multi-label", help="Score each of your labels apart from the others.")
    ] = False,
    windows: Annotated[
        Combination | None, typer.Option(help="Score long texts in overlapping windows, and combine them so.")
    ] = None,
    top_k: Annotated[int | None, typer.Option(min=1, help="How many labels to give scores for.")] = None,
    truncate: Truncate = False,
    truncation_side: TruncationSide = None,
    format: RowFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Classify each line of a file, or each row of a table. Writes JSON Lines, or the table to --out."""
    chosen = {
        "labels": None if labels is None else split_labels(labels),
        "hypothesis": hypothesis,
        "multi_label": multi_label,
        "windows": windows,
        "top_k": top_k,
        "truncate": truncate,
        "truncation_side": truncation_side,
    }
    with Input(file, encoding) as given:
        reading = _reading(
            given, format, with_pairs=labels is None, column=column, pair_column=pair_column, sheet=sheet
        )
        answer_rows("classify", model, given, reading, out=out, options=chosen, flags=flags)


@loads_a_model
def embed(
    model: options.ModelArgument,
    file: File = None,
    column: ColumnName = None,
    out: Out = None,
    truncate: Truncate = False,
    truncation_side: TruncationSide = None,
    prompt_name: Annotated[str | None, typer.Option(help="One of the checkpoint's prompts.")] = None,
    normalize: Annotated[bool | None, typer.Option(help="The default is the checkpoint's.")] = None,
    dimensions: Annotated[int | None, typer.Option(min=1, help="Keep this many of the first values.")] = None,
    format: RowFormat = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    **flags: Any,
) -> None:
    """Embed each line of a file, or each row of a table. Writes JSON Lines, or the table to --out."""
    chosen = {
        "truncate": truncate,
        "truncation_side": truncation_side,
        "prompt_name": prompt_name,
        "normalize": normalize,
        "dimensions": dimensions,
    }
    with Input(file, encoding) as given:
        reading = _reading(given, format, column=column, sheet=sheet)
        answer_rows("embed", model, given, reading, out=out, options=chosen, flags=flags)


@loads_a_model
def tag(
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
        answer_rows("tag", model, given, reading, out=out, options={}, flags=flags)


def _reading(given: Input, format: str | None, *, with_pairs: bool = False, **names: str | None) -> Reading:
    named = any(name is not None for name in names.values())
    if named and format == "lines":
        raise InvalidInputError("lines have no columns or sheets: leave out --format lines")
    as_table = format == "table" if format else named or given.suffix in TABLE_SUFFIXES
    return Reading(as_table=as_table, with_pairs=with_pairs, **names)
