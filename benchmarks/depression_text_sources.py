"""Choose the default model's training mix by leaving one source out at a time.

A frozen encoder with a linear head stands in for fine-tuning, which would take hours for
sixteen runs. It sees no test rows.
"""

import random
import tempfile
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from core.manifest import Backbone
from services.depression_text.encoder import Encoder
from services.depression_text.plain import plain
from trainer.recipes.depression_text.corpus.build import training_examples
from trainer.recipes.depression_text.corpus.labels import source_label
from trainer.recipes.depression_text.corpus.sources import Post, read_posts
from trainer.recipes.depression_text.network import Network

# Each source's own two classes.
CONTRASTS = {
    "reddit_2024": {"depression": 1, "casualconversation": 0},
    "depseverity": {"severe": 1, "minimum": 0},
    "ltedi": {"severe": 1, "moderate": 1, "not depression": 0},
    "kaggle": {"1": 1, "0": 0},
}
Row = tuple[str, int, str]  # words, label, source


def training_mixes(posts: list[Post], share: float) -> dict[str, list[Row]]:
    rng = random.Random(0)
    drawn = {post.words for post in posts if rng.random() < share}
    given = [
        (post.words, label, post.source)
        for post in posts
        if post.split == "train" and post.words in drawn
        if (label := source_label(post)) is not None
        if post.source != "goemotions" or rng.random() < 0.06
    ]
    parts = defaultdict(list)
    for example in training_examples(posts, rng):
        words = plain(example.text)
        if words in drawn if example.part == "post" else rng.random() < share:
            source = "reddit_2024" if example.source.startswith("r/") else example.source
            parts[example.part].append((words, example.label, source))
    return {
        "the sources' labels": given,
        "rule-made labels": parts["post"],
        "and single sentences": parts["post"] + parts["excerpt"],
        "and made-up posts": parts["post"] + parts["excerpt"] + parts["made_up"],
    }


@click.command()
@click.option("--data", type=click.Path(path_type=Path), default="../shared/data")
@click.option("--share", default=0.3, help="How much of the training data to use.")
def main(data: Path, share: float) -> None:
    posts = read_posts(data / "text")
    mixes = training_mixes(posts, share)
    held = [
        (post.words, CONTRASTS[post.source][post.tag], post.source)
        for post in posts
        if post.split == "validation" and post.tag in CONTRASTS.get(post.source, ())
    ]
    with tempfile.TemporaryDirectory() as folder:
        backbone = Backbone(name="sentence-transformers/all-MiniLM-L6-v2")
        Network(backbone).export(Path(folder), with_head=False)
        encoder = Encoder(Path(folder), window=110)
    needed = {words for rows in (held, *mixes.values()) for words, _, _ in rows}
    vectors = {words: encoder.run(encoder.windows.cut(words)[0]) for words in needed}

    print("| Mix |", " | ".join(f"{name} AUC" for name in CONTRASTS), "| minimum false alarms |")
    for name, rows in mixes.items():
        cells, false_alarms = [], 0.0
        for left_out in CONTRASTS:
            kept = [(vectors[words], label) for words, label, source in rows if source != left_out]
            head = LogisticRegression(C=0.3, class_weight="balanced", max_iter=500)
            head.fit(*zip(*kept, strict=True))
            scored = [
                (vectors[words], label) for words, label, source in held if source == left_out
            ]
            features, labels = map(np.array, zip(*scored, strict=True))
            scores = head.decision_function(features)
            cells.append(f"{roc_auc_score(labels, scores):.3f}")
            if left_out == "depseverity":
                false_alarms = float(np.mean(scores[labels == 0] > 0))
        print(f"| {name} |", " | ".join(cells), f"| {false_alarms:.1%} |")


if __name__ == "__main__":
    main()
