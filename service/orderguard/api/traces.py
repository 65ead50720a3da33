"""OpenTelemetry traces. A span holds names and counts, and never a caller's text, URL or error message."""

import time
from collections.abc import Mapping
from urllib.parse import urlsplit

from orderguard.errors import InvalidInputError
from orderguard.serving.context import RequestContext

try:
    from opentelemetry import trace
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor
    from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
except ImportError as error:
    raise InvalidInputError("otlp_endpoint needs OpenTelemetry: install orderguard[otel]") from error

EXPORT_SECONDS = 5
"""The longest that a collector may take, which also bounds how long it can delay a shutdown."""


class Traces:
    def __init__(self, endpoint: str) -> None:
        """An endpoint with no path gets the usual one. The `OTEL_` variables add headers and sampling."""
        url = endpoint if urlsplit(endpoint).path.strip("/") else f"{endpoint.rstrip('/')}/v1/traces"
        resource = Resource.create({"service.name": "orderguard"}).merge(OTELResourceDetector().detect())
        self._provider = TracerProvider(resource=resource, shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(url, timeout=EXPORT_SECONDS)))
        self._tracer = self._provider.get_tracer("orderguard")

    def record(
        self, context: RequestContext, headers: Mapping[str, str], *, method: str, route: str, code: int
    ) -> None:
        """Queues the spans of a request that has just ended."""
        now, now_ns = time.monotonic(), time.time_ns()

        def nanoseconds(moment: float) -> int:
            return now_ns - round((now - moment) * 1e9)

        attributes: dict[str, str | int] = {
            "http.request.method": method,
            "http.route": route,
            "http.response.status_code": code,
            "orderguard.model": context.model,
            "orderguard.request_id": context.id,
        }
        caller = TraceContextTextMapPropagator().extract(headers)
        root = self._tracer.start_span(
            f"{method} {route}",
            caller,
            trace.SpanKind.SERVER,
            attributes,
            start_time=nanoseconds(context.began),
        )
        if code >= 500:
            root.set_status(trace.StatusCode.ERROR)
        within = trace.set_span_in_context(root)
        for name, start, end, counts in list(context.phases):
            counted = {f"orderguard.{what}": count for what, count in counts.items()}
            span = self._tracer.start_span(name, within, attributes=counted, start_time=nanoseconds(start))
            span.end(nanoseconds(min(end, now)))
        root.end(now_ns)

    def close(self) -> None:
        self._provider.shutdown()
