import asyncio

import pytest

from core.batcher import Batcher
from core.caller import Caller, current_caller
from core.errors import Problem
from core.threads import Threads
from core.turns import Slots
from tests.core.test_batcher import Gate


def be(key):
    current_caller.set(Caller(key, frozenset()))


def test_a_key_that_fills_the_queue_neither_shuts_out_nor_delays_another():
    async def scenario():
        batcher = Batcher("test", gate, budget=4, capacity=8)
        be("greedy")
        waiting = [await gate.occupy(batcher), *(batcher.settle(1, [2]) for _ in range(8))]
        with pytest.raises(Problem):
            batcher.settle(1, [2])
        be("modest")
        waiting += [batcher.settle(1, [3]), batcher.settle(1, [3])]
        gate.open.set()
        await asyncio.gather(*waiting)

    gate = Gate()
    asyncio.run(scenario())
    assert gate.batches == [[1], [2, 3, 2, 3], [2, 2, 2, 2], [2, 2]]


def test_a_spare_slot_is_for_a_key_with_none_and_a_freed_one_for_the_key_with_fewest():
    async def work(key):
        be(key)
        async with slots.hold():
            order.append(key)
            await asyncio.Event().wait()

    async def settle():
        for _ in range(3):
            await asyncio.sleep(0)

    async def scenario():
        tasks = [asyncio.create_task(work(key)) for key in "aaaaabc"]
        await settle()
        assert order == ["a", "a", "b"]
        assert tasks[4].exception().status == 503
        tasks[2].cancel()  # While it waits.
        tasks[0].cancel()
        await settle()
        assert order[3:] == ["c"]
        for task in (tasks[1], tasks[5]):
            task.cancel()
        await settle()
        assert order[3:] == ["c", "a"]

    slots, order = Slots(2, spare=1, waiting=2), []
    asyncio.run(scenario())


def test_a_spare_thread_serves_another_key_while_one_holds_the_rest():
    async def scenario():
        pool = Threads("test", capacity=9, spare_threads=1)
        be("slow")
        slow = [asyncio.create_task(pool.run(gate, 1, [1])) for _ in range(2)]
        await asyncio.to_thread(gate.entered.wait)
        be("quick")
        assert await pool.run(lambda: current_caller.get().key_id) == "quick"
        assert not gate.batches
        gate.open.set()
        await asyncio.gather(*slow)

    gate = Gate()
    asyncio.run(scenario())
