"""The extractive method against sumy, which is a library and so pays for no HTTP."""

import asyncio
import os
import time
from itertools import accumulate
from pathlib import Path
from statistics import fmean

import click

from benchmarks.harness import Stack, data_option, print_table, run_peer, running_stack
from benchmarks.harness.stack import STORE
from core.tables import open_table
from services.summarizer.corpus import Article, read_articles
from services.summarizer.engine import Engine
from services.summarizer.lexicon import Language
from services.summarizer.rouge import average, rouge
from services.summarizer.schemas import SummarizeRequest
from services.summarizer.sentences import split
from services.summarizer.words import count_words, first_words

SUMY_SENTENCES = 2  # Its best ROUGE on these short references.
LONG_WORDS = (1_000, 10_000, 100_000)
LONGEST_FOR_SUMY = 10_000
TREEBANKS: dict[str, Language] = {"en_ewt": "en", "id_csui": "id", "id_gsd": "id"}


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
        _quartet(stack, texts[:5])
        results = {
            "Quartet, as a library": asyncio.run(_in_process(texts)),
            "Quartet, through the gateway": _quartet(stack, texts),
        } | _sumy(texts)
        ours = {words: _quartet(stack, [text])[0] for words, text in long_texts.items()}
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
    print_table(
        "Sentence boundaries",
        ["Treebank", "Precision", "Recall"],
        [[name, *_boundary_scores(data, name, language)] for name, language in TREEBANKS.items()],
    )


def _boundary_scores(data: Path, treebank: str, language: Language) -> tuple[float, float]:
    hits = found = wanted = 0
    with open_table(data / "summaries" / f"sentsplit_{treebank}.jsonl.gz") as table:
        for row in table:
            text = table.text(row, table.require("text"))
            sentences = table.json(row, table.require("sentences"))
            gold = set(accumulate(map(_ink, sentences[:-1])))
            ours = {_ink(text[: sentence.end]) for sentence in split(text, language)[:-1]}
            hits, found, wanted = hits + len(gold & ours), found + len(ours), wanted + len(gold)
    return hits / found, hits / wanted


def _ink(text: str) -> int:
    """A position that white space does not move."""
    return len("".join(text.split()))


def _wait_for_bart(stack: Stack) -> None:
    """It loads in the background, which would disturb the timing."""
    request = {"text": "She said that it rained.", "method": "hybrid"}
    stack.client.post("/v1/summarizer/summarize", json=request)


def _quartet(stack: Stack, texts: list[str]) -> tuple[float, list[str]]:
    start = time.perf_counter()
    replies = [stack.client.post("/v1/summarizer/summarize", json={"text": one}) for one in texts]
    summaries = [reply.raise_for_status().json()["summary"] for reply in replies]
    return time.perf_counter() - start, summaries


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
