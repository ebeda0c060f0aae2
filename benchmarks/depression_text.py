"""Posts a second over HTTP: Quartet through its gateway, beside classifiers behind LitServe."""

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
from benchmarks.harness.stack import STORE
from core.cpu import usable_cores
from core.settings import Settings
from core.store import ModelStore
from services.depression_text.model import MODEL_NAME
from trainer.backbones import fetch_backbone
from trainer.recipes.depression_text.corpus.sources import read_posts

CONNECTIONS = (1, 32)
LEAST_SECONDS = 3
BERT, MINILM = "google-bert/bert-base-uncased", "sentence-transformers/all-MiniLM-L6-v2"


class Peer(NamedTuple):
    name: str
    model: str
    dtype: str
    workers: int
    batch: int = 1


def rate(url: str, headers: Mapping[str, str], posts: list[str], connections: int) -> float:
    """Whole passes over the same posts, one a request. wrk could send only one body."""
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
            for body in [*(json.dumps({"texts": [post]}) for post in posts), *[None] * connections]:
                bodies.put(body)
            for caller in [pool.submit(call) for _ in range(connections)]:
                caller.result()
            passes += 1
    return passes * len(posts) / (time.perf_counter() - started)


def rates(url: str, headers: Mapping[str, str], posts: list[str]) -> list[float]:
    return [rate(url, headers, posts, connections) for connections in CONNECTIONS]


def peer_rates(peer: Peer, posts: list[str]) -> list[float]:
    port, threads = harness.free_port(), max(1, usable_cores() // peer.workers)
    arguments = (port, peer.model, peer.dtype, peer.workers, threads, peer.batch)
    command = harness.peer_command("benchmarks.depression_text_peer", *arguments)
    limits = dict.fromkeys(("OMP_NUM_THREADS", "QUARTET_THREADS"), str(threads))
    with harness.running(command, limits) as process:
        harness.wait_until_answering(process, f"http://127.0.0.1:{port}/health")
        return rates(f"http://127.0.0.1:{port}/predict", {}, posts)


@click.command()
@harness.data_option
@click.option("--posts", "count", default=48, show_default=True)
def main(data: Path, count: int) -> None:
    sources = ("reddit_2024", "depseverity", "ltedi")
    pool = [p.text for p in read_posts(data / "text") if p.source in sources and p.split == "test"]
    posts = random.Random(0).sample(pool, count)
    with harness.running_stack("depression-text") as stack:
        ours = rates(f"{stack.url}/v1/depression-text/classify", stack.headers, posts)
        megabytes = stack.processes()["depression-text"].memory_info().rss / 1e6
        version = stack.client.post("/v1/depression-text/classify", json={"texts": ["Hello"]})
    store = ModelStore.from_settings(Settings(store_url=Settings().store_url or str(STORE)))
    exported, _ = store.fetch(MODEL_NAME, version.json()["model_version"])
    bert, minilm = (str(fetch_backbone(name)[0]) for name in (BERT, MINILM))
    cores = usable_cores()
    peers = [
        Peer("BERT-base, transformers pipeline", bert, "float32", 1),
        Peer("BERT-base in bfloat16", bert, "bfloat16", 1),
        Peer("MiniLM, transformers pipeline, batches of 4", minilm, "float32", 1, 4),
        Peer("MiniLM in bfloat16, batches of 4", minilm, "bfloat16", 1, 4),
        Peer("MiniLM in bfloat16, a worker a core, no batches", minilm, "bfloat16", cores),
        Peer("Quartet's ONNX file and code, a worker a core", str(exported), "int8", cores),
    ]
    rows: list[list[object]] = [["Quartet, through the gateway", *ours, None, None]]
    for peer in peers:
        theirs = peer_rates(peer, posts)
        ratios = [f"{mine / other:.1f}x" for mine, other in zip(ours, theirs, strict=True)]
        rows.append([f"LitServe: {peer.name}", *theirs, *ratios])
    words = sum(len(post.split()) for post in posts) / count
    harness.print_table(
        f"Posts a second ({count} Reddit posts, {words:.0f} words on average)",
        ["Server", "1 connection", "32 connections", "Quartet's lead at 1", "at 32"],
        rows,
    )
    click.echo(f"\nThe service's process then held {megabytes:.0f} MB.")


if __name__ == "__main__":
    main()
