import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from core.caller import Caller, current_caller
from services.summarizer.bart.scheduler import Pass, Scheduler
from tests.support.processes import wait_for

SLOTS = 6


class Model:
    """Takes one step for each permit, and notes who was in it."""

    def __init__(self):
        self.permits, self.log, self.is_waiting = threading.Semaphore(0), [], False
        self.scheduler = Scheduler(self.step, SLOTS)

    def step(self, work):
        self.is_waiting = True
        assert self.permits.acquire(timeout=60)
        self.is_waiting = False
        self.log.append(Counter(key for key, _ in work))
        return [None] * len(work)

    def ask(self, key, passes, cancelled=lambda: False):
        def search():
            for _ in range(passes):
                yield Pass([[0]], [])
            return [passes]

        def begin():
            self.log.append(f"encode {key}")
            return key, search()

        current_caller.set(Caller(key, frozenset()))
        return list(self.scheduler.run(begin, cancelled))[-1:]

    def wait_for_queue(self, length):
        def is_settled():
            encoded = sum(isinstance(entry, str) for entry in self.log)
            return self.is_waiting and encoded + len(self.scheduler._waiting) == length

        wait_for(is_settled)


def test_a_newcomer_waits_one_step_and_for_no_encoding_of_a_key_with_much_to_do():
    model = Model()
    with ThreadPoolExecutor(13) as threads:
        heavy = [threads.submit(model.ask, "heavy", 3)]
        model.wait_for_queue(1)
        heavy += [threads.submit(model.ask, "heavy", 3) for _ in range(11)]
        model.wait_for_queue(12)
        model.permits.release()
        wait_for(lambda: model.is_waiting and model.log.count("encode heavy") == 4)
        before = len(model.log)
        light = threads.submit(model.ask, "light", 5)
        model.wait_for_queue(13)
        model.permits.release(1000)
        assert light.result() == [[5]]
        assert [one.result() for one in heavy] == [[[3]]] * 12
    assert model.log[before : before + 2] == [Counter(heavy=4), "encode light"]
    shared = [entry for entry in model.log[before + 2 :] if "light" in entry]
    assert len(shared) == 5
    assert shared[-1]["heavy"] == 2


def test_a_summary_that_is_no_longer_wanted_takes_no_further_step():
    model = Model()
    model.permits.release(1000)
    model.ask("a", 100, cancelled=lambda: len(model.log) > 3)
    assert len(model.log) == 4
    assert model.ask("a", 100, cancelled=lambda: True) == []
    assert len(model.log) == 4


def test_a_failure_reaches_its_caller_and_the_next_is_served():
    model = Model()
    model.permits.release(1000)
    with pytest.raises(ZeroDivisionError):
        list(model.scheduler.run(lambda: 1 / 0, lambda: False))
    assert model.ask("a", 2) == [[2]]
