"""`orderguard export`."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from orderguard.audit.probes import probe_file
from orderguard.audit.runner import AuditOptions
from orderguard.cli import options
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source, require_extra


def export(
    source: Annotated[
        str, typer.Argument(help="A checkpoint: a folder, or a hub id with an optional @REVISION.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    allow_failed_audit: options.AllowFailedAudit = False,
    evaluation: Annotated[
        Path | None,
        typer.Option("--eval", help="A table of text and label, or source and target, to score on."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="The target language of --eval, if the model has several.")
    ] = None,
    precision: options.Precision = None,
    max_length: options.MaxLength = None,
    probes: options.Probes = None,
    min_pair_accuracy: options.MinPairAccuracy = None,
    require_probes: options.RequireProbes = None,
    device: options.Device = None,
    threads: options.Threads = None,
    # The server's own exports pass this: a blind checkpoint must reach its audit, and fail there.
    no_audit: Annotated[bool, typer.Option("--no-audit", hidden=True)] = False,
) -> None:
    """Build a model folder from a checkpoint, compare the two, and audit the result."""
    _, own, settings = options.one_model(
        source,
        precision=precision,
        max_length=max_length,
        probes=probes,
        min_pair_accuracy=min_pair_accuracy,
        require_probes=require_probes,
        device=device,
        threads=threads,
    )
    require_extra("export")
    checks = AuditOptions.from_settings(own)
    gate = None if no_audit else options.audit_gate(checks, allow_failure=allow_failed_audit)
    chosen_device, folder = choose_device(settings.device, settings.threads), Source(source).checkpoint()
    # Leaving by an exception removes the half-written folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(2))

    import torch

    from orderguard_models import export as exporting
    from orderguard_models.export.evaluation import Evaluation
    from orderguard_models.readers import read_checkpoint

    torch.set_num_threads(chosen_device.threads)
    checkpoint = read_checkpoint(folder)
    if checks.probes:
        checkpoint = replace(checkpoint, probes=probe_file(checks.probes))
    scoring = Evaluation(evaluation, checkpoint, target) if evaluation else None

    def judge(model: Model) -> None:
        if scoring:
            typer.echo(scoring.summary(model))
        if gate:
            gate(model)

    exported = exporting.export(
        checkpoint, out, precision=own.precision, judge=judge, device=chosen_device, max_length=own.max_length
    )
    typer.echo(f"wrote {out} in {exported.precision}: {exported.reason}")
