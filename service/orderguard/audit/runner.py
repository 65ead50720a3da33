"""Runs the checks on a model and gathers their report."""

import secrets
import shlex
import time
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Self, get_args

import numpy as np
import onnxruntime

from orderguard.audit import positions
from orderguard.audit.checks import batch, cache, causality, length, padding, permutation
from orderguard.audit.checks.integrity import integrity
from orderguard.audit.checks.order_sensitivity import Texts, on_own_texts, order_sensitivity
from orderguard.audit.checks.paired_order import paired_order
from orderguard.audit.checks.ranking import ranking
from orderguard.audit.checks.reference import reference, shortlist
from orderguard.audit.checks.tokenizer import tokenizer
from orderguard.audit.probes import Probes, load_probes
from orderguard.audit.report import (
    Check,
    CheckName,
    Component,
    Entry,
    Host,
    ProbeScores,
    Report,
    Sensitivity,
    Trigger,
)
from orderguard.audit.samples import Samples
from orderguard.audit.verdict import diagnose, verdict
from orderguard.errors import ModelError
from orderguard.runtime import device_health
from orderguard.runtime.devices import cpu_name
from orderguard.runtime.manifest import Reference
from orderguard.runtime.model import Model
from orderguard.settings import ModelSettings

Finding = Check | Entry | ProbeScores | Sensitivity

CHECKS: tuple[CheckName, ...] = get_args(CheckName)
SLOW_CHECKS: tuple[CheckName, ...] = ("length", "paired_order", "reference", "cache", "order_sensitivity")
"""The checks that a periodic audit takes in turns."""

REPEATED_OPTIONS = (
    "precision",
    "max_length",
    "pooling",
    "task",
    "tokenizer",
    "probes",
    "min_pair_accuracy",
    "require_probes",
)

STRUCTURAL: dict[CheckName, dict[Component, Callable[[Model, Samples], Iterable[Finding]]]] = {
    "permutation": {"encoder": permutation.encoder, "decoder": permutation.decoder},
    "length": {"encoder": length.encoder, "decoder": length.decoder},
    "padding": {"encoder": padding.encoder, "decoder": padding.decoder},
    "batch": {"encoder": batch.encoder, "decoder": batch.decoder},
    "causality": {"decoder": causality.decoder},
    "cache": {"decoder": cache.decoder},
}


@dataclass(frozen=True, kw_only=True)
class AuditOptions:
    probes: Probes | None = None
    min_pair_accuracy: float | None = None
    require_probes: bool = False
    baseline: Report | None = None
    require_baseline: bool = True
    """Whether to fail if the baseline cannot be compared. A server's own was not asked for."""
    reference: Reference | None = None
    """The source checkpoint's answers, in place of those that the folder recorded."""
    texts: Texts | None = None
    command: str = ""
    """The `orderguard audit ...` line that repeats the run, without its seed."""

    @classmethod
    def from_settings(cls, settings: ModelSettings) -> Self:
        command = ["orderguard", "audit", settings.source]
        for option in REPEATED_OPTIONS:
            value = getattr(settings, option)
            if value != ModelSettings.model_fields[option].default:
                command += [f"--{option.replace('_', '-')}", *([] if value is True else [str(value)])]
        return cls(
            probes=load_probes(settings.probes) if settings.probes else None,
            min_pair_accuracy=settings.min_pair_accuracy,
            require_probes=settings.require_probes,
            command=shlex.join(command),
        )


def fresh_seed() -> int:
    return secrets.randbelow(2**31)


def run_audit(
    model: Model,
    options: AuditOptions,
    *,
    seed: int,
    trigger: Trigger,
    only: Collection[CheckName] | None = None,
) -> Report:
    """Runs the checks. Each one's inputs depend only on the seed and its name, so it can be repeated alone.

    A graph that cannot run is a finding. Any other exception from the engine ends the audit,
    and so does a GPU that has stopped working.
    """
    started = time.monotonic()
    findings = [
        finding
        for name in CHECKS
        if only is None or name in only
        for component in _components(model, name)
        for finding in _run(name, component, model, options, seed)
    ]
    checks = [finding for finding in findings if isinstance(finding, Check)]
    if verdict(checks) == "fail":
        device_health.check(model.provider)
    command = f"{options.command or f'orderguard audit {shlex.quote(model.name)}'} --seed {seed}"
    return Report(
        model=model.name,
        digest=model.digest,
        verdict=verdict(checks),
        seed=seed,
        diagnosis=diagnose(checks, command),
        command=command,
        trigger=trigger,
        finished_at=datetime.now(UTC),
        duration_seconds=time.monotonic() - started,
        # The same int8 file can answer differently on another processor.
        host=Host(
            provider=model.provider,
            precision=model.precision,
            cpu=cpu_name(),
            runtime_version=onnxruntime.__version__,
        ),
        checks=checks,
        positions=positions.latest(finding for finding in findings if isinstance(finding, Entry)),
        probes=next((finding for finding in findings if isinstance(finding, ProbeScores)), None),
        sensitivity=next((finding for finding in findings if isinstance(finding, Sensitivity)), None),
    )


def merge(previous: Report, partial: Report) -> Report:
    """The newer report, with the checks that it did not run carried over."""
    rerun = {check.name for check in partial.checks}
    checks = [*(check for check in previous.checks if check.name not in rerun), *partial.checks]
    checks.sort(key=lambda check: CHECKS.index(check.name))
    return partial.model_copy(
        update={
            "checks": checks,
            "verdict": verdict(checks),
            "diagnosis": diagnose(checks, partial.command),
            "positions": positions.latest([*previous.positions, *partial.positions]),
            "probes": partial.probes if "paired_order" in rerun else previous.probes,
        }
    )


def _components(model: Model, name: CheckName) -> list[Component]:
    if name not in STRUCTURAL:
        return ["model"]
    return [part for part in STRUCTURAL[name] if part != "decoder" or model.traits.has_decoder]


def _run(
    name: CheckName, component: Component, model: Model, options: AuditOptions, seed: int
) -> list[Finding]:
    rng = np.random.default_rng([seed % 2**64, zlib.crc32(f"{name} {component}".encode())])
    try:
        findings = list(_findings(name, component, model, options, rng))
    except ModelError as error:
        detail = f"the {name} check could not run the {component}: {error}"
        advice = "Export the model again with dynamic batch and sequence axes, in a precision that holds it."
        findings = [Check(name=name, component=component, status="fail", detail=detail, advice=advice)]
    return [f.model_copy(update={"seed": seed}) if isinstance(f, Check) else f for f in findings]


def _findings(
    name: CheckName, component: Component, model: Model, options: AuditOptions, rng: np.random.Generator
) -> Iterator[Finding]:
    if name in STRUCTURAL:
        yield from STRUCTURAL[name][component](model, Samples(model, rng))
    elif name == "paired_order":
        check, scores = paired_order(
            model,
            probes=options.probes,
            min_pair_accuracy=options.min_pair_accuracy,
            require_probes=options.require_probes,
            baseline=options.baseline,
            require_baseline=options.require_baseline,
        )
        yield from (check, scores) if scores else (check,)
    elif name == "order_sensitivity" and options.texts:
        yield from on_own_texts(model, options.texts, rng)
    elif name == "order_sensitivity":
        yield order_sensitivity(model, rng)
    elif name == "reference":
        yield reference(model, options.reference)
        yield from shortlist(model)
        yield from ranking(model)
    elif name == "tokenizer":
        yield tokenizer(model, options.reference)
    else:
        yield integrity(model)
