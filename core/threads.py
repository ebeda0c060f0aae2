"""Threads for blocking work that is not batched, behind the batcher's bounded queue."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Callable, Generator
from functools import partial
from typing import Any, ParamSpec, TypeVar, cast

from core.batcher import Batcher
from core.departure import context_for_thread
from core.turns import Slots

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
IsCancelled = Callable[[], bool]

_END = object()


class Threads(Batcher[None, Callable[[], Any], Any]):
    """`capacity` is how many calls may wait before the next is refused with 503.

    Where one call can take minutes, give it `spare_threads`: they go to keys with none running.
    """

    def __init__(
        self,
        name: str,
        *,
        capacity: int,
        threads: int = 1,
        spare_threads: int = 0,
        stuck_after_seconds: float = 60,
    ) -> None:
        self._slots = (
            Slots(threads, spare=spare_threads, waiting=capacity) if spare_threads else None
        )
        super().__init__(
            name,
            lambda _, calls: [call() for call in calls],
            budget=1,
            capacity=capacity,
            threads=threads + spare_threads,
            stuck_after_seconds=stuck_after_seconds,
        )

    def _depth(self) -> int:
        return super()._depth() + (self._slots.waiting if self._slots else 0)

    def _slot(self) -> contextlib.AbstractAsyncContextManager[None]:
        return self._slots.hold() if self._slots else contextlib.nullcontext()

    async def run(
        self,
        function: Callable[Arguments, Result],
        *args: Arguments.args,
        **kwargs: Arguments.kwargs,
    ) -> Result:
        """The function sees the request's context, and in it whether the caller has left."""
        context, left = context_for_thread()
        try:
            async with self._slot():
                call = partial(context.run, function, *args, **kwargs)
                [result] = await self.submit(None, [call])
        finally:
            left.set()
        return cast(Result, result)

    async def stream(
        self, produce: Callable[[IsCancelled], Generator[Result, None, None]]
    ) -> AsyncGenerator[Result, None]:
        """Yield what `produce` yields on a thread. Closing this stops it."""
        loop = asyncio.get_running_loop()
        pieces: asyncio.Queue[Any] = asyncio.Queue()
        context, cancelled = context_for_thread()

        def pump() -> None:
            with contextlib.closing(produce(cancelled.is_set)) as source:
                for piece in source:
                    if cancelled.is_set():
                        return
                    loop.call_soon_threadsafe(pieces.put_nowait, piece)

        async with self._slot():
            done = self.settle(None, [partial(context.run, pump)])
            done.add_done_callback(lambda _: pieces.put_nowait(_END))
            try:
                while (piece := await pieces.get()) is not _END:
                    yield piece
                if isinstance(outcome := done.result()[0], Exception):
                    raise outcome
            finally:
                cancelled.set()
                done.cancel()
