"""A model's life in the server: load, audit, admit, audit again on a timer, swap."""

import gc
import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from orderguard.audit.report import Report, Trigger
from orderguard.audit.runner import AuditOptions
from orderguard.errors import ModelError, StoppedError, SwapRefusedError, UnavailableError, first_line
from orderguard.inference.loading import load_model
from orderguard.runtime import device_health
from orderguard.runtime.devices import Device, release_free_memory
from orderguard.runtime.model import Model
from orderguard.runtime.sources import Source
from orderguard.serving.auditor import Auditor
from orderguard.serving.metrics import Metrics
from orderguard.serving.pool import Pool
from orderguard.serving.results import ModelCache, ResultCache
from orderguard.serving.scheduler import Scheduler
from orderguard.serving.status import ModelStatus, State
from orderguard.serving.swaps import FailedCandidateError, Swap, SwapOptions
from orderguard.serving.throttling import Throttle
from orderguard.serving.traffic import TrafficSample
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


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What the models of one server share."""

    device: Device
    pool: Pool
    results: ResultCache
    cache_dir: Path
    metrics: Metrics
    is_busy: Callable[[], bool]
    swapping: threading.Lock = field(default_factory=threading.Lock)
    """Lets one swap run at a time, since each holds two copies of a model in memory."""


@dataclass(frozen=True)
class Loaded:
    """One version of a model. A request keeps the one that it began with, so a swap interrupts nothing."""

    model: Model
    scheduler: Scheduler
    auditor: Auditor
    traffic: TrafficSample
    cache: ModelCache


PLAIN_SWAP = SwapOptions()


class ServedModel:
    """A model under its served name. All of its loading and auditing happens on one thread of its own."""

    def __init__(self, name: str, settings: ModelSettings, resources: Resources) -> None:
        self.name, self.settings, self._resources = name, settings, resources
        self._source = Source(settings.source)
        self.model: Model | None = None
        self.loaded: Loaded | None = None
        self.started: Future[None] = Future()
        """Done after the start-up audit, whatever its verdict. Holds the error if loading failed."""
        self._meters = resources.metrics.add_model(name)
        self._options = AuditOptions.from_settings(settings)
        self._history: deque[Report] = deque(maxlen=HISTORY)
        self._admitting_reports: dict[str, Report] = {}
        self._was_ready = self._unfinished = False
        self._refusal: str | None = None
        self._due = math.inf
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._asked: dict[tuple[Trigger, SwapOptions], Future[Report]] = {}
        self._thread = threading.Thread(target=self._run, name=f"{name} audits", daemon=True)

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
            self.require_loaded().scheduler.set_limits(self.settings)
            self._schedule()
            self._changed.notify()

    @property
    def state(self) -> State:
        if not self.loaded:
            return "auditing" if self.model else "loading"
        blocked = self.loaded.auditor.report.verdict == "fail" and self.settings.on_fail == "block"
        return "blocked" if blocked else "ready"

    @property
    def admitted(self) -> bool:
        return self._was_ready or self.state == "ready"

    def status(self) -> ModelStatus:
        if not (loaded := self.loaded):
            return ModelStatus(name=self.name, state=self.state, model=self.model)
        report, interval = loaded.auditor.report, self.settings.audit_interval
        age = (datetime.now(UTC) - report.finished_at).total_seconds()
        return ModelStatus(
            name=self.name,
            state=self.state,
            model=loaded.model,
            report=report,
            history=tuple(self._history),
            stale=self._unfinished or 0 < interval < age - OVERDUE_SECONDS,
            queue_depth=loaded.scheduler.waiting,
            refusal=self._refusal,
            traffic_changed=loaded.traffic.changed,
        )

    def require_loaded(self) -> Loaded:
        if not self.loaded:
            raise UnavailableError(f"{self.name} is still {self.state}: retry shortly")
        return self.loaded

    def require_ready(self) -> Loaded:
        loaded = self.require_loaded()
        device_health.refuse_if_lost(loaded.model.provider)  # The cache may hold its wrong answers.
        if self.state == "blocked":
            raise UnavailableError(f"{self.name} is blocked by its audit: {loaded.auditor.report.diagnosis}")
        return loaded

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
            self.model = self._load(self.settings, self._source)
            self._admit(self.model, Auditor(self.model, self._options, "startup", self._throttle("startup")))
        except Exception as error:
            self.started.set_exception(ModelError(f"{self.name}: {first_line(error)}"))
            return
        self.started.set_result(None)
        while turn := self._next_turn():
            self._take_turn(*turn)
            # An abandoned request leaves a reference cycle, which can hold a whole replaced model.
            gc.collect()
            release_free_memory()
        for outcome in self._asked.values():
            outcome.set_exception(UnavailableError(f"{self.name} is no longer served"))
        # A thread that is still leaving would keep the weights through the collection that follows a stop.
        self.require_loaded().scheduler.retire(1)

    def _take_turn(self, trigger: Trigger, options: SwapOptions, outcome: Future[Report]) -> None:
        before, self._was_ready = self.require_loaded(), self.admitted
        try:
            outcome.set_result(self._swap(options) if trigger == "reload" else self._audit(trigger))
        except (SwapRefusedError, UnavailableError) as error:
            # A fresh error, because this one's traceback holds on to a whole model.
            outcome.set_exception(type(error)(str(error)))
        if self.loaded is not before:
            before.scheduler.retire(self.settings.timeout)

    def _next_turn(self) -> tuple[Trigger, SwapOptions, Future[Report]] | None:
        """Waits for an audit or a swap. Samples of the traffic fill the time, within the same budget."""
        traffic = self.require_loaded().traffic
        while self._idle_until_due(traffic):
            traffic.measure(self._throttle("periodic"))
        with self._changed:
            if self._stopping.is_set():
                return None
            if not self._asked:
                return "periodic", PLAIN_SWAP, Future()
            asked = next(iter(self._asked))
            return *asked, self._asked.pop(asked)

    def _idle_until_due(self, traffic: TrafficSample) -> bool:
        """Returns early, with True, if samples are waiting."""
        with self._changed:
            while not (self._asked or self._stopping.is_set()) and (left := self._due - time.monotonic()) > 0:
                if traffic.waiting:
                    return True
                self._changed.wait(min(left, threading.TIMEOUT_MAX))
        return False

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify()

    def _load(self, settings: ModelSettings, source: Source) -> Model:
        shared = self._resources
        return load_model(self.name, source, settings, shared.device, shared.cache_dir, self._stopping.is_set)

    def _admit(self, model: Model, auditor: Auditor) -> None:
        self._record(auditor.report)
        if auditor.report.verdict != "fail":
            self._admitting_reports[model.digest] = auditor.report
        traffic = TrafficSample(model, self.settings.traffic_sample, self._wake)
        scheduler = Scheduler(model, self._meters, self.settings, self._resources.pool)
        cache = ModelCache(self._resources.results, model.digest, self._meters)
        self.loaded = Loaded(model, scheduler, auditor, traffic, cache)
        self.model = model
        release_free_memory()
        log.info(
            "%s is %s: %s on %s, %s", self.name, self.state, model.precision, model.provider, model.digest
        )

    def _audit(self, trigger: Trigger) -> Report:
        try:
            report = self.require_loaded().auditor.audit(trigger, self._throttle(trigger))
        except Exception as error:
            self._unfinished = True
            self._schedule()
            if not isinstance(error, StoppedError):
                log.exception("%s: the %s audit could not finish", self.name, trigger)
            raise UnavailableError(f"the audit could not finish: {first_line(error)}") from error
        if report.verdict == "fail":  # Nobody knows since when its answers have been wrong.
            self.require_loaded().cache.forget()
        self._record(report)
        return report

    def _swap(self, options: SwapOptions) -> Report:
        metrics, settings = self._resources.metrics, options.settings or self.settings
        try:
            source = self._source if settings.source == self.settings.source else Source(settings.source)
            checks = AuditOptions.from_settings(settings) if self.needs_swap_for(settings) else self._options
            with self._resources.swapping:
                model = self._load(settings, source)
                auditor = self._swap_of_running(options).judge(model, checks)
                if options.dry_run:
                    return auditor.report
                self.settings, self._source, self._options = options.settings or self.settings, source, checks
                self._admit(model, auditor)
        except Exception as error:
            if options.dry_run:
                raise SwapRefusedError(f"{self.name} would not be swapped: {error}") from error
            if isinstance(error, FailedCandidateError):
                metrics.count_audit(error.report)
            metrics.reloads.labels(self.name, "refused").inc()
            self._refusal = str(error)
            message = f"{self.name} was not swapped, and the running model stays: {error}"
            log.error("%s", message)
            raise SwapRefusedError(message) from error
        metrics.reloads.labels(self.name, "swapped").inc()
        self._refusal = None
        for change in auditor.report.changes:
            log.warning("%s was swapped: %s", self.name, change)
        return self.require_loaded().auditor.report

    def _swap_of_running(self, options: SwapOptions) -> Swap:
        running = self.require_loaded()
        return Swap(
            running=running.model,
            report=running.auditor.report,
            checks=self._options,
            has_answered=self.admitted,
            earlier_reports=self._admitting_reports,
            options=options,
            throttle=self._throttle("reload"),
        )

    def _throttle(self, trigger: Trigger) -> Throttle:
        def should_yield() -> bool:
            """Whether to pause for requests. A periodic audit hurries once someone waits behind it."""
            return trigger == "periodic" and not self._asked and self._resources.is_busy()

        return Throttle(self._stopping, should_yield)

    def _schedule(self) -> None:
        self._due = time.monotonic() + (self.settings.audit_interval or math.inf)

    def _record(self, report: Report) -> None:
        self._unfinished = False
        self._schedule()
        self._resources.metrics.count_audit(report)
        checks = [check.model_copy(update={"curve": [], "inputs": []}) for check in report.checks]
        probes = report.probes and report.probes.model_copy(update={"failed": []})
        self._history.append(report.model_copy(update={"checks": checks, "probes": probes}))
        outcome = f"{report.verdict}: {report.diagnosis}" if report.diagnosis else report.verdict
        level = logging.INFO if report.verdict == "pass" else logging.WARNING
        log.log(level, "%s: %s audit, seed %d: %s", self.name, report.trigger, report.seed, outcome)
