"""Real processes on loopback."""

import contextlib
import shutil
import socket
import subprocess
import sys
import time

import httpx
import pytest

from benchmarks.harness.processes import free_port, process_group, wait_until_answering

QUARTET = [sys.executable, "-P", "-m", "quartet"]


def wait_for(condition, timeout=120, what="the condition"):
    """Poll until `condition()` gives something true, and return it."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline:
        with contextlib.suppress(httpx.TransportError, ConnectionError):
            if result := condition():
                return result
        time.sleep(0.1)
    pytest.fail(f"waited {timeout} s for {what}")


def running(command, env=None, **options):
    return process_group(command, env, grace_seconds=15, **options)


@contextlib.contextmanager
def serving(name, env=None, port=None, until="/healthz", **options):
    """`quartet serve NAME`. Yields the process, with its address as `url`."""
    port = port or free_port()
    with running([*QUARTET, "serve", name, "--port", port], env, **options) as process:
        process.url = f"http://127.0.0.1:{port}"
        wait_until_answering(process, process.url + until)
        yield process


@contextlib.contextmanager
def redis_server(port=None):
    """An empty Redis. Yields the process, with its address as `url`."""
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    port = port or free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""]
    with running(command, stdout=subprocess.DEVNULL) as process:
        wait_for(lambda: socket.create_connection(("127.0.0.1", port)).close() is None)
        process.url = f"redis://127.0.0.1:{port}"
        yield process
