"""One loaded model's audits, and what they mean for it.

A start-up failure counts at once. A later one counts only when it repeats, with its seed and with a
fresh one. Only that check passing on those same seeds lifts it. Repeats count towards the
requests that one audit may send to another server, and a failure for which none are left stands.
"""

import logging
from collections import deque
from collections.abc import Collection
from dataclasses import replace

from orderguard.audit.report import CheckName, Report, Trigger
from orderguard.audit.runner import (
    CHECKS,
    SLOW_CHECKS,
    AuditOptions,
    fresh_seed,
    merge,
    request_limit,
    run_audit,
)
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
        with request_limit(self.model) as client:
            report, confirmed = self._audit(trigger, throttle)
            report.requests = client.requests if client else None
        self.report, self._confirmed = merge(self.report, report), confirmed
        return self.report

    def _audit(self, trigger: Trigger, throttle: Throttle) -> tuple[Report, dict[CheckName, list[int]]]:
        # Old failures come first, or a server's requests could always run out before one is lifted.
        repeats = {name: self._repeat(throttle, trigger, name) for name in self._confirmed}
        seed = fresh_seed()
        # Another server's checks share their requests, so all at once costs it less than turns.
        in_turns = trigger == "periodic" and isinstance(self.model, Model)
        report = self._turn(throttle, seed) if in_turns else self._run(throttle, trigger, seed, CHECKS)
        confirmed = {name: seeds for name, (_, seeds) in repeats.items() if seeds}
        for name, (repeat, seeds) in repeats.items():
            if seeds or name not in _failed(report):  # It may not have had its turn in this audit.
                report = _amend(report, repeat)
        for name in _failed(report) - confirmed.keys():
            seeds = [seed, fresh_seed()]
            runs = (self._run(throttle, trigger, again, [name]) for again in seeds)
            if all(_failed(run) or self._is_out_of_requests for run in runs):
                confirmed[name] = seeds
            else:
                report = _amend(report, _unconfirmed(report, name))
        return report, confirmed

    def _repeat(self, throttle: Throttle, trigger: Trigger, name: CheckName) -> tuple[Report, list[int]]:
        """Runs a failed check on its own seeds. Gives its result, and the seeds that have still to pass."""
        seeds = self._confirmed[name]
        for index, seed in enumerate(seeds):
            report = self._run(throttle, trigger, seed, [name])
            if self._is_out_of_requests:
                checks = [check for check in self.report.checks if check.name == name]
                report = report.model_copy(update={"checks": checks, "probes": self.report.probes})
            if _failed(report):
                return report, seeds[index:]
        return report, []

    @property
    def _is_out_of_requests(self) -> bool:
        return isinstance(self.model, RemoteModel) and self.model.client.is_at_limit

    def _turn(self, throttle: Throttle, seed: int) -> Report:
        report = self._run(throttle, "periodic", seed, set(CHECKS) - set(SLOW_CHECKS))
        for _ in SLOW_CHECKS:
            self._turns.rotate(-1)
            report = _amend(report, self._run(throttle, "periodic", seed, [self._turns[-1]]))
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
    finished_at = max(report.finished_at, part.finished_at)
    kept = {"seed": report.seed, "duration_seconds": seconds, "finished_at": finished_at}
    return merge(report, part).model_copy(update=kept)


def _unconfirmed(report: Report, name: CheckName) -> Report:
    checks = [
        check.warning(f"failed, but not on every repeat: {check.detail}") if check.status == "fail" else check
        for check in report.checks
        if check.name == name
    ]
    return report.model_copy(update={"checks": checks, "duration_seconds": 0})
