"""The signs of depression that the service finds in test posts, and in people's own words."""

import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, Normalizer

from benchmarks import harness
from benchmarks.depression_text_crisis import answers, shipped_models
from core.tables import open_table
from services.depression_text.classifier import UNCERTAIN_BAND
from services.depression_text.encoder import Windows
from services.depression_text.plain import plain
from services.depression_text.scorers import pool_signs
from services.depression_text.vectors import MeanEncoding
from trainer.recipes.depression_text import evaluation
from trainer.recipes.depression_text.corpus.build import write_corpus
from trainer.recipes.depression_text.corpus.sources import Post, read_posts
from trainer.recipes.depression_text.data import Text, Texts, labels_of, read_texts
from trainer.recipes.depression_text.evaluation import Floats, area_under_curve
from trainer.recipes.depression_text.network import Network
from trainer.starter_files import STARTERS, Starter

STARTER = Starter(STARTERS / "depression-text/classifier")
FORUMS = ("r/depression", "r/casualconversation")


def own_words(path: Path) -> tuple[Texts, Texts]:
    """Descriptions of mood, by PHQ-9 of 10 or more; and of worry, by those under 10."""
    moods, worries = [], []
    with open_table(path) as table:
        mood, worry, total = map(table.require, ("Deptext", "Wortext", "PHQ9tot"))
        for row in table:
            label = int((table.number(row, total) or 0) >= 10)
            moods.append(Text(row.cells[mood], plain(row.cells[mood]), label))
            if not label:
                worries.append(Text(row.cells[worry], plain(row.cells[worry]), label))
    return moods, worries


def figures(
    probabilities_of: Callable[[Texts], Floats], test: Texts, moods: Texts, worries: Texts
) -> dict[str, str]:
    labels, scores = labels_of(test), probabilities_of(test)
    sources = np.array([text.source for text in test])
    forums = np.isin(sources, FORUMS)
    at_recall = np.quantile(scores[sources == FORUMS[0]], 0.1, method="lower")
    casual, stressed = scores[sources == FORUMS[1]], scores[sources == "depseverity"]
    worried = probabilities_of(worries)
    low, high = UNCERTAIN_BAND

    def auc(labels: np.ndarray, scores: Floats) -> str:
        result = evaluation.evaluation_of(labels, scores)
        return "{:.3f} ({:.3f} to {:.3f})".format(result.metrics["auc"], *result.intervals["auc"])

    return {
        "r/depression against r/CasualConversation, AUC": auc(labels[forums], scores[forums]),
        "the same, false alarms at 90% recall": f"{np.mean(casual >= at_recall):.1%}",
        "own words, PHQ-9 of 10 or more, AUC": auc(labels_of(moods), probabilities_of(moods)),
        "own words on worry, PHQ-9 under 10: signs": f"{np.mean(worried >= high):.1%}",
        "the same, 0.5 or more": f"{np.mean(worried >= 0.5):.1%}",
        "depseverity minimum: signs": f"{np.mean(stressed >= high):.1%}",
        "depseverity minimum: 0.5 or more": f"{np.mean(stressed >= 0.5):.1%}",
        "all test posts, AUC": auc(labels, scores),
        "all test posts, calibration error": f"{evaluation.calibration_error(labels, scores):.3f}",
        "r/CasualConversation: uncertain": f"{np.mean((casual >= low) & (casual < high)):.1%}",
    }


def forum_baseline(posts: list[Post], encoding: MeanEncoding) -> Callable[[Texts], Floats]:
    """The frozen encoder and TF-IDF under a linear head, taught which forum a post is from."""
    taught = [post for post in posts if post.split == "train" and post.origin in FORUMS]
    vectors = FunctionTransformer(lambda rows: np.stack([encoding.vector(one) for one in rows]))
    model = make_pipeline(
        make_union(
            make_pipeline(vectors, Normalizer()), TfidfVectorizer(min_df=3, sublinear_tf=True)
        ),
        LogisticRegression(C=10, class_weight="balanced", solver="liblinear"),
    ).fit([post.words for post in taught], [post.label for post in taught])
    return lambda texts: model.predict_proba([text.words for text in texts])[:, 1]


@click.command()
@harness.data_option
def main(data: Path) -> None:
    manifest = STARTER.manifest()
    assert manifest.backbone is not None
    posts, models = read_posts(data / "text"), shipped_models()

    def served(texts: Texts) -> Floats:
        results = answers(models, [text.text for text in texts])
        return np.array([0.5 if one.probability is None else one.probability for one in results])

    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        Network(manifest.backbone).export(folder, with_head=False)
        frozen = MeanEncoding(folder, manifest.config["window"], first_window_only=False)
        write_corpus(posts, folder / "corpus.csv")
        corpus = read_texts([folder / "corpus.csv"])
    training, test = ([one for one in corpus if one.split == name] for name in ("train", "test"))
    linear = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), min_df=3, sublinear_tf=True),
        LogisticRegression(C=4, class_weight="balanced", solver="liblinear"),
    ).fit([text.words for text in training], labels_of(training))
    rivals: dict[str, Callable[[Texts], Floats]] = {
        "Default model": served,
        "TF-IDF, same corpus": lambda texts: linear.predict_proba([t.words for t in texts])[:, 1],
        "Frozen, on forum labels": forum_baseline(posts, frozen),
        "Word count": lambda texts: evaluation.word_count_probabilities(training, texts),
    }
    moods, worries = own_words(data / "text" / "own_words_with_phq9.csv")
    columns = [figures(rival, test, moods, worries) for rival in rivals.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    harness.print_table("Accuracy (95% intervals)", ["Test", *rivals], rows)

    priorities = Counter(one.priority for one in answers(models, [one.text for one in worries]))
    click.echo(f"The priorities of {len(worries)} texts on worry: {dict(priorities)}")

    network = Network(manifest.backbone, manifest.config["frozen_layers"])
    network.restore(STARTER.weights)
    windows = Windows(network.tokenizer, manifest.config["window"])
    forums = [text for text in test if text.source in FORUMS]
    for name, scores in {
        "float32": [
            pool_signs(network.logits(windows.cut(windows.tokens(text.words)))[:, 0])
            for text in forums
        ],
        "int8": models.classifier.scorer.scores([text.words for text in forums]),
    }.items():
        auc = area_under_curve(labels_of(forums), np.array(scores))
        click.echo(f"The encoder alone on the two forums, {name}: AUC {auc:.4f}")


if __name__ == "__main__":
    main()
