"""Runs the checks on a model and gathers their report."""

import secrets
import shlex
import time
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from datetime import UTC, datetime
from typing import get_args

import onnxruntime

from orderguard.audit import positions
from orderguard.audit.options import AuditOptions as AuditOptions
from orderguard.audit.references import check_kinds
from orderguard.audit.report import Check, CheckName, Entry, Host, ProbeScores, Report, Sensitivity, Trigger
from orderguard.audit.table import Audit, Finding, Form, strongest_forms
from orderguard.audit.verdict import diagnose, unchecked, verdict
from orderguard.errors import ModelError
from orderguard.runtime import device_health
from orderguard.runtime.devices import cpu_name
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel, RequestLimitError
from orderguard.runtime.remote.client import Client

CHECKS: tuple[CheckName, ...] = get_args(CheckName)
SLOW_CHECKS: tuple[CheckName, ...] = ("length", "paired_order", "reference", "cache", "order_sensitivity")
"""The checks that a periodic audit takes in turns."""
MAX_REQUESTS = 200
"""The most that one audit sends to another server."""


def fresh_seed() -> int:
    return secrets.randbelow(2**31)


def request_limit(model: Model | RemoteModel) -> AbstractContextManager[Client | None]:
    """Makes the runs inside it one audit, as far as another server's requests are counted."""
    return model.client.limited_to(MAX_REQUESTS) if isinstance(model, RemoteModel) else nullcontext()


def run_audit(
    model: Model | RemoteModel,
    options: AuditOptions,
    *,
    seed: int,
    trigger: Trigger,
    only: Collection[CheckName] | None = None,
) -> Report:
    """Runs the checks. Each one's inputs depend only on the seed and its name, so it can be repeated alone.

    A graph that cannot run is a finding. Any other exception from the engine ends the audit,
    and so does a GPU that has stopped working or a server that is down.
    """
    started, audit = time.monotonic(), Audit(model, options, seed)
    if recorded := audit.reference_file:
        check_kinds(recorded.source, recorded.task, recorded.labels, model)
    forms = [form for name in CHECKS if only is None or name in only for form in strongest_forms(name, model)]
    with request_limit(model) as client:
        findings = [finding for form in forms for finding in _run(form, audit)]
        requests = client and client.requests
    checks = [finding for finding in findings if isinstance(finding, Check)]
    if verdict(checks) == "fail" and isinstance(model, Model):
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
        host=_host(model),
        checks=checks,
        unchecked=unchecked(model, has_reference=options.reference is not None),
        requests=requests,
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


def _host(model: Model | RemoteModel) -> Host:
    if isinstance(model, RemoteModel):
        return Host(
            provider=model.protocol.name, precision="unknown", cpu="", runtime_version=model.client.software
        )
    # The same int8 file can answer differently on another processor.
    version = onnxruntime.__version__
    return Host(provider=model.provider, precision=model.precision, cpu=cpu_name(), runtime_version=version)


def _run(form: Form, audit: Audit) -> list[Finding]:
    stopped = Check(name=form.name, component=form.component, status="fail", detail="")
    try:
        found = form.run(audit, audit.rng(f"{form.name} {form.component}"))
        findings = [found] if isinstance(found, Check) else list(found)
    except ModelError as error:
        advice = "Export the model again with dynamic batch and sequence axes, in a precision that holds it."
        if isinstance(audit.model, RemoteModel):
            advice = "Serve the model in a precision that holds it."
        findings = [
            stopped.failing(f"the {form.name} check could not run the {form.component}: {error}", advice)
        ]
    except RequestLimitError as error:
        findings = [stopped.warning(f"could not decide: {error}", "Lower --max-length, or use fewer probes.")]
    return [f.model_copy(update={"seed": audit.seed}) if isinstance(f, Check) else f for f in findings]
