"""One loaded model's audits, and what they mean for it.

A start-up failure counts at once. A later one counts only when it repeats, with its seed and with a
fresh one. Only that check passing on those same seeds lifts it.
"""

import logging
from collections import deque
from collections.abc import Collection
from dataclasses import replace

from orderguard.audit.report import CheckName, Report, Trigger
from orderguard.audit.runner import CHECKS, SLOW_CHECKS, AuditOptions, fresh_seed, merge, run_audit
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel
from orderguard.serving.throttling import Throttle

log = logging.getLogger(__name__)

TURN_SECONDS = 2.0
"""The computing time after which a periodic audit starts no further slow check."""


def _failed(report: Report) -> set[CheckName]:
    return {check.name for check in report.checks if check.status == "fail"}


class Auditor:
    def __init__(
        self, model: Model | RemoteModel, options: AuditOptions, trigger: Trigger, throttle: Throttle
    ) -> None:
        """Runs the first, full audit."""
        self.model, self._options = model, options
        self._turns = deque(SLOW_CHECKS)
        self.report = self._run(throttle, trigger, fresh_seed(), CHECKS)
        self._confirmed = {name: [self.report.seed] for name in _failed(self.report)}
        self._options = replace(options, baseline=self.report, require_baseline=False)

    def audit(self, trigger: Trigger, throttle: Throttle) -> Report:
        """Audits again, and confirms or lifts failures. If this raises, the last report stays."""
        seed = fresh_seed()
        # Another server's checks share their requests, so all at once costs it less than turns.
        in_turns = trigger == "periodic" and isinstance(self.model, Model)
        report = self._turn(throttle, seed) if in_turns else self._run(throttle, trigger, seed, CHECKS)
        confirmed: dict[CheckName, list[int]] = {}
        for name, seeds in self._confirmed.items():
            repeats = [self._run(throttle, trigger, old_seed, [name]) for old_seed in seeds]
            if still_failing := next(filter(_failed, repeats), None):
                report, confirmed[name] = _amend(report, still_failing), seeds
            elif name not in _failed(report):  # It may not have had its turn in this audit.
                report = _amend(report, repeats[-1])
        for name in _failed(report) - confirmed.keys():
            seeds = [seed, fresh_seed()]
            if all(_failed(self._run(throttle, trigger, again, [name])) for again in seeds):
                confirmed[name] = seeds
            else:
                report = _amend(report, _unconfirmed(report, name))
        self.report, self._confirmed = merge(self.report, report), confirmed
        return self.report

    def _turn(self, throttle: Throttle, seed: int) -> Report:
        report = self._run(throttle, "periodic", seed, set(CHECKS) - set(SLOW_CHECKS))
        for _ in SLOW_CHECKS:
            self._turns.rotate(-1)
            latest = self._run(throttle, "periodic", seed, [self._turns[-1]])
            report = _amend(report, latest).model_copy(update={"finished_at": latest.finished_at})
            if throttle.worked_seconds > TURN_SECONDS:
                break
        return report

    def _run(self, throttle: Throttle, trigger: Trigger, seed: int, checks: Collection[CheckName]) -> Report:
        report = run_audit(throttle.wrap(self.model), self._options, seed=seed, trigger=trigger, only=checks)
        if report.verdict == "fail":
            log.error("%s failed an audit: %s", report.model, report.model_dump_json())
        return report


def _amend(report: Report, part: Report) -> Report:
    """The report with `part`'s checks in place of its own."""
    seconds = report.duration_seconds + part.duration_seconds
    requests = report.requests and report.requests + (part.requests or 0)
    kept = {"seed": report.seed, "duration_seconds": seconds, "requests": requests}
    return merge(report, part).model_copy(update=kept)


def _unconfirmed(report: Report, name: CheckName) -> Report:
    checks = [
        check.warning(f"failed, but not on every repeat: {check.detail}") if check.status == "fail" else check
        for check in report.checks
        if check.name == name
    ]
    return report.model_copy(update={"checks": checks, "duration_seconds": 0, "requests": 0})
