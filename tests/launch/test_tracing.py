import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.launch.calls import predict_life
from tests.support.stack import running_stack

TRACE, CALLER = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
PRIVATE = "a-private-word"


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            assert self.path == "/v1/traces"
            server.bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.send_response(200)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.bodies = []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def spans_of(bodies):
    for body in bodies:
        for process in ExportTraceServiceRequest.FromString(body).resource_spans:
            facts = {one.key: one.value.string_value for one in process.resource.attributes}
            for scope in process.scope_spans:
                yield from ((facts["service.name"], span) for span in scope.spans)


def test_a_trace_runs_from_the_caller_through_the_gateway_to_a_service(collector, tmp_path):
    env = {
        "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
        "OTEL_BSP_SCHEDULE_DELAY": "600000",  # So that only stopping sends them.
    }
    with running_stack(tmp_path / "home", "battery", env) as stack:
        predict_life(stack.client)
        headers = {"traceparent": f"00-{TRACE}-{CALLER}-01", "tracestate": f"k={PRIVATE}"}
        stack.client.post(f"/v1/battery/predict?{PRIVATE}", json={PRIVATE: 1}, headers=headers)
        stack.client.get(f"/{PRIVATE}")

    assert PRIVATE.encode() not in b"".join(collector.bodies)
    traces = {}
    for service, span in spans_of(collector.bodies):
        traces.setdefault(span.trace_id.hex(), {})[service] = span
    assert sorted(map(len, traces.values())) == [1, 2, 2]  # None for the probes.
    gateway, battery = traces[TRACE]["quartet-gateway"], traces[TRACE]["quartet-battery"]
    assert (gateway.parent_span_id.hex(), battery.parent_span_id) == (CALLER, gateway.span_id)
    facts = {one.key: one.value for one in battery.attributes}
    assert battery.name == "POST /v1/battery/predict"
    assert facts["http.response.status_code"].int_value == 422
    assert facts["quartet.code"].string_value == "invalid_request"


def test_without_a_collector_the_tracing_library_is_not_even_loaded():
    script = """
import sys
from core.service import create_service
create_service("phq9").build_middleware_stack()
assert "opentelemetry.sdk" not in sys.modules
"""
    subprocess.run([sys.executable, "-P", "-c", script], check=True)
