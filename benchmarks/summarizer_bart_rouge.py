"""ROUGE of `abstractive` and `hybrid` beside CTranslate2's at beam 4, on the same articles."""

import asyncio
import json
from pathlib import Path
from statistics import fmean, stdev

import click

from benchmarks.harness import data_option, print_table
from benchmarks.harness.options import CHECKOUT
from benchmarks.summarizer_bart import fitting_articles, running_peer
from services.summarizer.corpus import Article
from services.summarizer.engine import Engine
from services.summarizer.rouge import rouge
from services.summarizer.schemas import Method, SummarizeRequest
from services.summarizer.words import count_words, first_words

PEER_SUMMARIES = CHECKOUT / ".cache" / "bart-large-cnn-ctranslate2-beam4.jsonl"
PEER = "CTranslate2 int8, beam 4"
PEER_BATCH = 8
METHODS: tuple[Method, ...] = ("abstractive", "hybrid")
METRICS = ("rouge1", "rouge2", "rougeL")


def peer_summaries(articles: list[Article]) -> list[str]:
    """Kept between runs, and resumed if stopped."""
    PEER_SUMMARIES.parent.mkdir(exist_ok=True)
    with PEER_SUMMARIES.open("a+") as file:
        file.seek(0)
        known = {row["id"]: row["summary"] for row in map(json.loads, file)}
        missing = sorted((a for a in articles if a.id not in known), key=lambda a: len(a.text))
        if missing:
            with running_peer("ctranslate2") as summarize:
                for start in range(0, len(missing), PEER_BATCH):
                    batch = missing[start : start + PEER_BATCH]
                    written = summarize([article.text for article in batch], 4)
                    for article, summary in zip(batch, written, strict=True):
                        known[article.id] = summary
                        print(json.dumps({"id": article.id, "summary": summary}), file=file)
                    file.flush()
    return [known[article.id] for article in articles]


async def our_summaries(articles: list[Article]) -> dict[str, list[str]]:
    engine = Engine()
    return {
        method: [
            (await engine.summarize(SummarizeRequest(text=article.text, method=method))).summary
            for article in articles
        ]
        for method in METHODS
    }


@click.command()
@data_option
@click.option("--articles", "count", default=200, show_default=True)
def main(data: Path, count: int) -> None:
    """Uses the live models of `quartet prepare`, with the service's checks and default lengths."""
    articles = fitting_articles(data, count)
    summaries = {PEER: peer_summaries(articles), **asyncio.run(our_summaries(articles))}
    summaries["first words, as many as abstractive"] = [
        first_words(article.text, count_words(summary))
        for article, summary in zip(articles, summaries["abstractive"], strict=True)
    ]
    scores = {
        name: [rouge(text, one.summary) for text, one in zip(texts, articles, strict=True)]
        for name, texts in summaries.items()
    }

    def cell(name: str, metric: str) -> str:
        own, peer = ([100 * each[metric].f for each in scores[key]] for key in (name, PEER))
        gaps = [ours - theirs for ours, theirs in zip(own, peer, strict=True)]
        margin = 1.96 * stdev(gaps) / len(gaps) ** 0.5
        return f"{fmean(own):.1f}" + (f" ({fmean(gaps):+.1f} ± {margin:.1f})" if margin else "")

    print_table(
        f"F-measures on {len(articles)} articles, with the gap to the peer and its 95% interval",
        ["System", "Words", "ROUGE-1", "ROUGE-2", "ROUGE-L"],
        [
            [name, fmean(map(count_words, texts)), *(cell(name, metric) for metric in METRICS)]
            for name, texts in summaries.items()
        ],
    )


if __name__ == "__main__":
    main()
