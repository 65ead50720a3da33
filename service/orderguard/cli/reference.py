"""`orderguard reference`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from orderguard.audit.references import ReferenceFile
from orderguard.cli import options
from orderguard.cli.outputs import output
from orderguard.runtime.model import Model
from orderguard.runtime.sources import Source, require_extra
from orderguard.settings import ModelSettings


@options.with_settings("pooling", "max_length")
def reference(
    checkpoint: Annotated[str, typer.Argument(help="A checkpoint's folder or hub id[@REVISION].")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The JSON file to write.")],
    **flags: Any,
) -> None:
    """Record a checkpoint's answers, for --reference to compare a server or an ONNX folder with."""
    _, own, _ = options.one_model(checkpoint, **flags)
    with output(out) as stream:
        recorded = record_source(own.source, own)
        stream.write(recorded.model_dump_json(exclude_defaults=True).encode())
    causes = ", ".join(dict.fromkeys(mistake.cause for mistake in recorded.mistakes))
    count = len(recorded.answers) + len(recorded.texts)
    typer.echo(
        f"{out}: {count} answers of {own.source}" + (f", also with {causes}" if causes else ""), err=True
    )


def record_source(source: str, settings: ModelSettings, judged: Model | None = None) -> ReferenceFile:
    """`judged` is the one model that it will be compared with, if that is known."""
    require_extra("Recording a checkpoint's answers")
    from orderguard_models.readers import read_checkpoint
    from orderguard_models.references import record_reference

    checkpoint = read_checkpoint(Source(source).checkpoint(), settings.pooling)
    return record_reference(checkpoint, source, judged, settings.max_length)
