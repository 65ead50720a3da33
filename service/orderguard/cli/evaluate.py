"""`orderguard evaluate`."""

import json as json_module
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from orderguard.audit.probes import Probes, load_probes
from orderguard.cli import options
from orderguard.cli.outputs import output
from orderguard.errors import InvalidInputError
from orderguard.evaluation import render, runner
from orderguard.evaluation.dataset import Dataset, read_dataset
from orderguard.evaluation.results import Evaluation
from orderguard.evaluation.tasks import Asking
from orderguard.inference.loading import load_model
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel, is_url
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source
from orderguard.tables.table import Answered, Grid, Row, Table, distinct
from orderguard.tables.writers import Writer

SERVER_FLAGS = "model", "protocol", "server_key_file"


@options.with_settings(*options.MODEL_FLAGS, *options.GRAPH_FLAGS, *SERVER_FLAGS, "cache_dir")
def evaluate(
    models: Annotated[
        list[str],
        typer.Argument(
            metavar="MODEL|URL...", help=f"{options.MODEL_HELP} Later ones are compared with the first."
        ),
    ],
    data: Annotated[Path | None, typer.Option(help="A table of texts and their right answers.")] = None,
    probes: Annotated[Path | None, typer.Option(help="Order pairs, in place of the audit's.")] = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also score each value of this column.")
    ] = None,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit 1 if a figure falls beyond chance.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the results as JSON.")] = False,
    html: Annotated[Path | None, typer.Option(help="Also write one self-contained page.")] = None,
    out: Annotated[Path | None, typer.Option(help="Also write each row with every model's answer.")] = None,
    truncate: Annotated[bool, typer.Option("--truncate", help="Cut a text that is too long.")] = False,
    source_language: Annotated[
        str | None, typer.Option("--source", help="The language to translate from.")
    ] = None,
    target: Annotated[str | None, typer.Option(help="The language to translate to.")] = None,
    **flags: Any,
) -> None:
    """Score models on a table and on order pairs, and compare them."""
    if fail_on_regression and len(models) < 2:
        raise InvalidInputError(
            "--fail-on-regression needs two models: the current one, and then the new one"
        )
    if (by or out) and not data:
        raise InvalidInputError(f"{'--by' if by else '--out'} needs a table: give --data")
    if out:
        Writer(out, [_table([])], rows=0, same_suffix=False)  # It refuses a wrong name before any model runs.
    given = load_probes(probes) if probes else None
    for_servers = {name: flags.pop(name) for name in SERVER_FLAGS}

    def open_one(source: str) -> Model | RemoteModel:
        name, own, settings = options.one_model(source, **flags)
        if is_url(own.source):
            languages = {"source_language": source_language, "target_language": target}
            _, own, _ = options.one_model(source, **for_servers, **languages)
            return RemoteModel.from_settings(own, None if source == own.source else name)
        device = choose_device(settings.device, settings.threads)
        model = load_model(name, Source(own.source), own, device, settings.cache_dir)
        return replace(model, name=source if source == own.source else name)

    opened = list(map(open_one, models))
    dataset = read_dataset(data, opened[0].profile.task, by) if data else None
    asking = Asking(truncate=truncate, source=source_language, target=target)
    evaluation = runner.evaluate(opened, dataset, given, asking)

    if json:
        typer.echo(json_module.dumps(evaluation.as_json(), indent=2, ensure_ascii=False))
    else:
        Console().print(render.terminal(evaluation))
    if html:
        with output(html) as stream:
            stream.write(render.html(evaluation).encode())
    if out:
        _write_rows(evaluation, out)
    if fail_on_regression and not all(each.differences or each.regression for each in evaluation.comparisons):
        raise InvalidInputError(
            "--fail-on-regression had no figure to compare: give right answers or --probes"
        )
    raise typer.Exit(fail_on_regression and any(each.regression for each in evaluation.comparisons))


def print_evaluation(
    models: Sequence[Model], dataset: Dataset, probes: Probes | None = None, target: str | None = None
) -> None:
    """What `export --eval` and fine-tuning end with."""
    Console().print(render.terminal(runner.evaluate(models, dataset, probes, Asking(target=target))))


def _table(names: list[str]) -> Table:
    return Table(grid=Grid(kind="json", rows=lambda: iter(())), header=Row(0, names), indices={})


def _write_rows(evaluation: Evaluation, path: Path) -> None:
    fields = [name for name in evaluation.rows[0]._fields if any(getattr(r, name) for r in evaluation.rows)]
    names = distinct([*fields, *(model.model for model in evaluation.models)])[len(fields) :]
    answers = [list(each) for each in zip(*(model.answers for model in evaluation.models), strict=True)]
    rows = [Row(row.line, [getattr(row, name) for name in fields]) for row in evaluation.rows]
    table = _table(fields)
    writer = Writer(path, [table], rows=len(rows), same_suffix=False)
    with output(path) as stream:
        added = dict(zip(names, answers[0], strict=True))
        writer.write(stream, [Answered(table, added, zip(rows, answers, strict=True))])
