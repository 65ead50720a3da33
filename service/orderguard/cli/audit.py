"""`orderguard audit`."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console

from orderguard.audit import render
from orderguard.audit.checks.order_sensitivity import Texts
from orderguard.audit.options import GRAPH_SETTINGS
from orderguard.audit.report import Report
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.audit.stored import read_stored
from orderguard.cli import options
from orderguard.cli.answering import ColumnName
from orderguard.cli.inputs import TABLE_SUFFIXES, Input
from orderguard.cli.reference import record_source
from orderguard.cli.rows import Reading, read_texts
from orderguard.errors import InvalidInputError, ModelError
from orderguard.inference.loading import load_model
from orderguard.runtime.manifest import MANIFEST
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel, is_url
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source
from orderguard.settings import URL_SETTINGS, flag_of, load_settings
from orderguard.types import PrecisionChoice, TaskName


@options.with_settings(*options.MODEL_FLAGS, "tokenizer", *options.PROBE_FLAGS, *URL_SETTINGS, "cache_dir")
def audit(
    source: Annotated[
        str,
        typer.Argument(metavar="MODEL|URL", help=f"{options.MODEL_HELP} Or another server's whole route."),
    ],
    reference: Annotated[
        str | None,
        typer.Option(help="A file from `orderguard reference`, or a checkpoint, to compare answers with."),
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
    task: Annotated[
        Literal[TaskName, "language-model"] | None,
        typer.Option(help="What a bare .onnx file does. One that takes images needs none."),
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats an earlier run's inputs.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 on a warning too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print the report as JSON.")] = False,
    junit: Annotated[Path | None, typer.Option(help="Also write a JUnit file.")] = None,
    html: Annotated[Path | None, typer.Option(help="Also write one self-contained page.")] = None,
    **flags: Any,
) -> None:
    """Check that a model reads word order. Exit 0: pass or warn. 1: fail. 2: could not run."""
    flags["task"] = task
    if not is_url(source) and is_url(url := source.partition("=")[2]):  # As `watch` takes it.
        source = url
    own_texts = {"--texts": texts, "--column": column, "--pair-column": pair_column}
    for_graphs = {flag_of(name): flags[name] for name in (*GRAPH_SETTINGS, "device")} | own_texts
    for_servers = {flag_of(name): flags[name] for name in URL_SETTINGS}
    if unfit := [flag for flag, value in (for_graphs if is_url(source) else for_servers).items() if value]:
        raise InvalidInputError(f"{unfit[0]} is only for {'a local model' if is_url(source) else 'a URL'}")
    seed = fresh_seed() if seed is None else seed
    if graph := _unserved_graph(source, task, flags["precision"]):
        given = {flag_of(name): flags[name] for name in (*options.PROBE_FLAGS, "max_length", "pooling")}
        given |= {"--reference": reference, "--baseline": baseline, **own_texts}
        if unfit := [flag for flag, value in given.items() if value]:
            raise InvalidInputError(
                f"{unfit[0]} is not for a vision or language model, which is only shuffled"
            )
        report = _audit_graph(graph, task, seed, flags)
    else:
        report = _audit_model(source, reference, baseline, (texts, column, pair_column), seed, flags)

    if json:
        typer.echo(report.model_dump_json(indent=2))
    else:
        Console().print(render.terminal(report))
    if junit:
        _write(junit, render.junit(report, strict=strict))
    if html:
        _write(html, render.html(report))
    raise typer.Exit(report.verdict == "fail" or (strict and report.verdict == "warn"))


def _audit_model(
    source: str,
    reference: str | None,
    baseline: Path | None,
    own_texts: tuple[Path | None, str | None, str | None],
    seed: int,
    flags: dict[str, Any],
) -> Report:
    texts, column, pair_column = own_texts
    is_file = reference is not None and (Path(reference).is_file() or reference.endswith(".json"))
    checkpoint, file = (None, reference) if is_file else (reference, None)
    name, own, settings = options.one_model(
        f"server={source}" if is_url(source) else source, reference=file, **flags
    )
    checks = replace(AuditOptions.from_settings(own), baseline=_read_report(baseline) if baseline else None)
    checks = replace(checks, texts=read_own_texts(texts, column, pair_column))

    model: Model | RemoteModel
    if is_url(source):
        model = RemoteModel.from_settings(own)
    else:
        chosen = choose_device(settings.device, settings.threads)
        model = load_model(name, Source(own.source), own, chosen, settings.cache_dir)
    if checkpoint:
        judged = model if isinstance(model, Model) else None
        checks = replace(checks, reference=record_source(checkpoint, own, judged))
    repeated = {"--reference": checkpoint, "--baseline": baseline}
    repeated |= {"--texts": texts, "--column": column, "--pair-column": pair_column}
    more = "".join(f" {flag} {shlex.quote(str(value))}" for flag, value in repeated.items() if value)
    checks = replace(checks, command=checks.command + more)
    return run_audit(model, checks, seed=seed, trigger="manual")


def _unserved_graph(source: str, task: str | None, precision: PrecisionChoice | None) -> Path | None:
    """The .onnx file, if the source is a vision or a language model."""
    path, is_language_model = Path(source), task == "language-model"
    if os.path.exists(source) and not (path / MANIFEST).exists():  # noqa: PTH110
        # Importing this takes 35 MB, which a built folder does not need.
        from orderguard.runtime.foreign import find_graphs, unserved

        with suppress(ModelError):
            graph = path if path.is_file() else path / find_graphs(path, precision or "auto")[0]
            if is_language_model or unserved.takes_images(graph):
                return graph
    if is_language_model:
        raise InvalidInputError(f"--task language-model is for an .onnx file, and {source} is none")
    return None


def _audit_graph(path: Path, task: str | None, seed: int, flags: dict[str, Any]) -> Report:
    from orderguard.audit.unserved import audit_graph

    settings = load_settings(device=flags["device"], threads=flags["threads"])
    is_language_model = task == "language-model"
    command = f"orderguard audit {shlex.quote(str(path))}{' --task language-model' * is_language_model}"
    device = choose_device(settings.device, settings.threads)
    return audit_graph(path, device, is_language_model=is_language_model, seed=seed, command=command)


def read_own_texts(path: Path | None, column: str | None, pair_column: str | None) -> Texts | None:
    if not path:
        if column or pair_column:
            raise InvalidInputError("--column and --pair-column choose from the table that --texts names")
        return None
    with Input(path) as given:
        as_table = bool(column or pair_column) or given.suffix in TABLE_SUFFIXES
        reading = Reading(as_table=as_table, column=column, pair_column=pair_column, with_pairs=True)
        return Texts(given.name, read_texts(given, reading))


def _read_report(path: Path) -> Report:
    return read_stored(path, Report, "a report from `orderguard audit --json`")


def _write(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror}") from error
