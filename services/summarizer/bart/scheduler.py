"""Continuous batching: summaries join and leave between the decoder's passes."""

import threading
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Any, NamedTuple

from core.caller import current_caller
from core.turns import Turns
from services.summarizer.bart.network import Feed, History, Logits

# The other slots are for keys that have none, so that a newcomer never waits for a summary's end.
SHARED_SLOTS = 2 / 3


class Pass(NamedTuple):
    feed: Feed
    summary: list[int]
    """The tokens that are certain so far."""


Search = Generator[Pass, Logits, list[int]]
Begin = Callable[[], tuple[History, Search]]
Step = Callable[[Sequence[tuple[Any, Feed]]], list[Logits]]


@dataclass(eq=False)
class _Job:
    key: str
    begin: Begin
    cancelled: Callable[[], bool]
    slots: int
    is_closed: bool = False
    progress: SimpleQueue[list[int] | Exception | None] = field(default_factory=SimpleQueue)

    @property
    def is_wanted(self) -> bool:
        return not (self.is_closed or self.cancelled())


class _Running(NamedTuple):
    job: _Job
    history: History
    search: Search
    feed: Feed


class Scheduler:
    """One thread runs the model for all callers, for as long as there is work."""

    def __init__(self, step: Step, slots: int) -> None:
        self._step = step
        self._slots = slots
        self._waiting: Turns[_Job] = Turns()
        self._lock = threading.Lock()
        self._is_working = False
        # Always the same thread: the C library keeps what a thread frees for that thread.
        self._thread = ThreadPoolExecutor(1, "bart")

    def run(
        self, begin: Begin, cancelled: Callable[[], bool], slots: int = 1
    ) -> Generator[list[int], None, None]:
        """The summary so far, after each pass. `begin` encodes the source, in its turn."""
        job = _Job(current_caller.get().key_id, begin, cancelled, slots)
        with self._lock:
            self._waiting.add(job.key, job)
            if not self._is_working:
                self._thread.submit(self._work)
                self._is_working = True
        try:
            while (progress := job.progress.get()) is not None:
                if isinstance(progress, Exception):
                    raise progress
                yield progress
        finally:
            job.is_closed = True

    def _work(self) -> None:
        running: list[_Running] = []
        while True:
            running = [one for one in running if _keeps(one.job)]
            with self._lock:
                job = self._next(
                    Counter(one.job.key for one in running for _ in range(one.job.slots))
                )
                if job is None and not running:
                    self._is_working = False
                    return
            if job is None:
                running = self._decode(running)
            elif _keeps(job):
                running += _begin(job)

    def _next(self, held: Counter[str]) -> _Job | None:
        """Encoding holds everyone up, so a key gets no further ahead of the others than by one."""
        key = min(self._waiting, key=held.__getitem__, default=None)
        if key is None or held[key] > min(held.values(), default=0):
            return None
        slots = SHARED_SLOTS * self._slots if held[key] else self._slots
        return self._waiting.take(key) if held.total() < slots else None

    def _decode(self, running: list[_Running]) -> list[_Running]:
        try:
            results = self._step([(one.history, one.feed) for one in running])
        except Exception as error:
            for one in running:
                one.job.progress.put(error)
            return []
        pairs = zip(running, results, strict=True)
        return [moved for one, logits in pairs for moved in _advance(one, logits)]


def _keeps(job: _Job) -> bool:
    if not (is_wanted := job.is_wanted):
        job.progress.put(None)
    return is_wanted


def _begin(job: _Job) -> list[_Running]:
    try:
        history, search = job.begin()
        return [_Running(job, history, search, next(search).feed)]
    except Exception as error:
        job.progress.put(error)
        return []


def _advance(running: _Running, logits: Logits) -> list[_Running]:
    progress = running.job.progress
    try:
        feed, summary = running.search.send(logits)
    except StopIteration as end:
        progress.put(end.value)
        progress.put(None)
        return []
    except Exception as error:
        progress.put(error)
        return []
    progress.put(summary)
    return [running._replace(feed=feed)]
