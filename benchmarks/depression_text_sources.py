"""Choose the default model's training mix by leaving one source out at a time.

Each run fine-tunes on the same small number of rows, and none sees a test row.
"""

import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np

from benchmarks import harness
from services.depression_text.encoder import Encoder
from services.depression_text.plain import plain
from services.depression_text.scorers import EncoderScorer
from trainer.recipes.base import Context
from trainer.recipes.depression_text.corpus.build import Example, training_examples
from trainer.recipes.depression_text.corpus.ratings import opening
from trainer.recipes.depression_text.corpus.sources import Post, read_posts
from trainer.recipes.depression_text.data import Text, Texts
from trainer.recipes.depression_text.encoder import LEARNING_RATE, EncoderOptions, fine_tuned
from trainer.recipes.depression_text.evaluation import Floats, area_under_curve

# Each source's own two classes: without signs, and with.
CONTRASTS = {
    "reddit_2024": ("casualconversation", "depression"),
    "depseverity": ("minimum", "severe"),
    "ltedi": ("not depression", "severe"),
    "kaggle": ("0", "1"),
}
SCORED_PER_CLASS = 250


def training_mixes(posts: Sequence[Post]) -> dict[str, Texts]:
    examples = training_examples(posts, random.Random(0))
    given = [
        Example(opening(post), post.label, post.origin, post.split)
        for post in posts
        if post.split == "train" and post.label is not None and post.source != "goemotions"
    ]
    mixes = {
        "The sources' labels": given,
        "Model ratings": [one for one in examples if one.source != "made_up"],
        "Model ratings and made-up texts": examples,
    }
    return {
        name: [Text(words=words, **one._asdict()) for one in rows if (words := plain(one.text))]
        for name, rows in mixes.items()
    }


def trained(texts: Texts, rows: int) -> EncoderScorer:
    options = EncoderOptions(epochs=rows / len(texts))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        network = fine_tuned(options, texts, LEARNING_RATE, Context(0, folder), balance=True)
        network.export(folder, with_head=True)
        return EncoderScorer(Encoder(folder, options.window))


def scores(scorer: EncoderScorer, posts: Sequence[Post], source: str, tag: str) -> Floats:
    members = [post for post in posts if (post.source, post.tag) == (source, tag)]
    return np.array(scorer.scores([post.words for post in members[:SCORED_PER_CLASS]]))


@click.command()
@harness.data_option
@click.option("--rows", default=2500, show_default=True, help="How many each run trains on.")
def main(data: Path, rows: int) -> None:
    posts = [post for post in read_posts(data / "text") if post.split != "test"]
    random.Random(0).shuffle(posts)
    validation = [post for post in posts if post.split == "validation"]
    table = []
    for name, texts in training_mixes(posts).items():
        areas, false_alarms = [], ""
        for source, tags in CONTRASTS.items():
            origins = {post.origin for post in posts if post.source == source}
            scorer = trained([text for text in texts if text.source not in origins], rows)
            without, with_signs = (scores(scorer, posts, source, tag) for tag in tags)
            labels = np.repeat([0, 1], [len(without), len(with_signs)])
            areas.append(f"{area_under_curve(labels, np.concatenate([without, with_signs])):.3f}")
            if source == "depseverity":
                depressed = scores(scorer, validation, "reddit_2024", "depression")
                false_alarms = f"{np.mean(without >= np.quantile(depressed, 0.2)):.1%}"
            click.echo(f"{name}, without {source}: {areas[-1]}", err=True)
        table.append([name, *areas, false_alarms])
    header = ["Mix", *CONTRASTS, "False alarms on `minimum`, at 80% recall of r/depression"]
    harness.print_table("AUC on the source that was left out", header, table)


if __name__ == "__main__":
    main()
