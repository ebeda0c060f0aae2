import io
import itertools
import os
import signal
import subprocess
import sys
import threading
import time

import psutil
import pytest

from core.children.files import Limits, run_in_child, stream_from_child
from core.children.process import Child, ChildStopped
from core.departure import CallerLeft, departure
from core.errors import Problem

SMALL = Limits(seconds=30, memory_bytes=50 * 1024**2)


def act(deed, file=None):
    if deed == "read":
        return file.read().upper()
    if deed == "nest":
        return run_in_child(SMALL, act, "read", file)
    if deed == "refuse":
        raise Problem(422, "no", "No.", "/file", extra={"self_harm": True})
    if deed == "fail":
        print("private words", file=sys.stderr, flush=True)
        raise ValueError("private " + "words")
    if deed == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if deed == "swell":
        return len([b"x" * 2**20 + bytes(n) for n in range(2000)])
    return sum(itertools.repeat(1))  # Never lets another thread or a signal handler run.


def pid_and_then_hang():
    yield os.getpid()
    act("hang")


def converse(parent, name):
    helper = subprocess.Popen(["sleep", "600"])
    parent.send((os.environ[name], helper.pid))
    os._exit(parent.recv())


def is_gone(pid):
    for _ in range(400):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("deed", ["read", "nest"])
def test_a_child_reads_a_copy_of_a_file_and_may_have_a_child(deed):
    assert run_in_child(SMALL, act, deed, io.BytesIO(b"abc")) == b"ABC"


@pytest.mark.parametrize(
    ("deed", "status", "words"),
    [
        ("refuse", 422, "No."),
        ("crash", 422, "damaged"),
        ("swell", 413, "50 MiB"),
        ("fail", 500, "failed"),
    ],
)
def test_each_way_to_end_has_its_refusal_and_none_quotes_input(deed, status, words, caplog):
    with pytest.raises(Problem, match=words) as raised:
        run_in_child(SMALL, act, deed)
    assert raised.value.status == status
    assert raised.value.extra == ({"self_harm": True} if deed == "refuse" else {})
    assert "private words" not in caplog.text


def test_a_child_is_ended_at_its_time_limit():
    with pytest.raises(Problem, match="limit of 1 s"):
        run_in_child(Limits(seconds=1), act, "hang")


def test_a_child_is_ended_when_its_caller_leaves():
    results = stream_from_child(SMALL, pid_and_then_hang)
    pid = next(results)
    token = departure.set(left := threading.Event())
    left.set()
    with pytest.raises(CallerLeft):
        next(results)
    departure.reset(token)
    assert not psutil.pid_exists(pid)


def test_a_child_ends_with_a_parent_that_is_killed():
    script = (
        "from tests.core.test_children import *;"
        "results = stream_from_child(SMALL, pid_and_then_hang);"
        "print(next(results), flush=True); next(results)"
    )
    with subprocess.Popen(
        [sys.executable, "-c", f"import os,sys;sys.path[0]=os.getcwd();{script}"],
        stdout=subprocess.PIPE,
    ) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert is_gone(pid)


def test_a_lasting_child_has_its_own_environment_and_takes_its_helpers_with_it():
    with Child(converse, "COLOUR", environment={"COLOUR": "teal"}) as child:
        colour, helper = child.receive()
        assert child.is_alive
        child.send(7)
        with pytest.raises(ChildStopped) as stopped:
            child.receive()
    assert (colour, stopped.value.reason, stopped.value.status) == ("teal", "crash", 7)
    assert is_gone(helper)


def test_a_child_that_cannot_start_is_our_fault_and_not_the_files():
    with pytest.raises(Problem) as raised:
        run_in_child(Limits(preload=("no_such_module",)), act, "read", io.BytesIO(bytes(10**6)))
    assert raised.value.status == 500
