"""Forwards what belongs to a service. Plain ASGI, as every inference request passes here."""

import asyncio
import logging

from sqlalchemy import Engine
from sqlalchemy.exc import SQLAlchemyError
from starlette.types import ASGIApp, Receive, Scope, Send

from core.errors import Problem
from core.web.access import KEY_ID_HEADER, SCOPES_HEADER
from core.web.observe import REQUEST_ID_HEADER
from gateway import audit
from gateway.forwarding.exchange import Exchange
from gateway.guard import require_scope
from gateway.routing import Router
from gateway.schemas import ADMIN, SCOPES, TRAINING, Key

_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
# Nothing else gets through: not the caller's key, and not a forged `X-Quartet-*` header.
_REQUEST_HEADERS = frozenset(
    (b"accept", b"content-type", b"last-event-id", b"traceparent", b"tracestate", REQUEST_ID_HEADER)
)

log = logging.getLogger(__name__)


class Proxy:
    """Goes inside `Guard`."""

    def __init__(self, app: ASGIApp, router: Router, engine: Engine) -> None:
        self.app = app
        self._router = router
        self._engine = engine

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        target = self._router.find(scope["path"]) if scope["type"] == "http" else None
        if target is None:
            await self.app(scope, receive, send)
            return

        scope["route_label"] = target.prefix
        require_scope(scope["key"], target.scope)
        if scope["method"] not in _METHODS:
            raise Problem(405, "method_not_allowed", f"Use one of {', '.join(_METHODS)}.")
        changes_state = target.scope == TRAINING and scope["method"] != "GET"
        exchange = Exchange(scope, receive, send, _request_head(scope), target.silence)
        try:
            await exchange.run(target.upstream, changes_state=changes_state)
        finally:
            if changes_state:
                await asyncio.to_thread(self._audit, scope, exchange)

    def _audit(self, scope: Scope, exchange: Exchange) -> None:
        detail = {"method": scope["method"], "path": scope["path"], "status": exchange.status}
        try:
            with self._engine.begin() as connection:
                audit.record(connection, scope["key_id"], "trainer_request", **detail)
        except SQLAlchemyError:
            log.exception("The audit log missed %s by key %s", detail, scope["key_id"])


def _request_head(scope: Scope) -> bytes:
    key: Key = scope["key"]
    query = scope["query_string"]
    target = scope["path"].encode() + (b"?" + query if query else b"")
    lines = [b"%b %b HTTP/1.1\r\n" % (scope["method"].encode(), target)]
    headers = [pair for pair in scope["header_map"].items() if pair[0] in _REQUEST_HEADERS]
    headers.append((KEY_ID_HEADER, key.id.encode()))
    headers.append(
        (SCOPES_HEADER, ",".join(SCOPES if ADMIN in key.scopes else key.scopes).encode())
    )
    return b"".join(lines + [b"%b: %b\r\n" % header for header in headers])
