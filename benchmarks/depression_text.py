"""Texts a second over HTTP: Quartet through its gateway, beside classifiers behind LitServe."""

import http.client
import json
import queue
import random
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks import harness
from benchmarks.depression_text_crisis import shipped_models
from core.cpu import usable_cores
from services.depression_text.crisis import CrisisModel
from trainer.backbones import fetch_backbone
from trainer.recipes.depression_text.corpus.sources import read_posts

LEAST_SECONDS = 3
BERT = ("google-bert/bert-base-uncased",)
OURS = ("sentence-transformers/all-MiniLM-L6-v2", "intfloat/e5-small-v2")

Body = dict[str, list[str]]
Work = list[tuple[list[Body], int]]  # Requests, and over how many connections.


class Peer(NamedTuple):
    name: str
    models: tuple[str, ...]
    workers: int


def rate(url: str, headers: Mapping[str, str], requests: list[Body], connections: int) -> float:
    """Texts a second, in whole passes. wrk could send only one body."""
    host, _, path = url.removeprefix("http://").partition("/")
    bodies: queue.SimpleQueue[str | None] = queue.SimpleQueue()

    def call() -> None:
        connection = http.client.HTTPConnection(host, timeout=600)
        while body := bodies.get():
            sent = {"Content-Type": "application/json", **headers}
            connection.request("POST", f"/{path}", body.encode(), sent)
            response = connection.getresponse()
            if not response.read() or response.status != 200:
                raise click.ClickException(f"{url} answered {response.status}.")
        connection.close()

    started, passes = time.perf_counter(), 0
    with ThreadPoolExecutor(connections) as pool:
        while not passes or time.perf_counter() - started < LEAST_SECONDS:
            for body in [*map(json.dumps, requests), *[None] * connections]:
                bodies.put(body)
            for caller in [pool.submit(call) for _ in range(connections)]:
                caller.result()
            passes += 1
    return passes * sum(len(one["texts"]) for one in requests) / (time.perf_counter() - started)


def peer_rates(peer: Peer, work: Work) -> list[float]:
    port, threads = harness.free_port(), max(1, usable_cores() // peer.workers)
    folders = [fetch_backbone(name)[0] for name in peer.models]
    arguments = (port, "bfloat16", peer.workers, threads, *folders)
    command = harness.peer_command("benchmarks.depression_text_peer", *arguments)
    with harness.running(command, {"OMP_NUM_THREADS": str(threads)}) as process:
        harness.wait_until_answering(process, f"http://127.0.0.1:{port}/health")
        url = f"http://127.0.0.1:{port}/predict"
        rate(url, {}, work[0][0][:4], peer.workers)  # Warms it up.
        return [rate(url, {}, *each) for each in work]


def with_passages(body: Body, crisis: CrisisModel) -> Body:
    pairs = zip(body["texts"], crisis.read(body["texts"]), strict=True)
    return body | {"passages": [text[slice(*one.span)] for text, read in pairs for one in read]}


@click.command()
@harness.data_option
@click.option("--posts", "count", default=48, show_default=True)
def main(data: Path, count: int) -> None:
    test = [post for post in read_posts(data / "text") if post.split == "test"]
    rng, sources = random.Random(0), ("reddit_2024", "depseverity", "ltedi")
    posts = rng.sample([post.text for post in test if post.source in sources], count)
    short = rng.sample([post.text for post in test if post.source == "goemotions"], 1000)
    singly = [{"texts": [post]} for post in posts]
    work: Work = [(singly, 1), (singly, 32), ([{"texts": short}], 1)]
    with harness.running_stack("depression-text") as stack:
        url = f"{stack.url}/v1/depression-text/classify"
        ours = [rate(url, stack.headers, *each) for each in work]
        megabytes = stack.processes()["depression-text"].memory_info().rss / 1e6
    crisis, cores = shipped_models().crisis, usable_cores()
    work = [([with_passages(one, crisis) for one in bodies], many) for bodies, many in work]
    rows: list[list[object]] = [["Quartet, through the gateway", *ours, None]]
    for peer in (
        Peer("BERT-base, one output", BERT, 1),
        Peer("The same, a worker a core", BERT, cores),
        Peer("Quartet's two backbones, on the same passages", OURS, 1),
        Peer("The same, a worker a core", OURS, cores),
    ):
        theirs = peer_rates(peer, work[:2] if peer.models == BERT else work)
        ratios = ", ".join(
            f"{mine / other:.1f}x" for mine, other in zip(ours, theirs, strict=False)
        )
        rows.append([peer.name, *[*theirs, None][: len(work)], ratios])
    words = sum(len(post.split()) for post in posts) / count
    harness.print_table(
        f"Texts a second ({count} posts, {words:.0f} words each); LitServe in bfloat16",
        ["Server", "Posts, 1 connection", "32", "1,000 comments a request", "Quartet's lead"],
        rows,
    )
    click.echo(f"\nThe service's process then held {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
