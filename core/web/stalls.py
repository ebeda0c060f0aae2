"""Drops a client that has stopped reading, which frees whatever its reply holds."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


def dropping_stalled_readers(seconds: float) -> type[asyncio.Protocol]:
    """uvicorn's protocol, but for a connection that takes no byte in `seconds`."""

    class Protocol(HttpToolsProtocol):
        _stall: asyncio.TimerHandle | None = None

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
