"""The extractive method against sumy, which is a library and so pays for no HTTP."""

import asyncio
import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean
from urllib.parse import urlsplit

import click

from benchmarks.harness import Stack, data_option, print_table, run_peer, running_stack
from benchmarks.harness.stack import STORE
from core.cpu import usable_cores
from services.summarizer.corpus import Article, read_articles
from services.summarizer.engine import Engine
from services.summarizer.rouge import average, rouge
from services.summarizer.schemas import SummarizeRequest
from services.summarizer.words import count_words, first_words

SUMY_SENTENCES = 2  # Its best ROUGE on these short references.
LONG_WORDS = (1_000, 10_000, 100_000)
LONGEST_FOR_SUMY = 10_000
FILE_REPEATS = 8
ROUNDS = 3  # Taken in turns, as a shared machine's speed drifts. Each system's best one counts.


@click.command()
@data_option
@click.option("--articles", "count", default=100, show_default=True)
def main(data: Path, count: int) -> None:
    articles = read_articles([data / "summaries" / "cnndm_validation.jsonl.gz"])
    texts = [article.text for article in articles[:count]]
    joined = " ".join(article.text for article in articles)
    long_texts = {words: first_words(joined, words) for words in LONG_WORDS}

    with running_stack("summarizer") as stack:
        _wait_for_bart(stack)
        _file(stack, texts)
        _quartet(stack, texts)
        file_seconds = _file(stack, texts * FILE_REPEATS)
        rounds = [
            {
                "Quartet, as a library": asyncio.run(_in_process(texts)),
                "Quartet, through the gateway": _quartet(stack, texts),
            }
            | _sumy(texts)
            for _ in range(ROUNDS)
        ]
        ours = {
            words: min(_quartet(stack, [text])[0] for _ in range(ROUNDS))
            for words, text in long_texts.items()
        }
    results = {name: min(one[name] for one in rounds) for name in rounds[0]}
    cores, rows_in_file = usable_cores(), FILE_REPEATS * count
    with ThreadPoolExecutor(cores) as pool:
        shared = list(pool.map(_sumy, [texts] * cores))
    print_table(
        f"{count} articles, one at a time",
        ["Method", "ms an article", "Words", "ROUGE-1", "ROUGE-2", "ROUGE-L"],
        [
            [name, 1000 * took / count, *_quality(made, articles)]
            for name, (took, made) in results.items()
        ],
    )
    rows = []
    for words, text in long_texts.items():
        peers = _sumy([text]).values() if words <= LONGEST_FOR_SUMY else []
        rows.append([words, 1000 * ours[words], min((1000 * t for t, _ in peers), default=None)])
    print_table("One long text", ["Words", "Quartet, ms", "sumy's fastest, ms"], rows)
    sumy = min(
        max(took for took, _ in runs)
        for runs in zip(*(one.values() for one in shared), strict=True)
    )
    print_table(
        f"A file of {rows_in_file} articles, on {cores} cores",
        ["Method", "Articles a second"],
        [
            ["Quartet, through the gateway", rows_in_file / file_seconds],
            ["sumy's fastest, a process a core", cores * count / sumy],
        ],
    )


def _wait_for_bart(stack: Stack) -> None:
    """It loads in the background, which would disturb the timing."""
    request = {"text": "She said that it rained.", "method": "hybrid"}
    stack.client.post("/v1/summarizer/summarize", json=request)


def _quartet(stack: Stack, texts: list[str]) -> tuple[float, list[str]]:
    """With the standard library's client, as httpx's own work would be a good part of the time."""
    headers, summaries = stack.headers | {"Content-Type": "application/json"}, []
    with closing(HTTPConnection(urlsplit(stack.url).netloc)) as connection:
        start = time.perf_counter()
        for text in texts:
            body = json.dumps({"text": text}).encode()
            connection.request("POST", "/v1/summarizer/summarize", body, headers)
            summaries.append(json.load(connection.getresponse())["summary"])
        return time.perf_counter() - start, summaries


def _file(stack: Stack, texts: list[str]) -> float:
    content = "\n".join(json.dumps({"text": text}) for text in texts).encode()
    start = time.perf_counter()
    reply = stack.client.post("/v1/summarizer/batch", files={"file": ("a.jsonl", content)})
    took = time.perf_counter() - start
    if reply.raise_for_status().text.count('"summary"') != len(texts):
        raise click.ClickException("Some rows have no summary.")
    return took


async def _in_process(texts: list[str]) -> tuple[float, list[str]]:
    os.environ.setdefault("QUARTET_STORE_URL", str(STORE))
    engine = Engine()
    await engine.summarize(SummarizeRequest(text=texts[0]))
    start = time.perf_counter()
    summaries = [(await engine.summarize(SummarizeRequest(text=one))).summary for one in texts]
    return time.perf_counter() - start, summaries


def _sumy(texts: list[str]) -> dict[str, tuple[float, list[str]]]:
    results = run_peer("benchmarks.summarizer_sumy_peer", SUMY_SENTENCES, given=texts)
    return {f"sumy {name}": (one["seconds"], one["summaries"]) for name, one in results.items()}


def _quality(summaries: list[str], articles: list[Article]) -> list[float]:
    pairs = zip(summaries, articles, strict=False)
    scores = average(rouge(summary, article.summary) for summary, article in pairs)
    figures = [100 * scores[metric].f for metric in ("rouge1", "rouge2", "rougeL")]
    return [fmean(map(count_words, summaries)), *figures]


if __name__ == "__main__":
    main()
