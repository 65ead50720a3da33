"""Options that several commands take, and the steps that they share."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.console import Console

from orderguard.audit.render import terminal
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.errors import AuditFailedError
from orderguard.runtime.model import Model
from orderguard.settings import SERVER_KEY, ModelSettings, PoolingMode, Settings, flag_of, load_settings
from orderguard.types import PrecisionChoice, TaskName

MODEL_HELP = (
    "A built or ONNX folder, an .onnx file, a bundled name, or a Hugging Face checkpoint "
    "(a folder or hub id[@REVISION])."
)

ModelArgument = Annotated[str, typer.Argument(metavar="MODEL", help=MODEL_HELP)]
AllowFailedAudit = Annotated[
    bool, typer.Option("--allow-failed-audit", help="Write the folder even if its audit fails.")
]


FLAGS: dict[str, tuple[Any, str]] = {
    "host": (str, "The address to listen on.  [default: 127.0.0.1]"),
    "port": (int, "[default: 8000]"),
    "device": (str, "auto (the default), cpu, cuda, cuda:N or webgpu."),
    "threads": (int, "CPU threads. The default follows the container's quota."),
    "audit_interval": (float, "Seconds between audits; 0 is never.  [default: 300]"),
    "traffic_sample": (float, "The share of inputs to run again shuffled, for a metric.  [default: 0]"),
    "on_fail": (Literal["block", "warn"], "warn uses a model even if it fails its audit.  [default: block]"),
    "unready_on_block": (bool, "Be unready while any model is blocked."),
    "drain_delay": (float, "Seconds to keep taking requests after SIGTERM."),
    "api_key": (str, "Require `Authorization: Bearer KEY`."),
    "api_key_file": (Path, "Read that key from a file."),
    "cors_origin": (list[str], "A site whose pages may call the server, or *. Repeat it for more."),
    "log_format": (Literal["text", "json"], "json adds a line for each request.  [default: text]"),
    "otlp_endpoint": (str, "Send OpenTelemetry traces to this OTLP/HTTP collector."),
    "workers": (int, "Batches that run at once, for all models together."),
    "result_cache": (float, "Megabytes of results to keep for repeated texts.  [default: 0]"),
    "timeout": (float, "A request's deadline in seconds.  [default: 120]"),
    "max_wait": (float, "Refuse a request that would wait longer.  [default: 30]"),
    "max_queue": (int, "Texts that may wait.  [default: 4096]"),
    "max_texts": (int, "Texts in a request.  [default: 2048]"),
    "max_body_bytes": (int, "[default: 4194304]"),
    "beam_size": (int, "For requests that give none."),
    "glossary": (Path, "A file of terms to keep, or to translate in a fixed way."),
    "max_beam_size": (int, "[default: 16]"),
    "precision": (PrecisionChoice, "auto, the default, is int8 on a CPU if it agrees with the source."),
    "max_length": (int, "Take fewer input tokens than the model could."),
    "pooling": (PoolingMode, "How an embedder makes one vector of its tokens, if its files do not say."),
    "task": (TaskName, "What a bare .onnx file does."),
    "tokenizer": (str, "A bare .onnx file's tokenizer: a file, a folder or a hub id."),
    "probes": (Path, "A file of paired-order probes, in place of the built-in ones."),
    "min_pair_accuracy": (float, "Fail below this share of probe pairs."),
    "require_probes": (bool, "Fail if no probes fit the model."),
    "reference": (Path, "A file from `orderguard reference`, whose answers the model must give."),
    "cache_dir": (Path, "Where checkpoints are exported to."),
    "model": (str, "The other server's name for the model, if it needs one."),
    "protocol": (str, "The other server's, if its URL ends in no usual route."),
    "server_key_file": (Path, f"Holds the other server's key, in place of {SERVER_KEY}."),
    "source_language": (str, "What the other server translates from.  [default: en]"),
    "target_language": (str, "And into.  [default: es, de or fr]"),
}
"""The type and the help of each setting's flag."""
MODEL_FLAGS = "precision", "max_length", "pooling", "device", "threads"
GRAPH_FLAGS = "task", "tokenizer"
PROBE_FLAGS = "probes", "min_pair_accuracy", "require_probes"


def with_settings(*names: str) -> Callable[[Any], Any]:
    """Gives a command a flag for each of these settings. They reach it by name, in its `**flags`."""

    def flag(name: str) -> inspect.Parameter:
        kind, meaning = FLAGS[name]
        option = typer.Option(flag_of(name), help=meaning)
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, option]
        )

    def decorate(command: Any) -> Any:
        *own, _flags = inspect.signature(command).parameters.values()
        command.__signature__ = inspect.Signature([*own, *map(flag, names)])
        return command

    return decorate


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
