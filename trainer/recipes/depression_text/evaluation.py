"""Calibration, held-out metrics, the word-count baseline and the report's tables."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from services.depression_text.classifier import UNCERTAIN_BAND, Classifier
from trainer.recipes.base import Evaluation
from trainer.recipes.depression_text.data import Text, Texts, labels_of

if TYPE_CHECKING:
    from core.reports import Report

Floats = NDArray[np.float64]
_LENGTHS = {"up to 25 words": 25, "26-100 words": 100, "101-250 words": 250, "longer": math.inf}
_BOOTSTRAPS = 200
_BINS = 10


@dataclass(frozen=True)
class Answers:
    texts: Texts
    probabilities: Floats


def answer(model: Classifier, texts: Texts) -> Answers:
    return Answers(texts, np.array(model.probabilities([text.words for text in texts])))


def calibrate(scores: ArrayLike, labels: NDArray[np.int64]) -> tuple[float, float]:
    """Platt's scale and shift, with his soft targets so that separable data stays finite."""
    from sklearn.linear_model import LogisticRegression

    raw = np.asarray(scores, np.float64)
    spread = float(raw.std()) or 1.0
    positives, negatives = labels.sum(), (1 - labels).sum()
    targets = np.where(labels, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    fit = LogisticRegression(C=1e4).fit(
        np.tile(raw / spread, 2)[:, None],
        np.repeat([1, 0], len(raw)),
        np.concatenate([targets, 1 - targets]),
    )
    return float(fit.coef_[0, 0] / spread), float(fit.intercept_[0])


def area_under_curve(labels: NDArray[np.int64], scores: Floats) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(labels, scores))


def _bins(probabilities: Floats) -> NDArray[np.int64]:
    return np.minimum((probabilities * _BINS).astype(np.int64), _BINS - 1)


def calibration_error(labels: NDArray[np.int64], probabilities: Floats) -> float:
    gaps = np.bincount(_bins(probabilities), labels - probabilities)
    return float(np.abs(gaps).sum() / len(labels))


def decision_metrics(labels: NDArray[np.int64], flagged: NDArray[np.bool_]) -> dict[str, float]:
    from sklearn.metrics import precision_recall_fscore_support

    scores = precision_recall_fscore_support(labels, flagged, average="binary", zero_division=0)
    named = zip(("precision", "recall", "f1"), map(float, scores[:3]), strict=True)
    return {"accuracy": float((flagged == labels).mean()), **dict(named)}


def _metrics(labels: NDArray[np.int64], probabilities: Floats) -> dict[str, float]:
    return {
        "auc": area_under_curve(labels, probabilities),
        **decision_metrics(labels, probabilities >= 0.5),
        "calibration_error": calibration_error(labels, probabilities),
    }


def evaluation_of(labels: NDArray[np.int64], probabilities: Floats) -> Evaluation:
    rng = np.random.default_rng(0)
    classes = [np.flatnonzero(labels == label) for label in (0, 1)]
    draws = []
    for _ in range(_BOOTSTRAPS):
        rows = np.concatenate([rng.choice(rows, len(rows)) for rows in classes])
        draws.append(_metrics(labels[rows], probabilities[rows]))
    intervals = {}
    for name in draws[0]:
        low, high = np.percentile([draw[name] for draw in draws], [2.5, 97.5])
        intervals[name] = (float(low), float(high))
    return Evaluation(_metrics(labels, probabilities), intervals)


def word_count_probabilities(training: Texts, held_out: Texts) -> Floats:
    """What the length alone says."""
    from sklearn.tree import DecisionTreeClassifier

    def lengths(texts: Texts) -> list[list[int]]:
        return [[len(text.text.split())] for text in texts]

    stump = DecisionTreeClassifier(max_depth=3).fit(lengths(training), labels_of(training))
    return np.asarray(stump.predict_proba(lengths(held_out))[:, 1])


def _length_group(text: Text) -> str:
    return next(name for name, most in _LENGTHS.items() if len(text.text.split()) <= most)


GROUP_HEADER = ("Texts", "Number", "signs", "uncertain", "no_signs")


def group_rows(answers: Answers, label: int) -> list[Sequence[str]]:
    """How the texts of one class were answered, by length and by source."""
    members = [index for index, text in enumerate(answers.texts) if text.label == label]
    groups: dict[str, list[int]] = defaultdict(list, {"all": members} | {n: [] for n in _LENGTHS})
    for index in members:
        text = answers.texts[index]
        groups[_length_group(text)].append(index)
        if text.source:
            groups[f"from {text.source}"].append(index)
    bands = np.digitize(answers.probabilities, UNCERTAIN_BAND)
    flag_columns = (bands == 2, bands == 1, bands == 0)
    return [
        (name, str(len(rows)), *(f"{np.mean(flags[rows]):.1%}" for flags in flag_columns))
        for name, rows in groups.items()
        if rows
    ]


def draw_calibration(report: "Report", answers: Answers) -> None:
    bins, labels = _bins(answers.probabilities), labels_of(answers.texts)
    groups = [bins == number for number in np.unique(bins)]
    with report.figure("Calibration: a probability beside the share of texts with signs") as figure:
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        means = [answers.probabilities[rows].mean() for rows in groups]
        axes.plot(means, [labels[rows].mean() for rows in groups], marker="o")
        axes.set(xlabel="Probability given", ylabel="Share with signs")
