"""A value that is loaded again only while someone asks for it, so an idle gateway does nothing."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Snapshot(Generic[Value]):
    """However many callers ask, one load runs at a time."""

    _value: Value

    def __init__(self, load: Callable[[], Awaitable[Value]]) -> None:
        self._load = load
        self._taken_at = -math.inf
        self._loading: asyncio.Task[None] | None = None

    async def get(self, max_age: float) -> Value:
        """A value whose loading began at most `max_age` seconds ago. Raises what the load does."""
        oldest = time.monotonic() - max_age
        while self._taken_at < oldest:
            await asyncio.shield(self._start())
        return self._value

    def renew_in_background(self, max_age: float) -> None:
        if self._taken_at < time.monotonic() - max_age:
            self._start()

    def _start(self) -> asyncio.Task[None]:
        if self._loading is None or self._loading.done():
            self._loading = asyncio.create_task(self._take())
            # A failure reaches those who wait for it. If nobody does, that is no error.
            self._loading.add_done_callback(lambda task: task.cancelled() or task.exception())
        return self._loading

    async def _take(self) -> None:
        began_at = time.monotonic()
        self._value = await self._load()
        self._taken_at = began_at
