"""`/v1/battery` through the gateway, beside its model behind LitServe; references; and fleets."""

import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import httpx
import numpy as np

from benchmarks.harness import (
    Call,
    Stack,
    apply_load,
    free_port,
    peer_command,
    print_table,
    running,
    running_stack,
    wait_until_answering,
)

PATH = "/v1/battery/predict"
CONNECTIONS = 32
# The cycles of a reference, and the step between its readings.
REFERENCES = {"16 check-ups": (800, 50), "200 cycles": (200, 1), "800 cycles": (800, 1)}
LENGTHS = (100, 400, 1500)
FLEETS = (1_000, 10_000)
FLEET_CYCLES = 100
# The largest batch, and the numbers of workers and of HTTP servers.
PEER_SETTINGS = ((1, 2, 1), (16, 1, 1), (16, 2, 2))
MEGABYTE = 1e6


def _capacities(cycles: int, seed: int, lived: float = 0.5) -> list[float]:
    """A made-up 1.1 Ah cell, at about that share of its life."""
    rng = np.random.default_rng(seed)
    share = np.arange(1, cycles + 1) / cycles * (lived + rng.uniform(-0.1, 0.1))
    health = 0.98 - 0.05 * share - 0.13 * share**5 + rng.normal(0, 2e-4, cycles)
    return [round(1.1 * one, 5) for one in health.tolist()]


def _request(cycles: int, seed: int = 0, lived: float = 0.5, step: int = 1) -> dict[str, Any]:
    readings = list(enumerate(_capacities(cycles, seed, lived), start=1))[::step]
    rows = [{"cycle": cycle, "discharge_capacity_ah": capacity} for cycle, capacity in readings]
    return {"nominal_capacity_ah": 1.1, "cycles": rows}


def _rates(
    url: str, path: str, seconds: int, headers: dict[str, str]
) -> tuple[list[float], list[int]]:
    """Requests a second, and the answer, for each length of history."""
    calls = [Call.json(path, _request(cycles)) for cycles in LENGTHS]
    with httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=60) as client:
        answers = [call.send(client).json()["rul_cycles"] for call in calls]
    loads = [
        apply_load(url, call, connections=CONNECTIONS, seconds=seconds, headers=headers)
        for call in calls
    ]
    return [load.per_second for load in loads], answers


def _peer_rates(
    settings: tuple[int, ...], store: str, seconds: int, expected: list[int]
) -> list[float]:
    port = free_port()
    url, command = (
        f"http://127.0.0.1:{port}",
        peer_command("benchmarks.battery_peer", port, *settings),
    )
    with running(command, {"QUARTET_STORE_URL": store, "OMP_NUM_THREADS": "1"}) as process:
        wait_until_answering(process, f"{url}/health")
        rates, answers = _rates(url, "/predict", seconds, {})
    if not np.allclose(answers, expected, atol=1):
        raise click.ClickException("LitServe gives other answers than Quartet.")
    return rates


def _references(stack: Stack, seconds: int) -> Iterator[list[object]]:
    for name, (cycles, step) in REFERENCES.items():
        alone = _request(cycles // 2, step=step)
        references = [_request(cycles, seed, 1.1, step) for seed in range(1, 21)]
        calls = [Call.json(PATH, body) for body in (alone, alone | {"references": references})]
        if len(calls[1].send(stack.client).json()["references_used"]) != len(references):
            raise click.ClickException("Some references did not count.")
        row: list[object] = [name]
        for connections in (1, CONNECTIONS):
            none, twenty = (
                apply_load(
                    stack.url, call, connections=connections, seconds=seconds, headers=stack.headers
                ).per_second
                for call in calls
            )
            row += [1000 / none, 1000 / twenty, none / twenty]
        yield row


def _fleets(stack: Stack) -> Iterator[list[object]]:
    service = stack.processes()["battery"]
    yield ["Idle", None, None, service.memory_info().rss / MEGABYTE]
    for cells in FLEETS:
        lines = (
            f"cell{cell},{cycle},{capacity},1.1\n"
            for cell in range(cells)
            for cycle, capacity in enumerate(
                _capacities(FLEET_CYCLES, cell, 0.6 + cell % 2 / 2), start=1
            )
        )
        table = "cell_id,cycle,discharge_capacity_ah,nominal_capacity_ah\n" + "".join(lines)
        seconds = []
        for same_batch in (False, True):
            started = time.perf_counter()
            reply = stack.client.post(
                "/v1/battery/batch", files={"file": table}, data={"same_batch": same_batch}
            )
            seconds.append(time.perf_counter() - started)
            if reply.text.count('"rul_cycles"') != cells:
                raise click.ClickException("Some cells of the fleet got no result.")
        status = Path(f"/proc/{service.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
        yield [f"{cells:,} cells", *seconds, peak / MEGABYTE]


@click.command()
@click.option("--seconds", default=2, show_default=True, help="Of load, for each figure.")
def main(seconds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = os.environ.get("QUARTET_STORE_URL", folder)
        with running_stack("battery", env={"QUARTET_STORE_URL": store}) as stack:
            fleets = list(_fleets(stack))
            ours, answers = _rates(stack.url, PATH, seconds, stack.headers)
            referenced = list(_references(stack, seconds))
        theirs = {one: _peer_rates(one, store, seconds, answers) for one in PEER_SETTINGS}
    rows: list[list[object]] = [["Quartet, through the gateway", *ours]]
    for (batch, workers, servers), rates in theirs.items():
        rows.append([f"LitServe: batch {batch}, workers {workers}, servers {servers}", *rates])
    rows.append(
        ["Quartet over the best", *(np.array(ours) / np.max(list(theirs.values()), axis=0))]
    )
    header = ["Server", *(f"{cycles:,} cycles" for cycles in LENGTHS)]
    print_table(f"Requests a second, {CONNECTIONS} connections", header, rows)
    header = [
        "Each reference",
        "None",
        "20",
        "Ratio",
        f"{CONNECTIONS} at once: none",
        "20",
        "Ratio",
    ]
    print_table("Milliseconds a request, by its references", header, referenced)
    header = ["Fleet", "Seconds", "With same_batch", "Peak MB"]
    print_table(f"Fleets, {FLEET_CYCLES} cycles a cell, half of them finished", header, fleets)


if __name__ == "__main__":
    main()
