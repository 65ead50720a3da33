"""Audits the models of other servers on a timer, and notices when one is replaced."""

import logging
import time
from dataclasses import replace

from orderguard.audit.fingerprints import Fingerprint
from orderguard.audit.report import Report, Trigger
from orderguard.audit.runner import AuditOptions
from orderguard.errors import InvalidInputError
from orderguard.runtime.remote import RemoteModel, ServerError, is_url
from orderguard.runtime.remote.client import BusyError, Client
from orderguard.runtime.remote.protocols import find_protocol
from orderguard.serving.audited import AuditedModel
from orderguard.serving.auditor import Auditor
from orderguard.serving.changes import lower_scores
from orderguard.serving.metrics import Metrics
from orderguard.serving.monitor import Monitor
from orderguard.serving.status import ModelStatus
from orderguard.serving.swaps import SwapOptions
from orderguard.serving.throttling import Throttle
from orderguard.settings import ModelSettings, server_key

log = logging.getLogger(__name__)

RETRY_SECONDS = 15
"""How soon a server that does not answer its first request is asked again."""
LONGEST_REST = 24 * 3600
"""The most of a busy server's Retry-After that the timer honours."""


class WatchedModel(AuditedModel):
    """The model behind a URL. While its server is down, the last verdict stays and is stale."""

    model: RemoteModel | None = None

    def __init__(self, name: str, settings: ModelSettings, metrics: Metrics) -> None:
        _check_url(name, settings)
        super().__init__(name, settings, metrics)
        self._auditor: Auditor | None = None
        self._fingerprint: Fingerprint | None = None
        self._change: str | None = None
        self._is_down = False
        self._busy_until = 0.0
        metrics.reloads.labels(name, "changed")

    @property
    def report(self) -> Report | None:
        return auditor.report if (auditor := self._auditor) else None

    def status(self) -> ModelStatus:
        return replace(super().status(), change=self._change)

    def _start_up(self) -> None:
        try:
            self._audit("startup")
        except ServerError as error:
            self._record_unfinished("startup", error)

    def _audit(self, trigger: Trigger) -> Report:
        # Connecting anew reads a rotated key, and learns a new model's labels.
        self._is_down = True
        throttle = Throttle(self._stopping, lambda: False)
        model = throttle.wrap(RemoteModel.from_settings(self.settings, self.name))
        self._is_down = False
        fingerprint = Fingerprint.take(model)
        change = self._fingerprint and self._fingerprint.difference(fingerprint)
        if change:
            model.revision = fingerprint.digest
        elif self.model:
            model.revision = self.model.revision
        if self._auditor and not change:
            self._auditor.model = model
            self._auditor.audit(trigger, throttle)
        else:  # Another model owes nothing to this one's scores, or to its failures.
            auditor = Auditor(model, self._options, "reload" if change else "startup", throttle)
            if change:
                self._note_change(change, auditor.report)
            self._auditor, self._fingerprint = auditor, fingerprint
        self.model = model
        self._record(self._auditor.report)
        return self._auditor.report

    def _note_change(self, change: str, report: Report) -> None:
        report.changes = [change, *lower_scores(self.require_report(), report)]
        self._change = f"The model changed before {report.finished_at:%Y-%m-%d %H:%M:%S %Z}: {change}."
        self._metrics.reloads.labels(self.name, "changed").inc()
        log.warning("%s: the model behind its URL has changed: %s", self.name, "; ".join(report.changes))

    def _swap(self, options: SwapOptions) -> Report:
        """Takes new settings. What was learnt under the old ones no longer holds."""
        if options.settings and self.needs_swap_for(options.settings):
            self.settings, self._options = options.settings, AuditOptions.from_settings(options.settings)
            self.model = self._auditor = self._fingerprint = self._change = None
            self._busy_until = 0.0
        return self._audit("manual")

    def try_out(self, settings: ModelSettings) -> None:
        _check_url(self.name, settings)
        AuditOptions.from_settings(settings)

    def _record_unfinished(self, trigger: Trigger, error: Exception) -> None:
        if isinstance(error, BusyError):
            self._busy_until = time.monotonic() + min(error.seconds, LONGEST_REST)
        super()._record_unfinished(trigger, error)

    def _schedule(self) -> None:
        super()._schedule()
        if self._is_down:
            self._due = min(self._due, time.monotonic() + RETRY_SECONDS)
        self._due = max(self._due, self._busy_until)


def _check_url(name: str, settings: ModelSettings) -> None:
    if not is_url(settings.source):
        raise InvalidInputError(
            f"{name} is no URL: give a server's whole route, as {name}=http://localhost:8080/v1/embeddings"
        )
    find_protocol(Client(settings.source, server_key(settings.server_key_file)).path, settings.protocol)


class Watcher(Monitor[WatchedModel]):
    def _make(self, name: str, settings: ModelSettings) -> WatchedModel:
        return WatchedModel(name, settings, self.metrics)

    @property
    def ready(self) -> bool:
        """True once each server has been tried. The page and the metrics matter most when one is at fault."""
        models = self.models.values()
        is_blocked = self.settings.unready_on_block and any(each.state == "blocked" for each in models)
        return all(each.started.done() for each in models) and not (self.draining or is_blocked)
