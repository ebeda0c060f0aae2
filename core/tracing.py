"""A span for each request, sent to an OpenTelemetry collector. Imported only if one is named.

A span says what the access log says. It holds no path, header or exception, which can quote input.
"""

from importlib.metadata import version
from typing import Any

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import Span, SpanKind, StatusCode, set_span_in_context
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

_W3C = TraceContextTextMapPropagator()


class Tracing:
    def __init__(self, service: str) -> None:
        names = {"service.name": f"quartet-{service}", "service.version": version("quartet")}
        self._provider = TracerProvider(resource=Resource.create(names), shutdown_on_exit=False)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("quartet")

    def begin(self, headers: dict[bytes, bytes]) -> Span:
        """Continues the caller's trace, and leaves this span in `headers` as the next parent."""
        carrier = {"traceparent": headers.get(b"traceparent", b"").decode("latin-1")}
        span = self._tracer.start_span("request", _W3C.extract(carrier), SpanKind.SERVER)
        _W3C.inject(carrier, set_span_in_context(span))
        headers[b"traceparent"] = carrier["traceparent"].encode("latin-1")
        return span

    def end(self, span: Span, method: str, route: str, status: int, **facts: Any) -> None:
        span.update_name(f"{method} {route}")
        span.set_attributes(
            {
                "http.request.method": method,
                "http.route": route,
                "http.response.status_code": status,
                **{f"quartet.{name}": fact for name, fact in facts.items() if fact is not None},
            }
        )
        if status >= 500:
            span.set_status(StatusCode.ERROR)
        span.end()

    def close(self) -> None:
        """Sends the spans that wait."""
        self._provider.shutdown()
