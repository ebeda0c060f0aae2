"""`/v1/battery` through the gateway, beside its networks in torch behind LitServe; and fleets."""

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

CONNECTIONS = 32
LENGTHS = (100, 400, 1500)
FLEETS = (1_000, 10_000)
FLEET_CYCLES = 100
# The largest batch, and the numbers of workers and of HTTP servers.
PEER_SETTINGS = ((1, 2, 1), (16, 1, 1), (16, 2, 2))
MEGABYTE = 1e6


def _capacities(cycles: int, seed: int) -> list[float]:
    """A made-up 1.1 Ah cell, at about half of its life."""
    rng = np.random.default_rng(seed)
    share = np.arange(1, cycles + 1) / cycles * rng.uniform(0.4, 0.6)
    health = 0.98 - 0.05 * share - 0.13 * share**5 + rng.normal(0, 2e-4, cycles)
    return [round(1.1 * one, 5) for one in health.tolist()]


def _request(cycles: int) -> dict[str, Any]:
    readings = enumerate(_capacities(cycles, cycles), start=1)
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


def _fleets(stack: Stack) -> Iterator[list[object]]:
    service = stack.processes()["battery"]
    yield ["Idle", None, service.memory_info().rss / MEGABYTE]
    for cells in FLEETS:
        lines = (
            f"cell{cell},{cycle},{capacity},1.1\n"
            for cell in range(cells)
            for cycle, capacity in enumerate(_capacities(FLEET_CYCLES, cell), start=1)
        )
        table = "cell_id,cycle,discharge_capacity_ah,nominal_capacity_ah\n" + "".join(lines)
        call = Call.upload("/v1/battery/batch", "fleet.csv", table.encode())
        started = time.perf_counter()
        reply = call.send(stack.client).raise_for_status()
        seconds = time.perf_counter() - started
        if reply.text.count('"rul_cycles"') != cells:
            raise click.ClickException("Some cells of the fleet got no result.")
        status = Path(f"/proc/{service.pid}/status").read_text()
        peak = int(status.partition("VmHWM:")[2].split()[0]) * 1024
        yield [f"{cells:,} cells", seconds, peak / MEGABYTE]


@click.command()
@click.option("--seconds", default=3, show_default=True, help="Of load, for each figure.")
def main(seconds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = os.environ.get("QUARTET_STORE_URL", folder)
        with running_stack("battery", env={"QUARTET_STORE_URL": store}) as stack:
            fleets = list(_fleets(stack))
            ours, answers = _rates(stack.url, "/v1/battery/predict", seconds, stack.headers)
        theirs = {one: _peer_rates(one, store, seconds, answers) for one in PEER_SETTINGS}
    rows: list[list[object]] = [["Quartet, through the gateway", *ours]]
    for (batch, workers, servers), rates in theirs.items():
        rows.append([f"LitServe: batch {batch}, workers {workers}, servers {servers}", *rates])
    rows.append(
        ["Quartet over the best", *(np.array(ours) / np.max(list(theirs.values()), axis=0))]
    )
    header = ["Server", *(f"{cycles:,} cycles" for cycles in LENGTHS)]
    print_table(f"Requests a second, {CONNECTIONS} connections", header, rows)
    print_table(f"Fleets, {FLEET_CYCLES} cycles a cell", ["Fleet", "Seconds", "Peak MB"], fleets)


if __name__ == "__main__":
    main()
