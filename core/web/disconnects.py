"""Stops the work for a client that has left."""

import asyncio
from types import TracebackType
from typing import Any, cast

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

# Most requests end sooner, and never pay for a watching task.
WATCH_AFTER_SECONDS = 0.02


class CancelOnDisconnect:
    """Cancels its block when the connection closes.

    Watching would swallow the body, so a block that has yet to read it must use `receive`.
    """

    def __init__(self, receive: Receive, *, is_body_read: bool = True) -> None:
        self._is_body_read = is_body_read
        self._timer: asyncio.TimerHandle | None = None
        self._receive = receive
        self._task = cast(asyncio.Task[Any], asyncio.current_task())
        self._watcher: asyncio.Task[None] | None = None
        self._has_left = False

    async def receive(self) -> Message:
        message = await self._receive()
        if not (self._is_body_read or message.get("more_body")):
            self._is_body_read = True
            self._watch_soon()
        return message

    def __enter__(self) -> None:
        if self._is_body_read:
            self._watch_soon()

    def _watch_soon(self) -> None:
        self._timer = self._task.get_loop().call_later(WATCH_AFTER_SECONDS, self._start_watching)

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self._watcher is not None:
            self._watcher.cancel()
        if self._has_left and kind is asyncio.CancelledError and self._task.uncancel() == 0:
            raise ClientDisconnect from None

    def _start_watching(self) -> None:
        self._watcher = asyncio.create_task(self._watch())

    async def _watch(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._has_left = True
        self._task.cancel()
