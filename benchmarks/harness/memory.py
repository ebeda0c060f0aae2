"""Watches a family's memory from a process of its own, where it cannot delay what is timed."""

import contextlib
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

import psutil

from core.children.process import Child

_SAMPLE_SECONDS = 0.05


@contextlib.contextmanager
def watching_growth(ancestor: psutil.Process) -> Iterator[Callable[[], int]]:
    """Gives a function: the most bytes by which any one descendant has grown so far."""

    def growth() -> int:
        watcher.send(None)
        return int(watcher.receive())

    with Child(_watch, ancestor.pid) as watcher:
        growth()
        yield growth


def _watch(parent: Connection, pid: int) -> None:
    ancestor, most = psutil.Process(pid), 0
    before = {one: one.memory_info().rss for one in ancestor.children(recursive=True)}
    while True:
        for process in ancestor.children(recursive=True):
            with contextlib.suppress(psutil.Error):
                size = process.memory_info().rss
                if process not in before:  # It may have swollen since it was forked.
                    before[process] = min(size, (process.parent() or process).memory_info().rss)
                most = max(most, size - before[process])
        if parent.poll(_SAMPLE_SECONDS):
            parent.recv()
            parent.send(most)
