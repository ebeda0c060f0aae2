"""Seconds per article of `abstractive` and `hybrid`, beside CTranslate2 and transformers."""

import contextlib
import json
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean

import click

from benchmarks.harness import Stack, data_option, peer_command, print_table, running_stack
from benchmarks.summarizer_bart_peer import CHECKPOINT, Summarize
from core.cpu import usable_cores
from services.summarizer.bart.vocabulary import load_vocabulary
from services.summarizer.corpus import Article, read_articles
from trainer.backbones import fetch_backbone

WINDOW = 1022
PEERS = ("CTranslate2 int8, beam 4", "CTranslate2 int8, greedy", "transformers, beam 4")


def fitting_articles(data: Path, count: int) -> list[Article]:
    """The first articles that BART reads whole, so that every system has the same input."""
    vocabulary = load_vocabulary(fetch_backbone(CHECKPOINT)[0])
    articles = read_articles([data / "summaries" / "cnndm_validation.jsonl.gz"])
    return list(islice((a for a in articles if len(vocabulary.encode(a.text)) <= WINDOW), count))


@contextlib.contextmanager
def running_peer(name: str) -> Iterator[Summarize]:
    command = peer_command("benchmarks.summarizer_bart_peer", name, usable_cores())
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as peer:

        def summarize(texts: list[str], beams: int) -> list[str]:
            assert peer.stdin and peer.stdout
            peer.stdin.write(json.dumps({"texts": texts, "beams": beams}).encode() + b"\n")
            peer.stdin.flush()
            return list(json.loads(peer.stdout.readline()))

        yield summarize


def ask(stack: Stack, text: str, **fields: object) -> object:
    reply = stack.client.post("/v1/summarizer/summarize", json={"text": text, **fields})
    return reply.raise_for_status().json()["summary"]


def seconds(system: Callable[[str], object], text: str) -> float:
    started_at = time.perf_counter()
    system(text)
    return time.perf_counter() - started_at


def peak_megabytes(stack: Stack) -> int:
    status = Path(f"/proc/{stack.processes()['summarizer'].pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 // 10**6


@click.command()
@data_option
@click.option("--articles", default=20, show_default=True)
@click.option(
    "--slow-every",
    default=5,
    show_default=True,
    help="transformers and Quartet's beam search get every Nth article.",
)
def main(data: Path, articles: int, slow_every: int) -> None:
    """Quartet is timed through the gateway. The systems take turns on each article."""
    warm_up, *texts = [article.text for article in fitting_articles(data, articles + 1)]
    with (
        running_stack("summarizer") as stack,
        running_peer("ctranslate2") as ctranslate2,
        running_peer("transformers") as transformers,
    ):
        quick: dict[str, Callable[[str], object]] = {
            "abstractive": partial(ask, stack, method="abstractive"),
            "hybrid": partial(ask, stack, method="hybrid"),
            PEERS[0]: lambda text: ctranslate2([text], 4),
            PEERS[1]: lambda text: ctranslate2([text], 1),
        }
        systems: dict[str, Callable[[str], object]] = {
            **quick,
            "abstractive, beam 4": partial(ask, stack, method="abstractive", beams=4),
            PEERS[2]: lambda text: transformers([text], 4),
        }
        for system in quick.values():
            system(warm_up[:600])
        transformers([warm_up[:200]], 1)
        times: dict[str, dict[int, float]] = {name: {} for name in systems}
        for number, text in enumerate(texts):
            for name, system in (quick if number % slow_every else systems).items():
                times[name][number] = seconds(system, text)
                click.echo(f"Article {number + 1}, {name}: {times[name][number]:.2f} s", err=True)
        ask(stack, max(texts, key=len), method="abstractive", beams=5)
        peak = peak_megabytes(stack)

    def speed_up(name: str, peer: str) -> float:
        shared = times[name].keys() & times[peer].keys()
        return sum(times[peer][n] for n in shared) / sum(times[name][n] for n in shared)

    print_table(
        "Seconds per article, and times as fast as each peer on the same articles",
        ["System", "Articles", "Seconds", *PEERS],
        [
            [name, len(own), fmean(own.values()), *(speed_up(name, peer) for peer in PEERS)]
            for name, own in times.items()
        ],
    )
    click.echo(f"\nThe service's peak memory, with 5 beams on the longest article: {peak:,} MB")


if __name__ == "__main__":
    main()
