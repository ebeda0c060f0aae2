"""The outermost layer: request ids, dates, HEAD, logs, metrics, traces, and any last error."""

import asyncio
import functools
import logging
import os
import re
import time
from collections.abc import Callable
from email.utils import formatdate
from typing import TYPE_CHECKING

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core import logs
from core.disk import disk_full
from core.errors import Problem, internal_error
from core.metrics import LATENCY, REFUSALS, REQUESTS
from core.web.problems import SPOOL, problem_response

if TYPE_CHECKING:
    from opentelemetry.trace import Span

    from core.tracing import Tracing

REQUEST_ID_HEADER = b"x-request-id"
CLIENT_LEFT = 499  # As nginx logs it. Never sent.

_REQUEST_ID = re.compile(rb"[0-9A-Za-z._-]{8,64}")
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")
_COLLECTOR_VARIABLES = ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")

log = logging.getLogger(__name__)


class Observe:
    """Leaves the headers as a dict in `scope["header_map"]` for the layers inside.

    The route is logged and counted by its template, or by `scope["route_label"]` if a layer sets
    it, never by the path that was sent.
    """

    def __init__(self, app: ASGIApp, service: str) -> None:
        self.app = app
        self._service = service
        self._access_log = logs.AccessLog(service)
        self._tracing = _tracing_if_asked(service)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, functools.partial(self._flush_at_the_end, send))
            return

        started_at = time.perf_counter()
        if (method := scope["method"]) == "HEAD":
            scope, send = {**scope, "method": "GET"}, _without_body(send)
        headers = scope["header_map"] = dict(scope["headers"])
        request_id = headers.get(REQUEST_ID_HEADER, b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = headers[REQUEST_ID_HEADER] = os.urandom(12).hex().encode()
        logs.request_id.set(request_id.decode())
        span = self._tracing.begin(headers) if self._tracing else None
        status = CLIENT_LEFT

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = (REQUEST_ID_HEADER, request_id), _date_header(int(time.time()))
                message["headers"] = [*message.get("headers", ()), *added]
            await send(message)

        try:
            await self.app(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, Problem):
                log.exception("A request failed")
            if status == CLIENT_LEFT:
                problem = error if isinstance(error, Problem) else disk_full(error, SPOOL)
                await problem_response(problem or internal_error())(scope, receive, send_with_id)
        finally:
            self._record(scope, method, status, time.perf_counter() - started_at, span)

    async def _flush_at_the_end(self, send: Send, message: Message) -> None:
        if message["type"].startswith("lifespan.shutdown"):  # The process may die once it is sent.
            self._access_log.flush()
            if self._tracing:
                await asyncio.to_thread(self._tracing.close)
        await send(message)

    def _record(
        self, scope: Scope, method: str, status: int, seconds: float, span: "Span | None"
    ) -> None:
        route = scope.get("route_label") or getattr(scope.get("route"), "path", None) or "other"
        count, observe = _instruments(self._service, route, status)
        count()
        observe(seconds)
        if route.startswith(("/healthz", "/readyz", "/metrics")):
            return
        if code := scope.get("problem_code"):
            REFUSALS.labels(route, code).inc()
        request_id, key_id = logs.request_id.get(), scope.get("key_id")
        # The stack's own processes fetch the schema, as they do the probes.
        if self._tracing and span is not None and scope["path"] != "/openapi.json":
            facts = {"request_id": request_id, "key_id": key_id, "code": code}
            self._tracing.end(span, method, route, status, **facts)
        trace = _TRACEPARENT.fullmatch(scope["header_map"].get(b"traceparent", b""))
        self._access_log.record(
            request_id=request_id,
            trace_id=trace and trace[1].decode(),
            key_id=key_id,
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
        )


def _tracing_if_asked(service: str) -> "Tracing | None":
    if not any(map(os.environ.get, _COLLECTOR_VARIABLES)):
        return None
    from core.tracing import Tracing

    return Tracing(service)


def _without_body(send: Send) -> Send:
    async def send_head(message: Message) -> None:
        if message["type"] == "http.response.start":
            await send(message)
            await send({"type": "http.response.body"})  # At once, as a stream may never end.

    return send_head


@functools.lru_cache(maxsize=1)
def _date_header(second: int) -> tuple[bytes, bytes]:
    return b"date", formatdate(second, usegmt=True).encode()


@functools.cache
def _instruments(
    service: str, route: str, status: int
) -> tuple[Callable[[], None], Callable[[float], None]]:
    return REQUESTS.labels(service, route, status).inc, LATENCY.labels(service, route).observe
