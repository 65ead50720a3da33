"""A model's life in the server: load, audit, admit, audit again on a timer, swap."""

import gc
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path

from orderguard.audit.report import Report, Trigger
from orderguard.audit.runner import AuditOptions
from orderguard.errors import InvalidInputError, SwapRefusedError, UnavailableError
from orderguard.inference.loading import load_model
from orderguard.runtime import device_health
from orderguard.runtime.devices import Device, release_free_memory
from orderguard.runtime.model import Model
from orderguard.runtime.remote import is_url
from orderguard.runtime.sources import Source
from orderguard.serving.audited import AuditedModel
from orderguard.serving.auditor import Auditor
from orderguard.serving.metrics import Metrics
from orderguard.serving.pool import Pool
from orderguard.serving.recent import RecentInputs, ReloadReport
from orderguard.serving.results import ModelCache, ResultCache
from orderguard.serving.scheduler import Scheduler
from orderguard.serving.status import ModelStatus
from orderguard.serving.swaps import FailedCandidateError, Swap, SwapOptions
from orderguard.serving.throttling import Throttle
from orderguard.serving.traffic import TrafficSample
from orderguard.settings import ModelSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What the models of one server share."""

    device: Device
    pool: Pool
    results: ResultCache
    cache_dir: Path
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
    recent: RecentInputs
    cache: ModelCache


class ServedModel(AuditedModel):
    """A model that this process runs."""

    model: Model | None = None

    def __init__(self, name: str, settings: ModelSettings, resources: Resources, metrics: Metrics) -> None:
        _check_local(name, settings)
        super().__init__(name, settings, metrics)
        self._resources, self._source = resources, Source(settings.source)
        self.loaded: Loaded | None = None
        self._meters = metrics.add_model(name)
        self._admitting_reports: dict[str, Report] = {}
        self._was_ready = False
        self._refusal: str | None = None

    @property
    def report(self) -> Report | None:
        return self.loaded.auditor.report if self.loaded else None

    @property
    def admitted(self) -> bool:
        return self._was_ready or self.state == "ready"

    def try_out(self, settings: ModelSettings) -> None:
        _check_local(self.name, settings)
        if self.needs_swap_for(settings):
            self.request("reload", SwapOptions(dry_run=True, settings=settings)).result()

    def set_limits(self, settings: ModelSettings) -> None:
        with self._changed:
            super().set_limits(settings)
            self.require_loaded().scheduler.set_limits(self.settings)

    def status(self) -> ModelStatus:
        if not (loaded := self.loaded):
            return super().status()
        return replace(
            super().status(),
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

    def _start_up(self) -> None:
        self.model = self._load(self.settings, self._source)
        self._admit(self.model, Auditor(self.model, self._options, "startup", self._throttle("startup")))

    def _run(self) -> None:
        super()._run()
        # A thread that is still leaving would keep the weights through the collection that follows a stop.
        if self.loaded:
            self.loaded.scheduler.retire(1)

    def _take_turn(self, trigger: Trigger, options: SwapOptions, outcome: Future[Report]) -> None:
        before, self._was_ready = self.require_loaded(), self.admitted
        super()._take_turn(trigger, options, outcome)
        if self.loaded is not before:
            before.scheduler.retire(self.settings.timeout)
        del before
        # An abandoned request leaves a reference cycle, which can hold a whole replaced model.
        gc.collect()
        release_free_memory()

    def _next_turn(self) -> tuple[Trigger, SwapOptions, Future[Report]] | None:
        """Samples of the traffic fill the time until it is due, within the same budget."""
        traffic = self.require_loaded().traffic
        while self._idle_until_due(traffic):
            traffic.measure(self._throttle("periodic"))
        return super()._next_turn()

    def _idle_until_due(self, traffic: TrafficSample) -> bool:
        """Returns early, with True, if samples are waiting."""
        with self._changed:
            while (left := self._idle_seconds()) > 0:
                if traffic.waiting:
                    return True
                self._changed.wait(left)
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
        recent = RecentInputs(model, self.settings.traffic_sample)
        self.loaded = Loaded(model, scheduler, auditor, traffic, recent, cache)
        self.model = model
        release_free_memory()
        log.info(
            "%s is %s: %s on %s, %s", self.name, self.state, model.precision, model.provider, model.digest
        )

    def _audit(self, trigger: Trigger) -> Report:
        report = self.require_loaded().auditor.audit(trigger, self._throttle(trigger))
        if report.verdict == "fail":  # Nobody knows since when its answers have been wrong.
            self.require_loaded().cache.forget()
        self._record(report)
        return report

    def _swap(self, options: SwapOptions) -> Report:
        metrics, settings = self._metrics, options.settings or self.settings
        try:
            source = self._source if settings.source == self.settings.source else Source(settings.source)
            checks = AuditOptions.from_settings(settings) if self.needs_swap_for(settings) else self._options
            with self._resources.swapping:
                model = self._load(settings, source)
                auditor = self._swap_of_running(options).judge(model, checks)
                if options.dry_run:
                    return auditor.report if options.settings else self._with_traffic(model, auditor.report)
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

    def _with_traffic(self, candidate: Model, report: Report) -> ReloadReport:
        traffic = self.require_loaded().recent.try_on(self._throttle("reload").wrap(candidate), self.settings)
        return ReloadReport(**dict(report), traffic=traffic)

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


def _check_local(name: str, settings: ModelSettings) -> None:
    if is_url(settings.source):
        raise InvalidInputError(f"{name} is a URL, which only `audit`, `evaluate` and `watch` take")
