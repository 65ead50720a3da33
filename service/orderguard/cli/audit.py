"""`orderguard audit`."""

import shlex
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import ValidationError
from rich.console import Console

from orderguard.audit import render
from orderguard.audit.checks.order_sensitivity import Texts
from orderguard.audit.report import Report
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.cli import options
from orderguard.cli.answering import ColumnName
from orderguard.cli.inputs import TABLE_SUFFIXES, Input
from orderguard.cli.rows import Reading, read_texts
from orderguard.decoding import decode
from orderguard.errors import InvalidInputError, first_problem
from orderguard.inference.loading import load_model
from orderguard.runtime.manifest import Reference
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source, require_extra
from orderguard.settings import PoolingMode


@options.with_settings(*options.MODEL_FLAGS, *options.GRAPH_FLAGS, *options.PROBE_FLAGS, "cache_dir")
def audit(
    source: options.ModelArgument,
    reference: Annotated[
        str | None, typer.Option(help="A checkpoint whose answers the model must give.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(help="An earlier --json report to hold the probes to.")
    ] = None,
    texts: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Your own texts, a table or one a line: how much does order matter?"
        ),
    ] = None,
    column: ColumnName = None,
    pair_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="Its column with second texts.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats an earlier run's inputs.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    junit: Annotated[Path | None, typer.Option(help="Also write a JUnit file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write one self-contained page.")] = None,
    **flags: Any,
) -> None:
    """Check that a model reads word order. Exit 0: pass or warn. 1: fail. 2: could not run."""
    name, own, settings = options.one_model(source, **flags)
    checks = replace(AuditOptions.from_settings(own), baseline=_read_report(baseline) if baseline else None)
    if texts:
        checks = replace(checks, texts=_read_texts(texts, column, pair_column))
    elif column or pair_column:
        raise InvalidInputError("--column and --pair-column choose from the table that --texts names")
    chosen = choose_device(settings.device, settings.threads)
    model = load_model(name, Source(own.source), own, chosen, settings.cache_dir)
    compared = {"--reference": reference, "--baseline": baseline}
    compared |= {"--texts": texts, "--column": column, "--pair-column": pair_column}
    command = checks.command + "".join(
        f" {flag} {shlex.quote(str(value))}" for flag, value in compared.items() if value
    )
    checks = replace(
        checks, command=command, reference=_record(reference, model, own.pooling) if reference else None
    )
    report = run_audit(model, checks, seed=fresh_seed() if seed is None else seed, trigger="manual")

    if json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        Console().print(render.terminal(report))
    if junit:
        _write(junit, render.junit(report, strict=strict))
    if html:
        _write(html, render.html(report))
    raise typer.Exit(report.verdict == "fail" or (strict and report.verdict == "warn"))


def _read_texts(path: Path, column: str | None, pair_column: str | None) -> Texts:
    with Input(path) as given:
        as_table = bool(column or pair_column) or given.suffix in TABLE_SUFFIXES
        reading = Reading(as_table=as_table, column=column, pair_column=pair_column, with_pairs=True)
        return Texts(given.name, read_texts(given, reading))


def _record(source: str, model: Model, pooling: PoolingMode | None) -> Reference:
    require_extra("--reference")
    from orderguard_models.export.recording import record
    from orderguard_models.readers import read_checkpoint

    checkpoint = read_checkpoint(Source(source).checkpoint(), pooling)
    if checkpoint.profile.task != model.profile.task:
        raise InvalidInputError(
            f"{source} is for {checkpoint.profile.task}, and {model.name} for {model.profile.task}"
        )
    ours, theirs = model.profile.labels, checkpoint.profile.labels
    if ours != theirs and sorted(ours) == sorted(theirs):
        own, other = next(pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1])
        raise InvalidInputError(
            f"{model.name} has the labels of {source} in another order, so it says {own!r} where that says "
            f"{other!r}: correct id2label in its config.json"
        )
    return record(checkpoint, model)


def _read_report(path: Path) -> Report:
    try:
        return Report.model_validate_json(decode(path.read_bytes()))
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from error
    except InvalidInputError as error:
        raise InvalidInputError(f"{path} is not a report from `orderguard audit --json`: not text") from error
    except ValidationError as error:
        cause = first_problem(error)
        raise InvalidInputError(f"{path} is not a report from `orderguard audit --json`: {cause}") from error


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror}") from error
