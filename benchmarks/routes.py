"""Each inference route by HTTP, client and command, with memory, start-up and idle cost."""

import math
import tempfile
import time
from pathlib import Path

import click
import psutil

from benchmarks._ways_in import client_seconds, command_seconds
from benchmarks.harness import Call, Stack, apply_load, print_table, running_stack
from benchmarks.harness.samples import Sample, samples
from core.settings import MIB

BUSY = 32
BURST = 5000
IDLE_SECONDS = 10
# A route that takes longer than this for 32 calls is only timed alone.
LONGEST_BUSY_ROUND = 4


def _time_route(stack: Stack, sample: Sample, seconds: int) -> list[object]:
    call = sample.call
    click.echo(f"Timing {call.path}: {sample.input}", err=True)
    call.send(stack.client).raise_for_status()  # The first call loads what is loaded late.
    alone = call.send(stack.client).raise_for_status().elapsed.total_seconds()
    with tempfile.TemporaryDirectory() as folder:
        taken = [way(stack, sample, Path(folder)) for way in (client_seconds, command_seconds)]
    others = [None if one is None else 1000 * one for one in taken]
    row: list[object] = [f"`{call.path.removeprefix('/v1/')}`", sample.input]
    if alone * BUSY > LONGEST_BUSY_ROUND:
        again = call.send(stack.client).raise_for_status().elapsed.total_seconds()
        return [*row, 500 * (alone + again), *others, None, None, None]
    one = apply_load(stack.url, call, connections=1, seconds=seconds, headers=stack.headers)
    seconds = max(seconds, math.ceil(1.5 * alone * BUSY))
    busy = apply_load(stack.url, call, connections=BUSY, seconds=seconds, headers=stack.headers)
    time.sleep(min(1, alone * BUSY))  # What was running when wrk left has yet to stop.
    refused = f"{busy.failed / max(1, busy.failed + busy.answered):.0%}"
    return [*row, one.p50, *others, busy.per_second, busy.p99, refused]


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _memory(stack: Stack) -> dict[str, int]:
    return {
        name: sum(one.memory_info().rss for one in _family(process)) // MIB
        for name, process in stack.processes().items()
    }


def _idle_share(stack: Stack) -> float:
    family = _family(stack.supervisor)
    before = sum(sum(process.cpu_times()[:2]) for process in family)
    time.sleep(IDLE_SECONDS)
    return float(sum(sum(process.cpu_times()[:2]) for process in family) - before) / IDLE_SECONDS


def _report_burst(stack: Stack, call: Call) -> None:
    phases = {"before": BUSY, "burst": BURST, "after": BUSY}
    rows = []
    for phase, connections in phases.items():
        load = apply_load(
            stack.url, call, connections=connections, seconds=3, headers=stack.headers
        )
        rows.append([phase, connections, load.per_second, load.p99, load.failed])
        time.sleep(1)
    columns = ["Phase", "Connections", "Answers/s", "p99 ms", "Refused"]
    print_table(f"A burst on {call.path}", columns, rows)


@click.command(help=__doc__)
@click.argument("services", nargs=-1)
@click.option("--seconds", default=2, show_default=True, help="The length of one measurement.")
def main(services: tuple[str, ...], seconds: int) -> None:
    with running_stack(*services) as stack:
        every = samples(stack.client.get("/openapi.json").json())
        time.sleep(10)  # BART loads after the stack is ready.
        idle, at_rest = _idle_share(stack), _memory(stack)
        alone = ["HTTP, ms", "Client, ms", "Command, ms"]
        print_table(
            "Routes",
            ["Route", "Input", *alone, "32: per s", "32: p99 ms", "32: refused"],
            [_time_route(stack, sample, seconds) for sample in every],
        )
        afterwards = _memory(stack)
        for sample in every:
            if sample.call.path == "/v1/phq9/estimate":
                _report_burst(stack, sample.call)
    print_table(
        "Resident memory, MiB",
        ["Process", "At rest", "After every route"],
        [[name, at_rest[name], afterwards[name]] for name in sorted(at_rest)],
    )
    click.echo(f"\nFrom `quartet up` to ready, with models prepared: {stack.start_seconds:.1f} s")
    click.echo(f"Idle, all processes together: {idle:.2%} of a core")


if __name__ == "__main__":
    main()
