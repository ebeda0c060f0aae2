"""What uvicorn lacks for clients that stop reading, or that go on sending after a refusal."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_DISCARD_PAUSE_SECONDS = 0.002


def guarded_protocol(seconds: float) -> type[asyncio.Protocol]:
    """Drops a connection that takes no byte in `seconds`, which frees whatever its reply holds."""

    class Protocol(HttpToolsProtocol):
        _stall: asyncio.TimerHandle | None = None

        def on_body(self, body: bytes) -> None:
            super().on_body(body)
            # uvloop would take megabytes of a refused body before it turned to anyone else.
            if self.cycle.response_complete and not self.flow.read_paused:
                self.flow.pause_reading()
                self.loop.call_later(_DISCARD_PAUSE_SECONDS, self.flow.resume_reading)

        def pause_writing(self) -> None:
            super().pause_writing()
            self._check_later()

        def resume_writing(self) -> None:
            super().resume_writing()
            if self._stall is not None:
                self._stall.cancel()

        def connection_lost(self, exc: Exception | None) -> None:
            super().connection_lost(exc)
            if self._stall is not None:
                self._stall.cancel()

        def _check_later(self) -> None:
            unsent = self.transport.get_write_buffer_size()
            self._stall = self.loop.call_later(seconds, self._check, unsent)

        def _check(self, unsent: int) -> None:
            if self.transport.get_write_buffer_size() < unsent:
                self._check_later()
            else:
                self.transport.abort()

    return Protocol
