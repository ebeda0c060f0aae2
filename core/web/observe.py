"""The outermost layer: request ids, dates, HEAD, the access log, metrics, and any last error."""

import functools
import logging
import os
import re
import time
from collections.abc import Callable
from email.utils import formatdate

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from core import logs
from core.disk import disk_full
from core.errors import Problem, internal_error
from core.metrics import LATENCY, REQUESTS
from core.web.problems import SPOOL, problem_response

REQUEST_ID_HEADER = b"x-request-id"
CLIENT_LEFT = 499  # As nginx logs it. Never sent.

_REQUEST_ID = re.compile(rb"[0-9A-Za-z._-]{8,64}")
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-([0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}")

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

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            self._access_log.flush()
            return

        started_at = time.perf_counter()
        if (method := scope["method"]) == "HEAD":
            scope, send = {**scope, "method": "GET"}, _without_body(send)
        headers = scope["header_map"] = dict(scope["headers"])
        request_id = headers.get(REQUEST_ID_HEADER, b"")
        if not _REQUEST_ID.fullmatch(request_id):
            request_id = headers[REQUEST_ID_HEADER] = os.urandom(12).hex().encode()
        logs.request_id.set(request_id.decode())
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
            self._record(scope, method, status, time.perf_counter() - started_at)

    def _record(self, scope: Scope, method: str, status: int, seconds: float) -> None:
        route = scope.get("route_label") or getattr(scope.get("route"), "path", None) or "other"
        count, observe = _instruments(self._service, route, status)
        count()
        observe(seconds)
        if route.startswith(("/healthz", "/readyz", "/metrics")):
            return
        trace = _TRACEPARENT.fullmatch(scope["header_map"].get(b"traceparent", b""))
        self._access_log.record(
            request_id=logs.request_id.get(),
            trace_id=trace and trace[1].decode(),
            key_id=scope.get("key_id"),
            method=method,
            route=route,
            status=status,
            ms=round(seconds * 1000, 2),
        )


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
