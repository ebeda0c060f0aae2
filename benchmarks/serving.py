"""`/v1/phq9/score` through the gateway, beside the same function in LitServe and BentoML."""

import contextlib
import tempfile
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import click
import httpx
import psutil

from benchmarks.harness import (
    Call,
    Load,
    apply_load,
    free_port,
    peer_command,
    print_table,
    running,
    running_stack,
    wait_until_answering,
)

FORM = {"answers": [1, 2, 1, 0, 2, 1, 0, 1, 0]}
OURS = Call.json("/v1/phq9/score", FORM)
THEIRS = Call.json("/predict", FORM)
CONNECTIONS = 32


class Peer(NamedTuple):
    name: str
    settings: tuple[str, ...]


# Each peer is tried in all of these, and timed in its fastest.
LITSERVE = [
    *(Peer("LitServe", (mode, "2", "zmq")) for mode in ("plain", "batched", "async")),
    Peer("LitServe", ("batched", "1", "zmq")),
    Peer("LitServe", ("batched", "2", "default")),
]
BENTOML = [Peer("BentoML", (server, "2")) for server in ("serve", "uvicorn")]


def _command(peer: Peer, port: int) -> list[str]:
    if peer.name == "LitServe":
        return peer_command("benchmarks.serving_litserve_peer", port, *peer.settings)
    module, address = "benchmarks.serving_bentoml_peer", ("--host=127.0.0.1", f"--port={port}")
    server, workers = peer.settings
    if server == "serve":
        return peer_command("bentoml", "serve", f"{module}:Scorer", *address)
    options = ("--factory", "--no-access-log", f"--workers={workers}")
    return peer_command("uvicorn", f"{module}:Scorer.to_asgi", *options, *address)


@contextlib.contextmanager
def _serving(peer: Peer, expected: Any) -> Iterator[tuple[str, psutil.Process]]:
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with tempfile.TemporaryDirectory() as home:
        env = {"WORKERS": peer.settings[1], "BENTOML_HOME": home, "BENTOML_DO_NOT_TRACK": "true"}
        with (
            running(_command(peer, port), env) as process,
            httpx.Client(base_url=url, trust_env=False) as client,
        ):
            wait_until_answering(process, url + ("/health" if peer in LITSERVE else "/readyz"))
            if THEIRS.send(client).json() != expected:
                raise click.ClickException(f"{peer.name} gives another answer than Quartet.")
            time.sleep(1)  # Until its second process listens too.
            yield url, psutil.Process(process.pid)


class Round(NamedTuple):
    load: Load
    # Of all the server's processes. Unlike a rate, it means much the same on a busy machine.
    microseconds: float


def _processor_seconds(server: psutil.Process) -> float:
    return float(
        sum(sum(one.cpu_times()[:2]) for one in [server, *server.children(recursive=True)])
    )


def _measure(
    url: str, server: psutil.Process, seconds: int, headers: dict[str, str] | None = None
) -> Round:
    before, call = _processor_seconds(server), OURS if headers else THEIRS
    load = apply_load(url, call, connections=CONNECTIONS, seconds=seconds, headers=headers)
    return Round(load, 1e6 * (_processor_seconds(server) - before) / max(1, load.answered))


def _fastest(peers: list[Peer], expected: Any) -> Peer:
    rates = {}
    for peer in peers:
        with _serving(peer, expected) as server:
            _measure(*server, 1)
            load, microseconds = _measure(*server, 2)
        rates[peer] = load.per_second
        figures = f"{load.per_second:,.0f}/s, {microseconds:,.0f} µs each"
        click.echo(f"{peer.name} {' '.join(peer.settings)}: {figures}", err=True)
    return max(rates, key=rates.__getitem__)


@click.command(help=__doc__)
@click.option("--seconds", default=5, show_default=True, help="The length of one round.")
@click.option("--rounds", default=3, show_default=True)
def main(seconds: int, rounds: int) -> None:
    with running_stack("phq9") as stack:
        expected = OURS.send(stack.client).raise_for_status().json()
        peers = [_fastest(LITSERVE, expected), _fastest(BENTOML, expected)]
        _measure(stack.url, stack.supervisor, 1, stack.headers)
        ours = [
            _measure(stack.url, stack.supervisor, seconds, stack.headers) for _ in range(rounds)
        ]
    results = {"Quartet, through the gateway": ours}
    for peer in peers:  # One at a time, as an idle peer may poll.
        with _serving(peer, expected) as server:
            _measure(*server, 1)
            name = f"{peer.name} ({', '.join(peer.settings)})"
            results[name] = [_measure(*server, seconds) for _ in range(rounds)]

    middle = {name: sorted(loads)[rounds // 2] for name, loads in results.items()}
    our_rate = sorted(ours)[rounds // 2].load.per_second
    print_table(
        f"Scoring a PHQ-9 at {CONNECTIONS} connections, the median of {rounds} rounds",
        ["Server", "Requests/s", "p50 ms", "p99 ms", "Failed", "CPU µs each", "Quartet's ratio"],
        (
            [name, one.per_second, one.p50, one.p99, one.failed, cpu, our_rate / one.per_second]
            for name, (one, cpu) in middle.items()
        ),
    )


if __name__ == "__main__":
    main()
