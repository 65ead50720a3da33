"""`orderguard export`."""

import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.audit.probes import probe_file
from orderguard.audit.runner import AuditOptions
from orderguard.cli import options
from orderguard.cli.evaluate import print_evaluation
from orderguard.evaluation.dataset import read_dataset
from orderguard.evaluation.tasks import scoring_for
from orderguard.runtime.model import Model
from orderguard.runtime.sessions import choose_device
from orderguard.runtime.sources import Source, require_extra


@options.with_settings(*options.MODEL_FLAGS, *options.PROBE_FLAGS)
def export(
    source: Annotated[
        str, typer.Argument(help="A checkpoint: a folder, or a hub id with an optional @REVISION.")
    ],
    out: Annotated[Path, typer.Option(help="The folder to write.")],
    allow_failed_audit: options.AllowFailedAudit = False,
    evaluation: Annotated[
        Path | None,
        typer.Option("--eval", help="A table to score the result and the source on, as `evaluate` does."),
    ] = None,
    target: Annotated[
        str | None, typer.Option(help="The target language of --eval, if the model has several.")
    ] = None,
    # The server's own exports pass this: a blind checkpoint must reach its audit, and fail there.
    no_audit: Annotated[bool, typer.Option("--no-audit", hidden=True)] = False,
    **flags: Any,
) -> None:
    """Build a model folder from a checkpoint, compare the two, and audit the result."""
    _, own, settings = options.one_model(source, **flags)
    require_extra("export")
    checks = AuditOptions.from_settings(own)
    gate = None if no_audit else options.audit_gate(checks, allow_failure=allow_failed_audit)
    chosen_device, folder = choose_device(settings.device, settings.threads), Source(source).checkpoint()
    # Leaving by an exception removes the half-written folder.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(2))

    import torch

    from orderguard_models import export as exporting
    from orderguard_models.export.temporary import temporary_model
    from orderguard_models.readers import read_checkpoint

    torch.set_num_threads(chosen_device.threads)
    checkpoint = read_checkpoint(folder, own.pooling)
    if checks.probes:
        checkpoint = replace(checkpoint, probes=probe_file(checks.probes))
    if dataset := read_dataset(evaluation, checkpoint.profile.task) if evaluation else None:
        scoring_for(dataset, checkpoint.profile)  # A mistake in the table should cost no export.

    def judge(model: Model) -> None:
        if dataset:
            # Export proves that an fp32 build gives the source's answers.
            limit = model.profile.max_length
            with temporary_model(checkpoint, "the source", "fp32", chosen_device, limit) as exact:
                print_evaluation([exact, model], dataset, target=target)
        if gate:
            gate(model)

    exported = exporting.export(
        checkpoint, out, precision=own.precision, judge=judge, device=chosen_device, max_length=own.max_length
    )
    typer.echo(f"wrote {out} in {exported.precision}: {exported.reason}")
