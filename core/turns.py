"""Keys take turns: however much one has waiting, another is next."""

import asyncio
import contextlib
from collections import Counter, deque
from collections.abc import AsyncIterator, Iterator
from typing import Generic, TypeVar

from core.caller import current_caller
from core.errors import Problem

Job = TypeVar("Job")


class Turns(Generic[Job]):
    """A queue for each key, served in rotation. It has no lock of its own."""

    def __init__(self) -> None:
        self._queues: dict[str, deque[Job]] = {}

    def __len__(self) -> int:
        return sum(map(len, self._queues.values()))

    def __bool__(self) -> bool:
        return bool(self._queues)

    def __iter__(self) -> Iterator[str]:
        """The keys that are waiting, the next first."""
        return iter(self._queues)

    def count(self, key: str) -> int:
        return len(self._queues.get(key, ()))

    def add(self, key: str, job: Job) -> None:
        self._queues.setdefault(key, deque()).append(job)

    def first(self) -> Job:
        return next(iter(self._queues.values()))[0]

    def take(self, key: str | None = None) -> Job:
        """The next job, or this key's. The key then goes to the back."""
        key = next(iter(self._queues)) if key is None else key
        queue = self._queues.pop(key)
        job = queue.popleft()
        if queue:
            self._queues[key] = queue
        return job

    def remove(self, key: str, job: Job) -> None:
        self._queues[key].remove(job)
        if not self._queues[key]:
            del self._queues[key]


class Slots:
    """Places for long work. Past the `usual` number, a `spare` one goes to a key that has none.

    Each key may have `waiting` more in line before it is refused with 503.
    """

    def __init__(self, usual: int, *, spare: int, waiting: int) -> None:
        self._usual = usual
        self._most = usual + spare
        self._most_waiting = waiting
        self._held: Counter[str] = Counter()
        self._line: Turns[asyncio.Event] = Turns()

    @property
    def waiting(self) -> int:
        return len(self._line)

    @contextlib.asynccontextmanager
    async def hold(self) -> AsyncIterator[None]:
        key = current_caller.get().key_id
        if self._line.count(key) >= self._most_waiting:
            detail = "Too many of this key's requests are waiting."
            raise Problem(503, "overloaded", detail, retry_after=5)
        self._line.add(key, granted := asyncio.Event())
        self._grant()
        try:
            await granted.wait()
            yield
        finally:
            if granted.is_set():
                self._held -= Counter([key])
                self._grant()
            else:
                self._line.remove(key, granted)

    def _grant(self) -> None:
        while self._line:
            key = min(self._line, key=self._held.__getitem__)
            if self._held.total() >= (self._usual if self._held[key] else self._most):
                return
            self._held[key] += 1
            self._line.take(key).set()
