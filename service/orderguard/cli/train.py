"""`orderguard train`."""

import shlex
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from orderguard.audit.probes import load_probes
from orderguard.audit.runner import AuditOptions
from orderguard.cli import options
from orderguard.cli.evaluate import print_evaluation
from orderguard.errors import AuditFailedError, InvalidInputError
from orderguard.runtime.devices import Device, available_cores
from orderguard.runtime.model import Model
from orderguard.runtime.sources import Source, require_extra
from orderguard.types import PrecisionChoice

SIZED = "sized to the data"


def train(
    kind: Annotated[Literal["translator", "classifier"], typer.Argument(metavar="translator|classifier")],
    data: Annotated[Path, typer.Argument(help="A table of source and target, or of text and label.")],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    source: Annotated[
        str | None,
        typer.Option("--from", metavar="CHECKPOINT", help="Fine-tune this classifier, reranker or encoder."),
    ] = None,
    pairs: Annotated[Path | None, typer.Option(help="A probe file whose pairs are also trained on.")] = None,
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
    learning_rate: Annotated[
        float | None, typer.Option(help="With --from, the default is 0.0005.  [default: 0.002]")
    ] = None,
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
    """Train a Transformer on a table, or fine-tune one, audit it, and build a model folder."""
    require_extra("training", "train")

    from orderguard_models.export import export
    from orderguard_models.export.staging import staging
    from orderguard_models.export.temporary import temporary_model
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
    given, taught = (load_probes(path) if path else None for path in (probes, pairs))
    how: dict[str, Any] = {"pairs": taught, "probes": given, "restart": restart}
    how["device"] = choose_device(device, threads)
    # A published model is served even if no probes fit it, so its successor may be too.
    command = shlex.join(["orderguard", "audit", str(checkpoint), *([] if source else ["--require-probes"])])
    audit = AuditOptions(min_pair_accuracy=min_pair_accuracy, require_probes=not source, command=command)
    tuned = None
    try:
        if source:
            from orderguard_models.tuning import tune

            chosen.check_tunable()
            tuned = tune(data, Source(source).checkpoint(), checkpoint, chosen, **how)
        else:
            run(data, checkpoint, chosen, **how)
    except KeyboardInterrupt:
        typer.echo("Interrupted. The same command resumes the run.", err=True)
        raise
    trained, cpu = read_checkpoint(checkpoint), Device(threads=threads)
    if tuned:
        trained = replace(trained, probes=tuned.own_probes)
    gate = options.audit_gate(audit, allow_failure=allow_failed_audit)

    def judge(model: Model) -> None:
        gate(model)
        if not tuned:
            return
        typer.echo(f"\nOn {tuned.held_out.name}, and on pairs that it did not train on:")
        with ExitStack() as stack:
            models = [replace(model, name="after")]
            if tuned.before:
                limit = model.profile.max_length
                before = temporary_model(read_checkpoint(tuned.before), "before", precision, cpu, limit)
                models.insert(0, stack.enter_context(before))
            print_evaluation(models, tuned.held_out, tuned.probes)

    try:
        built = export(trained, out, precision=precision, judge=judge, device=cpu, max_length=max_length)
    except AuditFailedError as error:
        raise AuditFailedError(f"{error}; the checkpoint is in {checkpoint}") from error
    typer.echo(f"wrote {out} in {built.precision}: {built.reason}")
    if tuned:
        typer.echo(f"wrote the transformers checkpoint {checkpoint}")
