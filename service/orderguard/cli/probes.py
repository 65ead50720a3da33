"""`orderguard probes`."""

from pathlib import Path
from typing import Annotated

import typer

from orderguard.audit.probes.suggest import as_csv, read_sentences, suggest
from orderguard.errors import InvalidInputError
from orderguard.inference.types import ProbeKind

app = typer.Typer(help="Write paired-order probes.", no_args_is_help=True)


@app.command("suggest")
def suggest_pairs(
    file: Annotated[
        Path, typer.Argument(help="English sentences, one a line, or a table with a text column.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A new CSV file to write, in place of standard output.")
    ] = None,
    kind: Annotated[
        ProbeKind | None,
        typer.Option(help="The answers to leave room for.", show_default="from the file's columns"),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, help="The most pairs to write.")] = 200,
) -> None:
    """Turn your sentences into same-words pairs to label."""
    rows = read_sentences(file)
    suggestions = suggest(rows, limit)
    if not suggestions:
        raise InvalidInputError(
            f"{file}: no sentence has two phrases to exchange, as 'from A to B' or 'A, but B' has"
        )
    table = as_csv(suggestions, kind)
    if out is None:
        typer.echo(table, nl=False)
    else:
        try:
            # The mark tells Excel that this is UTF-8. An existing file may hold someone's labels.
            with out.open("x", encoding="utf-8-sig", newline="") as stream:
                stream.write(table)
        except OSError as error:
            raise InvalidInputError(f"cannot write {out}: {error.strerror}") from error
    typer.echo(
        f"{len(suggestions)} pairs from {len(rows)} sentences. Fill in the blank answers, "
        "and delete each pair that reads badly or whose answer does not change.",
        err=True,
    )
