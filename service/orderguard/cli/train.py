"""`orderguard train`."""

import shlex
from pathlib import Path
from typing import Annotated, Literal

import typer

from orderguard.audit.probes import load_probes
from orderguard.audit.runner import AuditOptions
from orderguard.cli import options
from orderguard.errors import AuditFailedError, InvalidInputError
from orderguard.runtime.devices import Device, available_cores
from orderguard.runtime.sources import require_extra
from orderguard.types import PrecisionChoice

SIZED = "sized to the data"


def train(
    kind: Annotated[Literal["translator", "classifier"], typer.Argument(metavar="translator|classifier")],
    data: Annotated[Path, typer.Argument(help="A table of source and target, or of text and label.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    checkpoint: Annotated[
        Path | None, typer.Option(help="Where the run is kept, to resume.", show_default="OUT.checkpoint")
    ] = None,
    restart: Annotated[bool, typer.Option("--restart", help="Discard the run that is kept there.")] = False,
    positions: Annotated[
        Literal["none", "learned", "sinusoidal", "rotary"],
        typer.Option(help="How order reaches the network."),
    ] = "learned",
    probes: Annotated[Path | None, typer.Option(help="Paired-order probes, kept with the model.")] = None,
    min_pair_accuracy: Annotated[
        float | None, typer.Option(min=0, max=1, help="Fail below this share of probe pairs.")
    ] = None,
    allow_failed_audit: options.AllowFailedAudit = False,
    precision: Annotated[PrecisionChoice, typer.Option(help="Of the model folder.")] = "auto",
    source_language: Annotated[str | None, typer.Option(show_default="from the file's name")] = None,
    target_language: Annotated[str | None, typer.Option(show_default="from the file's name")] = None,
    beam_size: Annotated[int, typer.Option(help="The served translator's default.")] = 1,
    seed: int = 0,
    held_out: Annotated[float | None, typer.Option(help="The share of rows.", show_default=SIZED)] = None,
    epochs: Annotated[int | None, typer.Option(show_default=SIZED)] = None,
    batch_tokens: Annotated[int | None, typer.Option(show_default=SIZED)] = None,
    learning_rate: float = 2e-3,
    dropout: float = 0.1,
    width: Annotated[int | None, typer.Option(show_default=SIZED)] = None,
    layers: Annotated[int | None, typer.Option(show_default=SIZED)] = None,
    heads: int = 4,
    vocabulary: Annotated[int, typer.Option(help="The most subword pieces.")] = 8000,
    max_length: Annotated[
        int | None, typer.Option(help="The most tokens in a text.", show_default=SIZED)
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu, cuda or cuda:N.")] = "auto",
    threads: Annotated[int | None, typer.Option(min=1, show_default="the container's quota")] = None,
) -> None:
    """Train a Transformer on a table, audit it, and build a model folder."""
    require_extra("training", "train")

    from orderguard_models.export import export
    from orderguard_models.export.staging import staging
    from orderguard_models.readers import read_checkpoint
    from orderguard_models.training import Options, choose_device
    from orderguard_models.training import train as run

    chosen = Options.of(
        task="translation" if kind == "translator" else "classification",
        positions=positions,
        seed=seed,
        held_out=held_out,
        vocabulary=vocabulary,
        max_length=max_length,
        width=width,
        heads=heads,
        layers=layers,
        dropout=dropout,
        epochs=epochs,
        batch_tokens=batch_tokens,
        learning_rate=learning_rate,
        source_language=source_language,
        target_language=target_language,
        beam_size=beam_size,
    )
    out, threads = out.resolve(), threads or available_cores()
    checkpoint = checkpoint or out.parent / f"{out.name}.checkpoint"
    if checkpoint.resolve().is_relative_to(out):
        raise InvalidInputError("--checkpoint must be outside --out, which is replaced whole")
    with staging(out):
        pass  # A folder that cannot be written should be refused before the hours of training.
    given = load_probes(probes) if probes else None
    try:
        run(data, checkpoint, chosen, probes=given, device=choose_device(device, threads), restart=restart)
    except KeyboardInterrupt:
        typer.echo("Interrupted. The same command resumes the run.", err=True)
        raise
    command = shlex.join(["orderguard", "audit", str(checkpoint), "--require-probes"])
    audit = AuditOptions(min_pair_accuracy=min_pair_accuracy, require_probes=True, command=command)
    gate = options.audit_gate(audit, allow_failure=allow_failed_audit)
    try:
        built = export(
            read_checkpoint(checkpoint), out, precision=precision, judge=gate, device=Device(threads=threads)
        )
    except AuditFailedError as error:
        raise AuditFailedError(f"{error}; the checkpoint is in {checkpoint}") from error
    typer.echo(f"wrote {out} in {built.precision}: {built.reason}")
