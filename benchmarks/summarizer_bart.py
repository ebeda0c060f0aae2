"""Seconds an article of `abstractive`, checked, beside CTranslate2: alone and under load."""

import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path

import click

from benchmarks.harness import Stack, data_option, peer_command, print_table, running_stack
from benchmarks.summarizer_bart_peer import CHECKPOINT, Summarize
from core.cpu import usable_cores
from services.summarizer.bart.vocabulary import load_vocabulary
from services.summarizer.corpus import Article, read_articles
from services.summarizer.examples import EXAMPLES
from trainer.backbones import fetch_backbone

WINDOW = 1022
CALLERS = 8
BEAMS = 4
PATH = "/v1/summarizer/summarize"

System = Callable[[list[str], int], object]
Case = tuple[int, int, System, dict[str, System]]  # Articles, beams, the peer, and ours by name.


def fitting_articles(data: Path, count: int) -> list[Article]:
    """The first articles that BART reads whole, so that every system has the same input."""
    vocabulary = load_vocabulary(fetch_backbone(CHECKPOINT)[0])
    articles = read_articles([data / "summaries" / "cnndm_validation.jsonl.gz"])
    return list(islice((a for a in articles if len(vocabulary.encode(a.text)) <= WINDOW), count))


@contextlib.contextmanager
def running_peer(workers: int) -> Iterator[Summarize]:
    command = peer_command("benchmarks.summarizer_bart_peer", workers, usable_cores() // workers)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def summarize(texts: list[str], beams: int) -> list[str]:
            assert peer.stdin and peer.stdout
            peer.stdin.write(json.dumps({"texts": texts, "beams": beams}).encode() + b"\n")
            peer.stdin.flush()
            return list(json.loads(peer.stdout.readline()))

        summarize([], 1)  # The first run converts the checkpoint, which two must not do at once.
        yield summarize


def ask(stack: Stack, callers: int, method: str, texts: list[str], beams: int) -> None:
    def one(text: str) -> None:
        reply = stack.client.post(PATH, json={"text": text, "method": method, "beams": beams})
        warnings = [warning["code"] for warning in reply.raise_for_status().json()["warnings"]]
        if "meaning_not_checked" in warnings:
            raise click.ClickException("The checker is not live.")

    with ThreadPoolExecutor(callers) as threads:
        list(threads.map(one, texts))


def send_file(stack: Stack, texts: list[str], beams: int) -> None:
    rows = "\n".join(json.dumps({"text": text}) for text in texts)
    fields = {"method": "abstractive", "beams": beams}
    reply = stack.client.post(
        "/v1/summarizer/batch", data=fields, files={"file": ("a.jsonl", rows)}
    )
    if reply.raise_for_status().text.count('"result"') != len(texts):
        raise click.ClickException("A row got no summary.")


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started_at = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started_at


def in_turns(systems: list[System], texts: list[str], beams: int, rounds: int) -> list[float]:
    """Each one's least seconds an article. They take turns, as a shared machine's speed drifts."""
    times = [[seconds(system, texts, beams) for system in systems] for _ in range(rounds)]
    return [min(own) / len(texts) for own in zip(*times, strict=True)]


def beside_a_long_job(stack: Stack, texts: list[str]) -> list[list[object]]:
    """Another key's short requests, idle and while BART works on 100,000 words."""
    key = stack.client.post("/v1/keys", json={"name": "other", "scopes": ["admin"]}).json()["key"]

    def short(method: str) -> None:
        body, headers = (
            {"text": EXAMPLES["en"], "method": method},
            {"Authorization": f"Bearer {key}"},
        )
        stack.client.post(PATH, json=body, headers=headers).raise_for_status()

    methods = "extractive", "abstractive"
    idle = [seconds(short, method) for method in methods]
    long = " ".join(" ".join(texts).split()[:100_000])
    job = {"text": long, "method": "hybrid", "max_words": 5000, "stream": True}
    with stack.client.stream("POST", PATH, json=job) as reply:
        lines = reply.raise_for_status().iter_lines()
        next(line for line in lines if line.startswith("data"))
        busy = [seconds(short, method) for method in methods]
    return [[method, 1000 * a, 1000 * b] for method, a, b in zip(methods, idle, busy, strict=True)]


def peak_megabytes(stack: Stack) -> int:
    status = Path(f"/proc/{stack.processes()['summarizer'].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


@click.command()
@data_option
@click.option("--articles", default=32, show_default=True, help="For greedy decoding under load.")
@click.option("--alone", default=6, show_default=True, help="Articles for one caller.")
@click.option("--with-beams", default=8, show_default=True, help="Articles for beam search.")
@click.option("--rounds", default=2, show_default=True, help="Each system's best one counts.")
def main(data: Path, articles: int, alone: int, with_beams: int, rounds: int) -> None:
    """Quartet is timed through the gateway, and CTranslate2 int8 as a library."""
    warm_up, *texts = [article.text for article in fitting_articles(data, 301)]
    with (
        running_stack("summarizer") as stack,
        running_peer(1) as all_cores,
        running_peer(usable_cores()) as worker_a_core,
    ):

        def one_by_one(texts: list[str], beams: int) -> None:
            for text in texts:
                all_cores([text], beams)

        single, loaded = (partial(ask, stack, callers, "abstractive") for callers in (1, CALLERS))
        for system in (single, all_cores, worker_a_core):
            system([warm_up[:600]], 1)
        hybrid, file = partial(ask, stack, 1, "hybrid"), partial(send_file, stack)
        cases: list[Case] = [
            (alone, 1, one_by_one, {"One caller": single, "One caller, `hybrid`": hybrid}),
            (articles, 1, worker_a_core, {f"{CALLERS} callers": loaded, "A file": file}),
            (with_beams // 2, BEAMS, one_by_one, {"One caller": single}),
            (with_beams, BEAMS, worker_a_core, {f"{CALLERS} callers": loaded}),
        ]
        rows: list[list[object]] = []
        for count, beams, peer, ours in cases:
            if count:
                theirs, *own = in_turns([peer, *ours.values()], texts[:count], beams, rounds)
                for name, took in zip(ours, own, strict=True):
                    rows.append([name, beams, count, took, theirs, theirs / took])
        waits = beside_a_long_job(stack, texts)
        if with_beams:
            loaded(sorted(texts, key=len)[-with_beams:], 5)
        peak = peak_megabytes(stack)

    header = ["Load", "Beams", "Articles", "Quartet", "CTranslate2", "Times as fast"]
    print_table("Seconds an article. Under load, CTranslate2 has a worker a core", header, rows)
    print_table("Another key's short request, ms", ["Method", "Idle", "Beside a long job"], waits)
    click.echo(f"\nThe service's peak memory, with 5 beams on the longest articles: {peak:,} MB")


if __name__ == "__main__":
    main()
