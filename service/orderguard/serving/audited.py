"""A model that is audited at start-up, on a timer and on request, whether it runs here or elsewhere."""

import logging
import math
import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from concurrent.futures import Future
from datetime import UTC, datetime
from typing import Literal

from orderguard.audit.report import Report, Trigger
from orderguard.audit.runner import AuditOptions
from orderguard.errors import ModelError, StoppedError, SwapRefusedError, UnavailableError, first_line
from orderguard.runtime.model import Model
from orderguard.runtime.remote import RemoteModel
from orderguard.serving.metrics import Metrics
from orderguard.serving.status import ModelStatus, State
from orderguard.serving.swaps import SwapOptions
from orderguard.settings import ModelSettings

log = logging.getLogger(__name__)

HISTORY = 48
OVERDUE_SECONDS = 900
"""How long after the next audit was due the last one becomes stale."""
LIMITS = {
    *("beam_size", "on_fail", "audit_interval"),
    *("max_texts", "max_beam_size", "glossary", "max_queue", "max_wait", "timeout"),
}
"""The settings that a loaded model takes at once. Any other needs a swap."""
PLAIN_SWAP = SwapOptions()


class AuditedModel(ABC):
    """A model under its name. All of its loading and auditing happens on one thread of its own."""

    model: Model | RemoteModel | None

    def __init__(self, name: str, settings: ModelSettings, metrics: Metrics) -> None:
        self.name, self.settings, self._metrics = name, settings, metrics
        self.started: Future[None] = Future()
        """Done after the start-up audit, whatever its verdict. Holds the error if loading failed."""
        self._options = AuditOptions.from_settings(settings)
        self._history: deque[Report] = deque(maxlen=HISTORY)
        self._unfinished: str | None = None
        self._due = math.inf
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._asked: dict[tuple[Trigger, SwapOptions], Future[Report]] = {}
        self._thread = threading.Thread(target=self._run, name=f"{name} audits", daemon=True)
        metrics.add_audits(name)

    @property
    @abstractmethod
    def report(self) -> Report | None:
        """The latest audit's."""

    @abstractmethod
    def try_out(self, settings: ModelSettings) -> None:
        """Raises if the model could not take these settings."""

    @abstractmethod
    def _start_up(self) -> None:
        """Opens the model, and runs its first audit."""

    @abstractmethod
    def _audit(self, trigger: Trigger) -> Report: ...

    @abstractmethod
    def _swap(self, options: SwapOptions) -> Report: ...

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        """Ends its loading and audits. Requests that have begun still finish."""
        with self._changed:
            self._stopping.set()
            self._changed.notify()

    def join(self) -> None:
        if self._thread.is_alive():  # New settings may have made it and not yet started it.
            self._thread.join(timeout=10)

    def needs_swap_for(self, settings: ModelSettings) -> bool:
        return self.settings.model_dump(exclude=LIMITS) != settings.model_dump(exclude=LIMITS)

    def set_limits(self, settings: ModelSettings) -> None:
        with self._changed:
            self.settings = self.settings.model_copy(
                update={name: getattr(settings, name) for name in LIMITS}
            )
            self._schedule()
            self._changed.notify()

    @property
    def state(self) -> State:
        if not (report := self.report):
            return "auditing" if self.model else "loading"
        return "blocked" if report.verdict == "fail" and self.settings.on_fail == "block" else "ready"

    def status(self) -> ModelStatus:
        report, interval = self.report, self.settings.audit_interval
        age = (datetime.now(UTC) - report.finished_at).total_seconds() if report else 0
        return ModelStatus(
            name=self.name,
            state=self.state,
            model=self.model,
            report=report,
            history=tuple(self._history),
            stale=bool(self._unfinished) or 0 < interval < age - OVERDUE_SECONDS,
            unfinished=self._unfinished,
        )

    def require_report(self) -> Report:
        if not (report := self.report):
            why = self._unfinished or "retry shortly"
            raise UnavailableError(f"{self.name} is still {self.state}: {why}")
        return report

    def request(
        self, trigger: Literal["manual", "reload"], options: SwapOptions = PLAIN_SWAP
    ) -> Future[Report]:
        """Asks for an audit or a swap. Callers who ask for the same before it starts share it."""
        with self._changed:
            if self._stopping.is_set():
                raise UnavailableError(f"{self.name} is no longer served")
            if (trigger, options) not in self._asked:
                self._asked[trigger, options] = Future()
                self._asked[trigger, options].set_running_or_notify_cancel()
            self._changed.notify()
            return self._asked[trigger, options]

    def _run(self) -> None:
        try:
            self._start_up()
        except Exception as error:
            self.started.set_exception(ModelError(f"{self.name}: {first_line(error)}"))
            return
        self.started.set_result(None)
        while turn := self._next_turn():
            self._take_turn(*turn)
        for outcome in self._asked.values():
            outcome.set_exception(UnavailableError(f"{self.name} is no longer served"))

    def _take_turn(self, trigger: Trigger, options: SwapOptions, outcome: Future[Report]) -> None:
        try:
            outcome.set_result(self._swap(options) if trigger == "reload" else self._audit(trigger))
        except SwapRefusedError as error:
            # A fresh error, because this one's traceback holds on to a whole model.
            outcome.set_exception(SwapRefusedError(str(error)))
        except Exception as error:
            self._record_unfinished(trigger, error)
            outcome.set_exception(UnavailableError(f"the audit could not finish: {first_line(error)}"))

    def _next_turn(self) -> tuple[Trigger, SwapOptions, Future[Report]] | None:
        """Waits for an audit or a swap."""
        with self._changed:
            while (left := self._idle_seconds()) > 0:
                self._changed.wait(left)
            if self._stopping.is_set():
                return None
            if not self._asked:
                return "periodic", PLAIN_SWAP, Future()
            asked = next(iter(self._asked))
            return *asked, self._asked.pop(asked)

    def _idle_seconds(self) -> float:
        is_needed = self._asked or self._stopping.is_set()
        return 0 if is_needed else min(self._due - time.monotonic(), threading.TIMEOUT_MAX)

    def _schedule(self) -> None:
        self._due = time.monotonic() + (self.settings.audit_interval or math.inf)

    def _record(self, report: Report) -> None:
        self._unfinished = None
        self._schedule()
        self._metrics.count_audit(report)
        checks = [check.model_copy(update={"curve": [], "inputs": []}) for check in report.checks]
        probes = report.probes and report.probes.model_copy(update={"failed": []})
        self._history.append(report.model_copy(update={"checks": checks, "probes": probes}))
        outcome = f"{report.verdict}: {report.diagnosis}" if report.diagnosis else report.verdict
        level = logging.INFO if report.verdict == "pass" else logging.WARNING
        log.log(level, "%s: %s audit, seed %d: %s", self.name, report.trigger, report.seed, outcome)

    def _record_unfinished(self, trigger: Trigger, error: Exception) -> None:
        is_news, self._unfinished = self._unfinished != first_line(error), first_line(error)
        self._schedule()
        if is_news and not isinstance(error, StoppedError):
            message = f"{self.name}: the {trigger} audit could not finish: {self._unfinished}"
            log.error("%s", message, exc_info=None if isinstance(error, UnavailableError) else error)
