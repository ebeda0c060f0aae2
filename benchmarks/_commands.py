"""Times a whole command."""

import resource
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import click
import psutil


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def best_run(
    command: Sequence[object],
    repeats: int = 1,
    env: Mapping[str, str] | None = None,
    servers: Sequence[psutil.Process] = (),
) -> Run:
    """The CPU time and the memory take in the `servers` that work for the command."""
    return min(_run(list(map(str, command)), env, servers) for _ in range(repeats))


def _run(
    command: list[str], env: Mapping[str, str] | None, servers: Sequence[psutil.Process]
) -> Run:
    def cpu_seconds() -> float:
        ended = resource.getrusage(resource.RUSAGE_CHILDREN)
        return ended.ru_utime + ended.ru_stime + float(sum(sum(s.cpu_times()[:2]) for s in servers))

    started, spent, peak = time.perf_counter(), cpu_seconds(), 0
    with psutil.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, *(one.memory_info().rss for one in (child, *servers)))
            time.sleep(0.01)
        if child.returncode:
            raise click.ClickException(child.stderr.read().decode())
    return Run(time.perf_counter() - started, cpu_seconds() - spent, peak / 1e6)
