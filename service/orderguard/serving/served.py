"""A model's life in the server: load, audit, admit, then audit again on a timer."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime

from orderguard.audit.report import Report, Trigger
from orderguard.errors import ModelError, OrderguardError, UnavailableError, first_line
from orderguard.runtime.model import Model
from orderguard.serving.guard import Guard
from orderguard.serving.metrics import Metrics
from orderguard.serving.pacing import Pacer, StoppedError
from orderguard.serving.scheduler import Scheduler
from orderguard.serving.sources import audit_options
from orderguard.serving.status import ModelStatus, State
from orderguard.settings import ModelSettings

log = logging.getLogger(__name__)

HISTORY = 48
OVERDUE_SECONDS = 900
"""An audit is stale this long after its next one was due."""


@dataclass(frozen=True)
class Loaded:
    model: Model
    scheduler: Scheduler
    guard: Guard


class ServedModel:
    """All of its loading and auditing happens on one thread of its own."""

    def __init__(
        self,
        name: str,
        settings: ModelSettings,
        *,
        load: Callable[[], tuple[Model, int]],
        metrics: Metrics,
        stopping: threading.Event,
        server_is_busy: Callable[[], bool],
    ) -> None:
        """`load` returns the model, and how many workers it should have."""
        self.name, self.settings = name, settings
        self.model: Model | None = None
        self.loaded: Loaded | None = None
        self.admitted = False
        self.started: Future[None] = Future()
        """Done after the start-up audit, whatever its verdict. Holds the error if loading failed."""
        self._load, self._metrics, self._stopping, self._server_is_busy = (
            load,
            metrics,
            stopping,
            server_is_busy,
        )
        self._meters = metrics.add_model(name)
        self._options = audit_options(settings)
        self._history: deque[Report] = deque(maxlen=HISTORY)
        self._unfinished = False
        self._asked = threading.Condition()
        self._manual: Future[Report] | None = None
        self._thread = threading.Thread(target=self._live, name=f"{name} audits", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def join(self) -> None:
        """Call once `stopping` is set."""
        with self._asked:
            self._asked.notify()
        self._thread.join(timeout=10)

    @property
    def state(self) -> State:
        if not self.loaded:
            return "auditing" if self.model else "loading"
        blocked = self.loaded.guard.report.verdict == "fail" and self.settings.on_fail == "block"
        return "blocked" if blocked else "ready"

    def status(self) -> ModelStatus:
        if not (loaded := self.loaded):
            return ModelStatus(
                name=self.name, state="auditing" if self.model else "loading", model=self.model
            )
        report, interval = loaded.guard.report, self.settings.audit_interval
        age = (datetime.now(UTC) - report.finished_at).total_seconds()
        return ModelStatus(
            name=self.name,
            state=self.state,
            model=loaded.model,
            report=report,
            history=tuple(self._history),
            stale=self._unfinished or 0 < interval < age - OVERDUE_SECONDS,
            queue_depth=loaded.scheduler.waiting,
        )

    def require_loaded(self) -> Loaded:
        if not self.loaded:
            raise UnavailableError(f"{self.name} is still {self.state}: retry shortly")
        return self.loaded

    def require_ready(self) -> Loaded:
        loaded = self.require_loaded()
        if self.state == "blocked":
            raise UnavailableError(f"{self.name} is blocked by its audit: {loaded.guard.report.diagnosis}")
        return loaded

    def request_audit(self) -> Future[Report]:
        """Callers who ask before the audit starts share it, so asking often costs no more."""
        self.require_loaded()
        with self._asked:
            if not self._manual:
                self._manual = Future()
                self._manual.set_running_or_notify_cancel()
            self._asked.notify()
            return self._manual

    def _live(self) -> None:
        try:
            self._start_up()
        except Exception as error:
            if not isinstance(error, OrderguardError | StoppedError):
                log.debug("%s could not start", self.name, exc_info=error)
            self.started.set_exception(ModelError(f"{self.name}: {first_line(error)}"))
            return
        self.started.set_result(None)
        while not self._stopping.is_set():
            with self._asked:
                self._asked.wait_for(self._is_wanted, self.settings.audit_interval or None)
                manual, self._manual = self._manual, None
            self._audit("manual" if manual else "periodic", manual or Future())

    def _is_wanted(self) -> bool:
        return bool(self._manual) or self._stopping.is_set()

    def _start_up(self) -> None:
        began = time.monotonic()
        self.model, workers = self._load()
        guard = Guard(self.model, self._options, "startup", self._pacer("startup"))
        scheduler = Scheduler(self.model, self._meters, workers=workers, max_queue=self.settings.max_queue)
        self.loaded = Loaded(self.model, scheduler, guard)
        self._record(guard.report)
        summary = f"{self.model.precision} on {self.model.provider}, after {time.monotonic() - began:.1f} s"
        log.info("%s is %s: %s", self.name, self.state, summary)

    def _audit(self, trigger: Trigger, outcome: Future[Report]) -> None:
        try:
            report = self.require_loaded().guard.audit(trigger, self._pacer(trigger))
        except Exception as error:
            self._unfinished = True
            if not isinstance(error, StoppedError):
                log.exception("%s: the %s audit could not finish", self.name, trigger)
            outcome.set_exception(UnavailableError(f"the audit could not finish: {first_line(error)}"))
        else:
            self._record(report)
            outcome.set_result(report)

    def _pacer(self, trigger: Trigger) -> Pacer:
        # A periodic audit hurries once someone is waiting for the one behind it.
        return Pacer(
            self._stopping, lambda: trigger == "periodic" and not self._manual and self._server_is_busy()
        )

    def _record(self, report: Report) -> None:
        self._unfinished = False
        self.admitted |= self.state == "ready"
        self._metrics.count_audit(report)
        checks = [check.model_copy(update={"curve": [], "inputs": []}) for check in report.checks]
        probes = report.probes and report.probes.model_copy(update={"failed": []})
        self._history.append(report.model_copy(update={"checks": checks, "probes": probes}))
        level = logging.INFO if report.verdict == "pass" else logging.WARNING
        diagnosis = f": {report.diagnosis}" if report.diagnosis else ""
        log.log(
            level,
            "%s: %s audit, seed %d: %s%s",
            self.name,
            report.trigger,
            report.seed,
            report.verdict,
            diagnosis,
        )
