"""One key's small requests, while another sends the same service its most costly inputs."""

import contextlib
import socket
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import click
import httpx
import numpy as np

from benchmarks.harness import Call, Stack, apply_load, print_table, running_stack
from benchmarks.harness.heavy import Heavy, heavy_inputs
from benchmarks.harness.memory import watching_growth
from benchmarks.harness.samples import Sample, samples
from core.catalog import SERVICES

MOST_TIMES_IDLE = 10
MOST_GROWTH_MB = 500
SETTLE_SECONDS = 1


def _p99(client: httpx.Client, call: Call, seconds: float, period: float) -> float:
    """In milliseconds. A slow reply also counts for each request that fell due during it."""
    end, waits = time.perf_counter() + seconds, list[float]()
    while (sent := time.perf_counter()) < end:
        call.send(client).raise_for_status()
        wait = time.perf_counter() - sent
        waits += np.arange(wait, 0, -period).tolist()
        time.sleep(max(0, period - wait))
    return 1000 * float(np.percentile(waits, 99))


def _wait_until_idle(stack: Stack, heavy: Heavy) -> None:
    service = stack.processes()[heavy.call.path.split("/")[2]]
    while service.cpu_percent(0.5) > 5:
        pass


@contextlib.contextmanager
def _stalled(stack: Stack, heavy: Heavy) -> Iterator[None]:
    path, body, kind, _ = heavy.call
    headers = stack.headers | {"Host": "x", "Content-Type": kind, "Content-Length": str(len(body))}
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with contextlib.ExitStack() as opened:
        for _ in range(heavy.connections):
            caller = opened.enter_context(socket.socket())
            caller.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
            caller.connect(("127.0.0.1", stack.client.base_url.port))
            caller.sendall(f"POST {path} HTTP/1.1\r\n{head}\r\n".encode() + body)
        _wait_until_idle(stack, heavy)  # Every buffer on the way is then full.
        yield


@contextlib.contextmanager
def _repeated(stack: Stack, heavy: Heavy, seconds: int) -> Iterator[None]:
    """Sent again as soon as it is answered. At the end its caller leaves."""
    with ThreadPoolExecutor(1) as thread:
        load = thread.submit(
            apply_load,
            stack.url,
            heavy.call,
            connections=heavy.connections,
            seconds=seconds,
            headers=stack.headers,
        )
        yield
        if load.result().failed and heavy.is_valid:
            raise click.ClickException(f"This was refused: {heavy.name}.")


def _small_requests(every: list[Sample], service: str, heavy: Heavy) -> list[Sample]:
    small = [one for one in every if f"/{service}/" in one.call.path and not one.is_large]
    if heavy.stalls:
        return [small[0], next(one for one in small if one.call.path.endswith("/batch"))]
    return [small[0], *([next(one for one in small if one.generates)] if heavy.generates else [])]


def _measure(
    stack: Stack, other: httpx.Client, heavy: Heavy, sample: Sample, seconds: int
) -> list[object]:
    click.echo(f"{heavy.name}, beside {sample.call.path}", err=True)
    alone = min(sample.call.send(other).raise_for_status().elapsed for _ in range(3))
    period = max(0.01, 4 * alone.total_seconds())
    seconds *= 4 if sample.generates else 1
    _wait_until_idle(stack, heavy)  # A model may be loading, or the last input still at work.
    idle = _p99(other, sample.call, seconds / 2, period)
    with watching_growth(stack.supervisor) as growth:
        with _stalled(stack, heavy) if heavy.stalls else _repeated(stack, heavy, seconds):
            busy = _p99(other, sample.call, seconds, period)
        time.sleep(SETTLE_SECONDS)
        megabytes = growth() // 10**6
    is_met = busy <= MOST_TIMES_IDLE * idle and megabytes <= MOST_GROWTH_MB
    small = f"{sample.call.path}, {sample.input}"
    return [heavy.name, small, idle, busy, busy / idle, megabytes, "yes" if is_met else "NO"]


@click.command(help=__doc__)
@click.argument("services", nargs=-1, type=click.Choice(list(SERVICES)))
@click.option("--seconds", default=4, show_default=True, help="How long each input is sent for.")
@click.option("--bart/--no-bart", default=True, show_default=True)
def main(services: tuple[str, ...], seconds: int, bart: bool) -> None:
    rows = []
    with running_stack(*services) as stack:
        key = stack.client.post("/v1/keys", json={"name": "other", "rate_limit_per_minute": None})
        headers = {"X-API-Key": key.raise_for_status().json()["key"]}
        every = samples(stack.client.get("/openapi.json").json())
        with httpx.Client(
            base_url=stack.url, headers=headers, timeout=300, trust_env=False
        ) as other:
            for service in services or SERVICES:
                for heavy in heavy_inputs(service):
                    if bart or not heavy.generates:
                        small = _small_requests(every, service, heavy)
                        rows += [_measure(stack, other, heavy, one, seconds) for one in small]
    print_table(
        f"The other key's p99: within {MOST_TIMES_IDLE} times idle, and {MOST_GROWTH_MB} MB?",
        ["One key sends", "Another asks", "Idle, ms", "Busy, ms", "Ratio", "Growth, MB", "Met"],
        rows,
    )
    if any(row[-1] != "yes" for row in rows):
        raise SystemExit(1)


if __name__ == "__main__":
    main()
