import asyncio
import itertools
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.batcher import Batcher
from core.errors import Problem
from core.threads import Threads


class Gate:
    """A model run that waits until it is let through, and remembers its batches."""

    def __init__(self):
        self.batches = []
        self.entered = threading.Event()
        self.open = threading.Event()

    def __call__(self, factor, numbers):
        self.entered.set()
        self.open.wait(30)
        self.batches.append(numbers)
        return [factor * 12 // number for number in numbers]

    async def occupy(self, batcher):
        first = batcher.settle(1, [1])
        await asyncio.to_thread(self.entered.wait)
        return first


@given(st.lists(st.tuples(st.integers(1, 3), st.lists(st.integers(1, 20), max_size=9)), max_size=9))
def test_every_caller_gets_its_own_results_from_its_own_model(calls):
    costs = []

    def run(factor, numbers):
        costs.append(sum(numbers) if len(numbers) > 1 else 0)
        return [factor * number for number in numbers]

    async def scenario():
        batcher = Batcher("test", run, budget=15, capacity=10_000, cost=int, threads=2)
        return await asyncio.gather(*itertools.starmap(batcher.submit, calls))

    assert asyncio.run(scenario()) == [[factor * n for n in numbers] for factor, numbers in calls]
    assert max(costs, default=0) <= 15


def test_waiting_callers_share_a_batch_and_take_turns():
    async def scenario():
        batcher = Batcher("test", gate, budget=3, capacity=99)
        waiting = [await gate.occupy(batcher), batcher.settle(1, [2] * 5), batcher.settle(1, [3])]
        gate.open.set()
        await asyncio.gather(*waiting)

    gate = Gate()
    asyncio.run(scenario())
    assert gate.batches == [[1], [2, 3, 2], [2, 2, 2]]


def test_one_bad_input_fails_alone():
    async def scenario():
        batcher = Batcher("test", gate, budget=9, capacity=99)
        waiting = [await gate.occupy(batcher), batcher.settle(1, [0, 2]), batcher.settle(1, [3])]
        gate.open.set()
        return await asyncio.gather(*waiting)

    gate = Gate()
    _, (failed, survived), neighbour = asyncio.run(scenario())
    assert isinstance(failed, ZeroDivisionError)
    assert (survived, neighbour) == (6, [4])


def test_a_full_queue_refuses_until_abandoned_work_is_dropped():
    async def scenario():
        batcher = Batcher("test", gate, budget=9, capacity=2, stuck_after_seconds=0)
        await gate.occupy(batcher)
        assert batcher.is_stuck
        abandoned = batcher.settle(1, [2, 2])
        with pytest.raises(Problem) as refusal:
            batcher.settle(1, [3])
        assert (refusal.value.status, refusal.value.retry_after) == (503, 1)
        abandoned.cancel()
        await asyncio.sleep(0)
        admitted = batcher.settle(1, [4])
        gate.open.set()
        assert await admitted == [3]
        assert not batcher.is_stuck

    gate = Gate()
    asyncio.run(scenario())
    assert gate.batches == [[1], [4]]


def test_closing_a_stream_frees_its_thread():
    def endless(is_cancelled):
        yield "first"
        while not is_cancelled():
            threading.Event().wait(0.01)

    async def scenario():
        pool = Threads("test", capacity=1)
        stream = pool.stream(endless)
        assert await anext(stream) == "first"
        await stream.aclose()
        return await asyncio.wait_for(pool.run(sum, [1, 2]), 30)

    assert asyncio.run(scenario()) == 3


def test_a_stream_ends_with_its_producers_error():
    def failing(_):
        yield 1
        raise KeyError

    async def scenario():
        async for piece in Threads("test", capacity=1).stream(failing):
            seen.append(piece)

    seen = []
    with pytest.raises(KeyError):
        asyncio.run(scenario())
    assert seen == [1]
