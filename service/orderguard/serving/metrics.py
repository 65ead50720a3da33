"""Prometheus metrics. No label ever holds text that a caller chose."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from orderguard.audit.report import Report, Status, Trigger, Verdict
from orderguard.serving.status import ModelStatus

SECONDS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
GAUGES = {
    "audit_passed": ("0 when the check failed, else 1. Absent when it was skipped.", "check"),
    "audit_status": ("1 for the check's current status.", "check", "status"),
    "audit_permutation_gap": ("How far shuffled input moves the model.", "component"),
    "probe_pair_accuracy": ("Share of probe pairs with both sides right.", "slice"),
    "traffic_order_sensitivity": ("Share of sampled inputs whose answer changes when they are shuffled.",),
    "traffic_order_samples": ("How many inputs that share is taken over.",),
    "audit_last_run_timestamp_seconds": ("When an audit last finished.",),
    "audit_stale": ("1 when the last audit could not finish, or is overdue.",),
    "model_ready": ("1 when the model answers requests.",),
    "model_info": ("What is being served.", "digest", "provider", "precision"),
    "queue_depth": ("Texts waiting for a batch.",),
}


@dataclass(frozen=True)
class ModelMeters:
    """One model's series, looked up once."""

    batch_size: Histogram
    queue_wait: Histogram
    hits: Counter
    misses: Counter


class Metrics:
    def __init__(self, statuses: Callable[[], Iterable[ModelStatus]]) -> None:
        self.registry = CollectorRegistry()
        self.registry.register(StatusCollector(statuses))
        self._series = ServedCollector(statuses)
        self.registry.register(self._series)
        ProcessCollector(registry=self.registry)
        self._requests = self._counter("requests", "Requests answered.", "route", "code")
        self._request_duration = self._histogram(
            "request_duration_seconds", "Time to answer.", SECONDS, "route"
        )
        self.tokens = self._counter("tokens", "Tokens read and written for callers.", "direction")
        self.truncated = self._counter("truncated_texts", "Texts that were cut to the model's limit.")
        self.predictions = self._counter("predicted_labels", "Labels given to texts or entities.", "label")
        self.reloads = self._counter("reloads", "Swaps, and changes of a watched model.", "result")
        self.settings_reloads = Counter(
            "orderguard_settings_reloads",
            "Times that SIGHUP read the settings.",
            ["result"],
            registry=self.registry,
        )
        for result in ("applied", "partial", "refused"):
            self.settings_reloads.labels(result)
        self._batch_size = self._histogram(
            "batch_size", "Texts in one step.", (1, 2, 4, 8, 16, 32, 64, 128, 256)
        )
        self._queue_wait = self._histogram("queue_wait_seconds", "Time from the queue to a batch.", SECONDS)
        self._hits = self._counter("result_cache_hits", "Inputs answered from the result cache.")
        self._misses = self._counter("result_cache_misses", "Inputs that the result cache did not have.")
        self.cached_bytes = Gauge(
            "orderguard_result_cache_bytes", "Memory that the result cache takes.", registry=self.registry
        )
        self._audit_runs = self._counter("audit_runs", "Audits that finished.", "trigger", "verdict")
        self._audit_duration = self._histogram("audit_duration_seconds", "Time to audit.", SECONDS, "trigger")

    def add_audits(self, model: str) -> None:
        for trigger in get_args(Trigger):
            for verdict in get_args(Verdict):
                self._audit_runs.labels(model, trigger, verdict)

    def add_model(self, model: str) -> ModelMeters:
        for result in ("swapped", "refused"):
            self.reloads.labels(model, result)
        self.truncated.labels(model)
        families: list[Any] = [self._batch_size, self._queue_wait, self._hits, self._misses]
        return ModelMeters(*(each.labels(model) for each in families))

    def request_meters(self, route: str, model: str, code: int) -> tuple[Counter, Histogram]:
        return self._requests.labels(model, route, code), self._request_duration.labels(model, route)

    def count_audit(self, report: Report) -> None:
        self._audit_runs.labels(report.model, report.trigger, report.verdict).inc()
        self._audit_duration.labels(report.model, report.trigger).observe(report.duration_seconds)

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"orderguard_{name}", meaning, ["model", *labels], registry=self._series.all)

    def _histogram(self, name: str, meaning: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
        return Histogram(
            f"orderguard_{name}", meaning, ["model", *labels], registry=self._series.all, buckets=buckets
        )


class ServedCollector(Collector):
    """The counters and histograms, without the series of models that were removed or never admitted."""

    def __init__(self, statuses: Callable[[], Iterable[ModelStatus]]) -> None:
        self._statuses = statuses
        self.all = CollectorRegistry()

    def collect(self) -> Iterable[Metric]:
        shown = {"", *(status.name for status in self._statuses())}
        for family in self.all.collect():
            family.samples = [sample for sample in family.samples if sample.labels["model"] in shown]
            yield family


class PublicMetrics(Collector):
    """The metrics without the names of slices and labels, which are words from the user's own files."""

    def __init__(self, registry: CollectorRegistry) -> None:
        self._registry = registry

    def collect(self) -> Iterable[Metric]:
        for family in self._registry.collect():
            family.samples = [
                each
                for each in family.samples
                if each.labels.get("slice", "all") == "all" and "label" not in each.labels
            ]
            yield family


class StatusCollector(Collector):
    """The gauges. They are read at each scrape, so none outlives what it describes."""

    def __init__(self, statuses: Callable[[], Iterable[ModelStatus]]) -> None:
        self._statuses = statuses

    def collect(self) -> Iterable[GaugeMetricFamily]:
        families = {
            name: GaugeMetricFamily(f"orderguard_{name}", meaning, labels=["model", *labels])
            for name, (meaning, *labels) in GAUGES.items()
        }
        for status in self._statuses():
            for name, labels, value in _samples(status):
                families[name].add_metric([status.name, *labels], value)
        return families.values()


def _samples(status: ModelStatus) -> Iterator[tuple[str, list[str], float]]:
    yield "model_ready", [], status.ready
    yield "audit_stale", [], status.stale
    yield "queue_depth", [], status.queue_depth
    if changed := status.traffic_changed:
        yield "traffic_order_sensitivity", [], sum(changed) / len(changed)
        yield "traffic_order_samples", [], len(changed)
    if model := status.model:
        yield "model_info", [model.digest, model.provider, model.precision], 1
    if status.report:
        yield "audit_last_run_timestamp_seconds", [], status.report.finished_at.timestamp()
    for check, current in status.checks.items():
        if current != "skipped":
            yield "audit_passed", [check], current != "fail"
        yield from (("audit_status", [check, option], option == current) for option in get_args(Status))
    yield from (("audit_permutation_gap", [part], gap) for part, gap in status.permutation_gaps.items())
    yield from (("probe_pair_accuracy", [name], share) for name, share in status.pair_accuracies.items())
