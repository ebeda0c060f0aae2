"""A process that does the slow imports once and forks a child on request. It never sees data.

Each child has a warden, which is a process too, as native code can hold the interpreter for good.
Unlike multiprocessing's fork server, this one works in a daemon or in another child.
"""

import contextlib
import importlib
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection

import psutil

MAX_DESCRIPTORS = 200
_WATCH_SECONDS = 0.02


@dataclass(frozen=True)
class Handed:
    """Stands for a file among a child's arguments."""

    place: int


def _serve(requests: socket.socket) -> None:
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Wardens need no reaping.
    while descriptors := socket.recv_fds(requests, 1, MAX_DESCRIPTORS)[1]:
        if os.fork() == 0:
            requests.close()
            _run_and_exit(partial(_ward, *descriptors))
        for descriptor in descriptors:
            os.close(descriptor)


def _run_and_exit(work: Callable[[], None]) -> None:
    try:
        work()
    except BaseException:
        logging.getLogger(__name__).exception("A child process failed")
        os._exit(1)
    os._exit(0)


def _ward(lifeline: int, *for_child: int) -> None:
    """Ends the child and all it started when the parent says so or dies, or memory runs over."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    parent = Connection(lifeline)
    memory_bytes = parent.recv()
    inherited = psutil.Process().memory_info().rss
    with contextlib.suppress(OSError):
        parent.send("started")
    if (pid := os.fork()) == 0:
        parent.close()
        os.setpgid(0, 0)
        _run_and_exit(partial(_work, *for_child))
    for descriptor in for_child:
        os.close(descriptor)
    is_swollen = False
    with contextlib.suppress(psutil.Error, OSError):  # The child has ended, or the parent.
        os.setpgid(pid, pid)
        child = psutil.Process(pid)
        while not is_swollen and not parent.poll(_WATCH_SECONDS if memory_bytes else None):
            is_swollen = bool(memory_bytes) and child.memory_info().rss > inherited + memory_bytes
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    with contextlib.suppress(OSError):
        parent.send((status, is_swollen))


def _work(channel: int, *files: int) -> None:
    for descriptor in (channel, *files):
        os.set_inheritable(descriptor, False)
    parent = Connection(channel)
    with contextlib.suppress(EOFError, ConnectionError):  # The parent has left.
        nice, function, given = parent.recv()
        os.nice(nice)
        arguments = [
            os.fdopen(files[one.place], "rb") if isinstance(one, Handed) else one for one in given
        ]
        function(parent, *arguments)


def main() -> None:
    for module in sys.argv[2:]:
        importlib.import_module(module)
    _serve(socket.socket(fileno=int(sys.argv[1])))
    os._exit(0)
