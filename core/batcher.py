"""A batcher with no timer: a free thread takes what is waiting, up to a budget."""

import asyncio
import contextlib
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from core.caller import current_caller
from core.errors import Problem
from core.metrics import BATCH_SIZE, QUEUE_DEPTH
from core.turns import Turns

Model = TypeVar("Model")
Input = TypeVar("Input")
Output = TypeVar("Output")


@dataclass(eq=False, slots=True)
class _Job:
    """One caller's inputs. They may be spread over several batches."""

    key: str
    model: Any
    inputs: Sequence[Any]
    costs: list[int]
    future: asyncio.Future[list[Any]]
    taken: int = 0
    outputs: dict[int, Any] = field(default_factory=dict)


_Batch = list[tuple[_Job, int]]


class Batcher(Generic[Model, Input, Output]):
    """Runs `run(model, inputs)` off the event loop, on inputs gathered from many callers.

    `budget` bounds one batch and `capacity` the queue, both in the unit of `cost`, such as tokens.
    A batch holds one model's inputs only. Keys take turns, and so do one key's requests.
    A full queue refuses only the keys that have more than their share of it.
    """

    def __init__(
        self,
        name: str,
        run: Callable[[Model, list[Input]], Sequence[Output]],
        *,
        budget: int,
        capacity: int,
        cost: Callable[[Input], int] = lambda _: 1,
        threads: int = 1,
        stuck_after_seconds: float = 60,
    ) -> None:
        self.name = name
        self._run = run
        self._budget = budget
        self._capacity = capacity
        self._cost = cost
        self._stuck_after_seconds = stuck_after_seconds
        self._unstarted_threads = threads
        self._queue: Turns[_Job] = Turns()
        self._waiting_costs: Counter[str] = Counter()
        self._changed = threading.Condition()
        self._busy_since: dict[int, float] = {}
        self._batch_sizes = BATCH_SIZE.labels(name)
        QUEUE_DEPTH.labels(name).set_function(self._depth)

    def _depth(self) -> int:
        return self._waiting_costs.copy().total()

    @property
    def is_stuck(self) -> bool:
        now = time.monotonic()
        return now - min(self._busy_since.copy().values(), default=now) > self._stuck_after_seconds

    async def submit(self, model: Model, inputs: Sequence[Input]) -> list[Output]:
        """The outputs in order. Raises the first input's error, if any failed."""
        outputs = []
        for outcome in await self.settle(model, inputs):
            if isinstance(outcome, Exception):
                raise outcome
            outputs.append(outcome)
        return outputs

    def settle(
        self, model: Model, inputs: Sequence[Input]
    ) -> asyncio.Future[list[Output | Exception]]:
        """Queue the inputs now, or refuse with 503. Cancelling the future drops what is left."""
        future = asyncio.get_running_loop().create_future()
        if not inputs:
            future.set_result([])
            return future
        job = _Job(
            current_caller.get().key_id, model, inputs, [self._cost(one) for one in inputs], future
        )
        with self._changed:
            if not self._has_room(job.key, sum(job.costs)):
                raise Problem(503, "overloaded", "The service is at capacity.", retry_after=1)
            self._queue.add(job.key, job)
            self._waiting_costs[job.key] += sum(job.costs)
            self._changed.notify()
            if self._unstarted_threads:
                self._start_threads()
        future.add_done_callback(lambda _: self._drop(job))
        return future

    def _has_room(self, key: str, cost: int) -> bool:
        # A key's first job is always taken, or one above the capacity could never run.
        if not self._queue.count(key) or self._waiting_costs.total() + cost <= self._capacity:
            return True
        return self._waiting_costs[key] + cost <= self._capacity / len(list(self._queue))

    def _start_threads(self) -> None:
        for _ in range(self._unstarted_threads):
            threading.Thread(target=self._work, name=self.name, daemon=True).start()
        self._unstarted_threads = 0

    def _drop(self, job: _Job) -> None:
        with self._changed:
            if job.taken < len(job.costs):
                self._queue.remove(job.key, job)
                self._waiting_costs[job.key] -= sum(job.costs[job.taken :])
                job.taken = len(job.costs)

    def _work(self) -> None:
        while True:
            self._answer(self._take())  # No variable holds the inputs while this thread waits.

    def _take(self) -> _Batch:
        with self._changed:
            self._changed.wait_for(lambda: self._queue)
            model = self._queue.first().model
            batch: _Batch = []
            spent = 0
            served: set[str] = set()
            is_last_round = False
            while self._queue and (job := self._queue.first()).model is model:
                cost = job.costs[job.taken]
                if batch and (spent + cost > self._budget or (is_last_round and job.key in served)):
                    break
                batch.append((job, job.taken))
                served.add(job.key)
                spent += cost
                job.taken += 1
                self._waiting_costs[job.key] -= cost
                self._queue.take()
                if job.taken < len(job.costs):
                    self._queue.add(job.key, job)
                # A key with little to ask must not wait for a full batch of another's.
                is_last_round |= not self._queue.count(job.key)
            if self._queue:
                self._changed.notify()
            return batch

    def _answer(self, batch: _Batch) -> None:
        self._batch_sizes.observe(len(batch))
        self._busy_since[threading.get_ident()] = time.monotonic()
        outcomes = self._attempt(batch[0][0].model, [job.inputs[index] for job, index in batch])
        del self._busy_since[threading.get_ident()]
        with contextlib.suppress(RuntimeError):  # The loop has closed, so nobody is waiting.
            batch[0][0].future.get_loop().call_soon_threadsafe(_deliver, batch, outcomes)

    def _attempt(self, model: Model, inputs: list[Input]) -> Sequence[Output | Exception]:
        try:
            outputs = self._run(model, inputs)
            if len(outputs) != len(inputs):
                raise RuntimeError(f"{self.name} gave {len(outputs)} outputs for {len(inputs)}")
            return outputs
        except Exception as error:
            if len(inputs) == 1:
                return [error]
        # Run each alone, so that only the bad one fails.
        return [self._attempt(model, [one])[0] for one in inputs]


def _deliver(batch: _Batch, outcomes: Sequence[Any]) -> None:
    for (job, index), outcome in zip(batch, outcomes, strict=True):
        job.outputs[index] = outcome
        if len(job.outputs) == len(job.costs) and not job.future.done():
            job.future.set_result([job.outputs[index] for index in range(len(job.costs))])
