"""Metrics, and spans when the OTEL variables name a collector."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import product

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from agentfolder import __version__

DURATION_BUCKETS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300, 900)
COLLECTOR_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")


class Telemetry:
    """The server's Prometheus metrics and its OpenTelemetry tracer."""

    def __init__(self, tracer: trace.Tracer) -> None:
        self._tracer = tracer
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self.runs = self._counter("runs", "Runs that ended.", "state")
        self.run_seconds = self._histogram("run", "From a task's creation to its end.")
        self.model_calls = self._counter("model_calls", "Model calls.", "model", "result")
        self.model_seconds = self._histogram("model_call", "A model call, retries included.")
        self.tokens = self._counter("tokens", "Tokens that the model reported.", "model", "kind")
        self.tool_calls = self._counter("tool_calls", "Tool calls.", "tool", "result")
        self.tool_seconds = self._histogram("tool_call", "A tool call.")
        self.cost = self._counter("cost_dollars", "What model calls cost.", "model")
        self.failures = self._counter("run_failures", "Runs that failed.", "reason")
        self.refusals = self._counter("refused_messages", "Messages refused at a limit.", "cause")
        self.queued = self._gauge("runs_queued", "Runs that wait for a worker, on any replica.")
        self.approvals = self._gauge("approvals_waiting", "Calls that wait, on any replica.")
        self._active = self._gauge("runs_active", "Runs in work.")
        self.writes_refused = self._gauge(
            "database_refuses_writes", "1 while the database is full or read-only."
        )
        self.budget_used = self._gauge("budget_used", "Today's use, over all replicas.", "budget")
        self.budget_limit = self._gauge("budget_limit", "What a UTC day allows.", "budget")
        self.last_model_call = self._gauge(
            "model_last_call_timestamp_seconds",
            "When the provider last took a call, or refused the key, the account or the model.",
            "model",
            "result",
        )

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"agentfolder_{name}", text, labels, registry=self.registry)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"agentfolder_{name}_total", text, labels, registry=self.registry)

    def _histogram(self, name: str, text: str) -> Histogram:
        name = f"agentfolder_{name}_duration_seconds"
        return Histogram(name, text, buckets=DURATION_BUCKETS, registry=self.registry)

    @contextmanager
    def run(self, agent: str, run_id: str, context_id: str, traceparent: str) -> Iterator[None]:
        parent = TraceContextTextMapPropagator().extract({"traceparent": traceparent})
        with self._active.track_inprogress(), self.span("invoke_agent", agent, parent) as span:
            span.set_attributes({"a2a.task.id": run_id, "gen_ai.conversation.id": context_id})
            yield

    @contextmanager
    def span(
        self, operation: str, subject: str, parent: Context | None = None
    ) -> Iterator[trace.Span]:
        """Open a span. It holds names and numbers, never the text of a message or of an error."""
        with self._tracer.start_as_current_span(
            f"{operation} {subject}",
            parent,
            attributes={"gen_ai.operation.name": operation},
            record_exception=False,
            set_status_on_exception=False,
        ) as span:
            yield span


def start_at_zero(counter: Counter, *label_values: Iterable[str]) -> None:
    """Report 0 for each combination of values. `increase()` misses a series that starts at 1."""
    for values in product(*label_values):
        counter.labels(*values)


@contextmanager
def open_telemetry(agent: str, environment: Mapping[str, str]) -> Iterator[Telemetry]:
    wanted = any(environment.get(name, "").strip() for name in COLLECTOR_VARIABLES)
    if not wanted or environment.get("OTEL_TRACES_EXPORTER") == "none":
        yield Telemetry(trace.NoOpTracer())
        return

    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.resources import OTELResourceDetector, Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import BatchSpanProcessor

    resource = Resource.create({"service.name": agent}).merge(OTELResourceDetector().detect())
    provider = TracerProvider(resource=resource)
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    try:
        yield Telemetry(provider.get_tracer("agentfolder", __version__))
    finally:
        provider.shutdown()
