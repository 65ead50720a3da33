"""Options that several commands take, and the steps that they share."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from orderguard.audit.render import terminal
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.errors import AuditFailedError
from orderguard.runtime.model import Model
from orderguard.settings import ModelSettings, Settings, load_settings
from orderguard.types import PrecisionChoice

MODEL_HELP = (
    "A built or ONNX folder, a bundled name, or a Hugging Face checkpoint (a folder or hub id[@REVISION])."
)

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)]
Precision = Annotated[
    PrecisionChoice | None,
    typer.Option(help="auto, the default, is int8 on a CPU if it agrees with the source."),
]
MaxLength = Annotated[int | None, typer.Option(help="Take fewer input tokens than the model could.")]
Probes = Annotated[
    Path | None, typer.Option(help="A file of paired-order probes, in place of the built-in ones.")
]
MinPairAccuracy = Annotated[float | None, typer.Option(help="Fail below this share of probe pairs.")]
RequireProbes = Annotated[
    bool | None, typer.Option("--require-probes", help="Fail if no probes fit the model.")
]
Device = Annotated[str | None, typer.Option(help="auto (the default), cpu, cuda or cuda:N.")]
Threads = Annotated[int | None, typer.Option(help="CPU threads. The default follows the container's quota.")]
CacheDir = Annotated[Path | None, typer.Option(help="Where checkpoints are exported to.")]
AllowFailedAudit = Annotated[
    bool, typer.Option("--allow-failed-audit", help="Write the folder even if its audit fails.")
]


def one_model(source: str, **flags: Any) -> tuple[str, ModelSettings, Settings]:
    """The name and settings of the model that a command was given."""
    settings = load_settings([source], **flags)
    name = next(
        name for name, own in settings.models.items() if source in (own.source, f"{name}={own.source}")
    )
    return name, settings.models[name], settings


def audit_gate(options: AuditOptions, *, allow_failure: bool) -> Callable[[Model], None]:
    """A judge for `export`: prints the audit, and keeps a failed model from being published."""

    def judge(model: Model) -> None:
        report = run_audit(model, options, seed=fresh_seed(), trigger="manual")
        Console().print(terminal(report))
        if report.verdict == "fail" and not allow_failure:
            raise AuditFailedError(
                "the audit failed, so no folder was written (--allow-failed-audit keeps one)"
            )

    return judge
