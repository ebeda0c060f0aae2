"""One keep-alive HTTP/1.1 connection to a replica, parsed by httptools.

aiohttp would cost the gateway 1.7 times the processor time a request: see docs/results/serving.md.
"""

import asyncio
from typing import cast

import httptools

# Reading stops while this much of a reply waits for a slow caller.
BUFFER_BYTES = 256 * 1024


class Connection(asyncio.Protocol):
    """Waiting raises ConnectionError if the replica hangs up, and TimeoutError if it is silent."""

    _transport: asyncio.Transport

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._parser = httptools.HttpResponseParser(self)
        self._waiter: asyncio.Future[None] | None = None
        self._can_write = True
        self._is_paused = False
        self._is_lost = False
        self._keeps_alive = False
        self._chunks: list[bytes] = []
        self._buffered = 0
        self._silence = 0.0
        self.status = 0
        self.headers: list[tuple[bytes, bytes]] = []
        self.is_sized = False
        self.is_complete = False

    @property
    def is_reusable(self) -> bool:
        return self._keeps_alive and not self._chunks and not self._transport.is_closing()

    def begin(self, request: bytes, silence: float) -> None:
        """Send a request, or its start. The replica may then be silent for `silence` seconds."""
        self.status = 0
        self.headers = []
        self.is_sized = self.is_complete = self._keeps_alive = False
        self._silence = silence
        self._write(request)

    async def send_more(self, data: bytes) -> None:
        self._write(data)
        while not (self._can_write or self.status):
            await self._wait()

    async def reply_begun(self) -> None:
        """Wait for a stream's head, but for all of a short reply: until then a retry is unseen."""
        while not (self.is_complete or self._is_paused or (self.status and not self.is_sized)):
            await self._wait()

    async def read(self) -> bytes:
        """The next part of the reply's body. It is the last if `is_complete` afterwards."""
        while not (self._chunks or self.is_complete):
            await self._wait()
        data = b"".join(self._chunks)
        self._chunks.clear()
        self._buffered = 0
        if self._is_paused and not self._transport.is_closing():
            self._transport.resume_reading()
        self._is_paused = False
        return data

    def close(self) -> None:
        self._chunks.clear()
        self._transport.abort()

    def _write(self, data: bytes) -> None:
        if self._transport.is_closing():
            raise ConnectionResetError
        self._transport.write(data)

    async def _wait(self) -> None:
        if self._is_lost:
            raise ConnectionResetError
        self._waiter = waiter = self._loop.create_future()
        timer = self._loop.call_later(self._silence, _time_out, waiter)
        try:
            await waiter
        finally:
            timer.cancel()

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    # The event loop calls these.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_lost = True
        self._wake()

    def pause_writing(self) -> None:
        self._can_write = False

    def resume_writing(self) -> None:
        self._can_write = True
        self._wake()

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._transport.abort()
        if self._buffered > BUFFER_BYTES and not self._is_paused:
            self._is_paused = True
            self._transport.pause_reading()
        self._wake()

    # The parser calls these.

    def on_message_begin(self) -> None:
        if self.is_complete:
            raise ValueError("A reply to no request must never reach the next caller.")

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers.append((name := name.lower(), value))
        self.is_sized |= name == b"content-length"

    def on_headers_complete(self) -> None:
        self.status = self._parser.get_status_code()

    def on_body(self, body: bytes) -> None:
        self._chunks.append(body)
        self._buffered += len(body)

    def on_message_complete(self) -> None:
        self.is_complete = True
        self._keeps_alive = self._parser.should_keep_alive()


def _time_out(waiter: asyncio.Future[None]) -> None:
    if not waiter.done():
        waiter.set_exception(TimeoutError())
