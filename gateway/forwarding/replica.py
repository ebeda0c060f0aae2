"""One process of a service, and the idle connections to it."""

import asyncio
import functools
import ssl
import time
from collections import Counter, deque

from pydantic import HttpUrl

from core.web.access import SECRET_HEADER
from gateway.forwarding.connection import Connection

CONNECT_SECONDS = 3
# A burst can hold up the event loop for seconds, which must not look like a dead service.
LAST_CONNECT_SECONDS = 20
FETCH_SECONDS = 3
IDLE_SECONDS = 30  # Well under `core.server.KEEP_ALIVE_SECONDS`.


class Replica:
    def __init__(self, url: HttpUrl, address: str, secret: str) -> None:
        self.name = f"{address}:{url.port}"
        # The headers that every request to it starts with.
        self.greeting = f"host: {url.host}:{url.port}\r\n".encode() + (
            b"%b: %b\r\n" % (SECRET_HEADER, secret.encode())
        )
        self.in_flight = 0
        self.by_key: Counter[str] = Counter()
        self.is_healthy = True
        self._url = url
        self._address = address
        self._idle: deque[tuple[float, Connection]] = deque()

    async def connect(self, *, reuse: bool = True, is_last_chance: bool = False) -> Connection:
        self._close_idle(time.monotonic() - IDLE_SECONDS)
        while reuse and self._idle:
            _, connection = self._idle.pop()
            if connection.is_reusable:
                return connection
        is_tls = self._url.scheme == "https"
        try:
            async with asyncio.timeout(LAST_CONNECT_SECONDS if is_last_chance else CONNECT_SECONDS):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection,
                    self._address,
                    self._url.port or 0,
                    ssl=_tls_context() if is_tls else None,
                    server_hostname=self._url.host if is_tls else None,
                )
        except OSError as error:
            self.is_healthy = False
            raise ConnectionRefusedError from error
        return connection

    def release(self, connection: Connection) -> None:
        if connection.is_reusable:
            self._idle.append((time.monotonic(), connection))
        else:
            connection.close()

    def close(self) -> None:
        self._close_idle(time.monotonic())

    async def fetch(self, path: str, silence: float = FETCH_SECONDS) -> tuple[int, bytes]:
        """A GET of the gateway's own. The status is 0 if no answer came."""
        try:
            connection = await self.connect()
            try:
                request = b"GET %b HTTP/1.1\r\n%b\r\n" % (path.encode(), self.greeting)
                connection.begin(request, silence)
                parts = [await connection.read()]
                while not connection.is_complete:
                    parts.append(await connection.read())
                return connection.status, b"".join(parts)
            finally:
                self.release(connection)
        except OSError:
            return 0, b""

    def _close_idle(self, since: float) -> None:
        while self._idle and self._idle[0][0] <= since:
            self._idle.popleft()[1].close()


@functools.cache
def _tls_context() -> ssl.SSLContext:
    return ssl.create_default_context()
