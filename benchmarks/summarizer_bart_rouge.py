"""ROUGE and garbled words of `abstractive` and `hybrid`, beside CTranslate2's at beam 4."""

import asyncio
import json
import re
from collections import Counter
from pathlib import Path
from statistics import fmean, stdev

import click
from wordfreq import zipf_frequency

from benchmarks.harness import data_option, print_table
from benchmarks.harness.options import CHECKOUT
from benchmarks.summarizer_bart import fitting_articles, running_peer
from core.cpu import usable_cores
from services.summarizer.corpus import Article
from services.summarizer.engine import Engine
from services.summarizer.rouge import rouge
from services.summarizer.schemas import Method, SummarizeReply, SummarizeRequest
from services.summarizer.words import count_words, first_words, tokens

PEER_SUMMARIES = CHECKOUT / ".cache" / "bart-large-cnn-ctranslate2-beam4.jsonl"
PEER = "CTranslate2 int8, beam 4"
PEER_BATCH = 8
CALLERS = 8
METRICS = ("rouge1", "rouge2", "rougeL")


def peer_summaries(articles: list[Article]) -> list[str]:
    """Kept between runs, and resumed if stopped."""
    PEER_SUMMARIES.parent.mkdir(exist_ok=True)
    with PEER_SUMMARIES.open("a+") as file:
        file.seek(0)
        known = {row["id"]: row["summary"] for row in map(json.loads, file)}
        missing = sorted((a for a in articles if a.id not in known), key=lambda a: len(a.text))
        if missing:
            with running_peer(usable_cores()) as summarize:
                for start in range(0, len(missing), PEER_BATCH):
                    batch = missing[start : start + PEER_BATCH]
                    written = summarize([article.text for article in batch], 4)
                    for article, summary in zip(batch, written, strict=True):
                        known[article.id] = summary
                        print(json.dumps({"id": article.id, "summary": summary}), file=file)
                    file.flush()
    return [known[article.id] for article in articles]


async def our_replies(articles: list[Article], method: Method) -> list[SummarizeReply]:
    engine, callers = Engine(), asyncio.Semaphore(CALLERS)

    async def ask(article: Article) -> SummarizeReply:
        async with callers:
            return await engine.summarize(SummarizeRequest(text=article.text, method=method))

    return await asyncio.gather(*map(ask, articles))


def is_garbled(summary: str, text: str) -> bool:
    """Whether a word is in neither the text nor wordfreq's large list, or has a stray capital."""
    own, lowered = set(tokens(text)), set(tokens(text.lower()))
    return any(
        re.search(r"[a-z][A-Z\d]", word)
        or not (word.lower() in lowered or zipf_frequency(word, "en"))
        for word in set(tokens(summary)) - own
    )


@click.command()
@data_option
@click.option("--articles", "count", default=200, show_default=True)
@click.option("--method", "methods", multiple=True, default=["abstractive", "hybrid"])
@click.option("--peer/--no-peer", default=True, help="Without it, gaps are to the first words.")
def main(data: Path, count: int, methods: tuple[Method, ...], peer: bool) -> None:
    """Uses the live models of `quartet prepare`, with the service's checks and default lengths."""
    articles = fitting_articles(data, count)
    summaries = {PEER: peer_summaries(articles)} if peer else {}
    for method in methods:
        replies = asyncio.run(our_replies(articles, method))
        summaries[method] = [reply.summary for reply in replies]
        origins = Counter(one.origin for reply in replies for one in reply.sentences)
        click.echo(f"Sentences of {method}: {dict(origins)}")
    lead = f"first words, as many as {methods[0]}"
    summaries[lead] = [
        first_words(article.text, count_words(summary))
        for article, summary in zip(articles, summaries[methods[0]], strict=True)
    ]
    scores = {
        name: [rouge(text, one.summary) for text, one in zip(texts, articles, strict=True)]
        for name, texts in summaries.items()
    }

    def cell(name: str, metric: str) -> str:
        compared = name, PEER if peer else lead
        own, other = ([100 * each[metric].f for each in scores[key]] for key in compared)
        gaps = [ours - theirs for ours, theirs in zip(own, other, strict=True)]
        margin = 1.96 * stdev(gaps) / len(gaps) ** 0.5
        return f"{fmean(own):.1f}" + (f" ({fmean(gaps):+.1f} ± {margin:.1f})" if margin else "")

    print_table(
        f"{len(articles)} articles. Gaps are to {PEER if peer else lead}, with 95% intervals",
        ["System", "Words", "Garbled", "ROUGE-1", "ROUGE-2", "ROUGE-L"],
        [
            [
                name,
                fmean(map(count_words, texts)),
                sum(map(is_garbled, texts, (one.text for one in articles))),
                *(cell(name, metric) for metric in METRICS),
            ]
            for name, texts in summaries.items()
        ],
    )


if __name__ == "__main__":
    main()
