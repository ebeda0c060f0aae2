"""One request's trip to a replica and back, with retries where they are safe."""

import contextlib
import logging

from starlette.requests import ClientDisconnect
from starlette.types import Receive, Scope, Send

from core.errors import Problem
from core.settings import MIB
from core.web.disconnects import CancelOnDisconnect
from gateway.forwarding.connection import Connection
from gateway.forwarding.replica import Replica
from gateway.forwarding.upstream import Upstream

# A body up to this size is held, so that it can be sent again. A larger one is streamed.
HELD_BYTES = MIB
# A request that itself kills its replica must not go on to kill them all.
MOST_BROKEN_DELIVERIES = 2
# Beyond this, a stalled service would take the sockets and memory that the others need.
MOST_IN_FLIGHT = 1024
# A key with fewer than this gets through even then.
FEW_IN_FLIGHT = 16

_REPLY_HEADERS = frozenset(
    b"allow cache-control content-disposition content-length content-security-policy content-type "
    b"etag last-modified location retry-after x-accel-buffering "
    b"x-model-version x-total-count".split()
)
_NO_SNIFFING = (b"x-content-type-options", b"nosniff")

log = logging.getLogger(__name__)


class Exchange:
    """`head` is the request line and headers. `silence` bounds each wait for the replica."""

    def __init__(
        self, scope: Scope, receive: Receive, send: Send, head: bytes, silence: float
    ) -> None:
        self._scope = scope
        self._receive = receive
        self._send = send
        self._head = head
        self._silence = silence
        self._held = b""
        self._has_more = True
        self.status: int | None = None

    async def run(self, upstream: Upstream, *, changes_state: bool) -> None:
        await self._hold_body()
        is_repeatable = not changes_state and not self._has_more
        tried: list[Replica] = []
        key = self._scope["key_id"]
        deliveries_left = MOST_BROKEN_DELIVERIES if is_repeatable else 1
        while deliveries_left and (replica := upstream.choose(tried)):
            if replica.in_flight >= MOST_IN_FLIGHT and replica.by_key[key] >= FEW_IN_FLIGHT:
                raise Problem(503, "overloaded", "The service is at capacity.", retry_after=1)
            tried.append(replica)
            is_last = len(tried) >= len(upstream.replicas)
            replica.in_flight += 1
            replica.by_key[key] += 1
            try:
                # An idle connection may prove dead, and then nobody knows whether it delivered.
                connection = await replica.connect(reuse=is_repeatable, is_last_chance=is_last)
                try:
                    await self._deliver(replica, connection)
                    if connection.status != 503 or is_last or not is_repeatable:
                        await self._relay(connection)
                        return
                finally:
                    if is_repeatable:
                        replica.release(connection)
                    else:
                        connection.close()
            except ConnectionRefusedError:
                pass
            except OSError as error:
                if self.status is not None:
                    # Returning mid-reply drops the connection, so the caller sees that it is cut.
                    log.warning("A reply from %s broke off", upstream.name)
                    return
                if isinstance(error, TimeoutError):
                    detail = f"The {upstream.name} service did not answer in {self._silence:g} s."
                    raise Problem(504, "service_timeout", detail) from None
                replica.close()
                deliveries_left -= 1
            finally:
                replica.in_flight -= 1
                replica.by_key[key] -= 1
        if changes_state and not deliveries_left:
            raise Problem(502, "outcome_unknown", "The service hung up. It may have acted first.")
        detail = f"The {upstream.name} service is not answering."
        raise Problem(503, "service_unavailable", detail, retry_after=1)

    async def _hold_body(self) -> None:
        parts = []
        size = 0
        while self._has_more and size <= HELD_BYTES:
            parts.append(await self._next_part())
            size += len(parts[-1])
        self._held = b"".join(parts)

    async def _next_part(self) -> bytes:
        message = await self._receive()
        if message["type"] == "http.disconnect":
            raise ClientDisconnect
        self._has_more = message.get("more_body", False)
        part: bytes = message.get("body", b"")
        return part

    async def _deliver(self, replica: Replica, connection: Connection) -> None:
        start = self._head + replica.greeting
        if self._has_more:
            start += b"transfer-encoding: chunked\r\n\r\n"
            connection.begin(start + _chunk(self._held), self._silence)
            while self._has_more and not connection.status:  # A reply this early is a refusal.
                if part := await self._next_part():
                    await connection.send_more(_chunk(part))
            if not self._has_more:
                await connection.send_more(_chunk(b""))
        else:
            request = b"%bcontent-length: %d\r\n\r\n%b" % (start, len(self._held), self._held)
            connection.begin(request, self._silence)
        with self._until_client_leaves():
            await connection.reply_begun()

    async def _relay(self, connection: Connection) -> None:
        self.status = connection.status
        headers = [header for header in connection.headers if header[0] in _REPLY_HEADERS]
        headers.append(_NO_SNIFFING)
        await self._send({"type": "http.response.start", "status": self.status, "headers": headers})
        last = b""
        if not connection.is_complete:
            with self._until_client_leaves():
                while (last := await connection.read()) and not connection.is_complete:
                    await self._send(
                        {"type": "http.response.body", "body": last, "more_body": True}
                    )
        await self._send({"type": "http.response.body", "body": last or await connection.read()})

    def _until_client_leaves(self) -> contextlib.AbstractContextManager[None]:
        # Closing our connection then tells the replica to drop the work.
        return contextlib.nullcontext() if self._has_more else CancelOnDisconnect(self._receive)


def _chunk(data: bytes) -> bytes:
    return b"%x\r\n%b\r\n" % (len(data), data)
