"""What a candidate must show before it replaces a running model."""

from dataclasses import dataclass, replace

from orderguard.audit.report import Report
from orderguard.audit.runner import AuditOptions, fresh_seed, run_audit
from orderguard.errors import ModelError
from orderguard.runtime.model import Model
from orderguard.serving.auditor import Auditor
from orderguard.serving.changes import breaking_changes, label_changes, lower_scores
from orderguard.serving.throttling import Throttle
from orderguard.settings import ModelSettings


@dataclass(frozen=True, kw_only=True)
class SwapOptions:
    dry_run: bool = False
    """Whether only to judge the candidate."""
    accept_changes: bool = False
    """Whether to swap though it scores lower, or breaks what callers rely on."""
    settings: ModelSettings | None = None
    """The candidate's, if they are not those of the running model."""


class FailedCandidateError(ModelError):
    """The candidate failed its audit."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message)
        self.report = report


@dataclass(frozen=True, kw_only=True)
class Swap:
    """The running model, and all that it holds a candidate to."""

    running: Model
    report: Report
    checks: AuditOptions
    has_answered: bool
    """False for a model that has been blocked from the start, on which no caller relies."""
    earlier_reports: dict[str, Report]
    """The report that admitted each version which this server has served, by digest."""
    options: SwapOptions
    throttle: Throttle

    def judge(self, candidate: Model, checks: AuditOptions) -> Auditor:
        """Audits the candidate, and names its changes in the report. Raises ModelError to refuse it."""
        if candidate.profile.task != self.running.profile.task:
            raise ModelError(f"the new one is for {candidate.profile.task}")
        # Otherwise a release that scores better could never be undone.
        earlier, accepted = self.earlier_reports.get(candidate.digest), self.options.accept_changes
        checks = replace(
            checks, baseline=None if accepted else earlier or self.report, require_baseline=False
        )
        auditor = Auditor(candidate, checks, "reload", self.throttle)
        report = auditor.report
        if report.verdict != "fail" and not earlier:
            report = self._on_running_probes(candidate, checks) or report
        changes = label_changes(self.running.profile.labels, candidate.profile.labels)
        lower = list(lower_scores(self.report, report))
        failed = {check.name for check in report.checks if check.status == "fail"}
        fault = f"the new one failed its audit: {report.diagnosis}"
        if failed - {"paired_order"} or (failed and (accepted or not lower)):
            raise FailedCandidateError("; ".join([*changes, fault]), report)
        # A refusal names all that `accept_changes` would accept.
        breaking = list(breaking_changes(self.running, candidate)) if self.has_answered else []
        if self.report.probes and not self.report.probes.is_comparable(report.probes):
            # Whoever names other probes in the settings means that change.
            is_meant = earlier or checks.probes != self.checks.probes
            (changes if is_meant else breaking).append(
                "the running model's probes no longer fit, so the two were not compared"
            )
        if failed:
            raise FailedCandidateError(f"{'; '.join([*changes, *breaking, fault])}. {self._advice}", report)
        if breaking and not accepted:
            raise ModelError(f"{'; '.join([*changes, *breaking])}. {self._advice}")
        auditor.report.changes = [*changes, *breaking, *lower]
        return auditor

    @property
    def _advice(self) -> str:
        if self.options.settings and self.options.dry_run:  # A reload request reads no settings.
            return "If that is meant, restart the server, or serve it under a new name."
        return 'If that is meant, reload it with {"accept_changes": true}.'

    def _on_running_probes(self, candidate: Model, checks: AuditOptions) -> Report | None:
        """Scores a candidate on the running model's probes, so that bringing others avoids no comparison."""
        if (checks.probes or candidate.probes) == (self.checks.probes or self.running.probes):
            return None
        checks = replace(checks, probes=self.checks.probes, min_pair_accuracy=None, require_probes=False)
        candidate = self.throttle.wrap(replace(candidate, probes=self.running.probes))
        return run_audit(candidate, checks, seed=fresh_seed(), trigger="reload", only=["paired_order"])
