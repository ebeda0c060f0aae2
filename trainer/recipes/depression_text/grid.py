"""The paper's table: each vector under each classifier, with default and with tuned settings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from pydantic import ValidationError

from core.refusal import Refusal
from trainer.recipes.base import Context
from trainer.recipes.depression_text import classifiers, data
from trainer.recipes.depression_text.classifiers import ClassifierName
from trainer.recipes.depression_text.data import Texts, labels_of
from trainer.recipes.depression_text.evaluation import decision_metrics, word_count_probabilities
from trainer.recipes.depression_text.folds import Fold
from trainer.recipes.depression_text.paper import (
    BertRecipe,
    PaperRecipe,
    TfIdfRecipe,
    Word2VecRecipe,
)
from trainer.search.space import Params
from trainer.search.study import Study

# The paper's accuracy in percent, default and tuned, in the order of `classifiers.TUNING`.
PUBLISHED = {
    "tfidf": [(90.69, 92.31), (94.96, 95.48), (85.46, 95.60), (93.34, 94.57), (75.95, 95.41)],
    "word2vec": [(82.29, 82.61), (86.30, 89.79), (84.68, 86.17), (88.62, 90.50), (87.59, 90.89)],
    "bert": [(86.88, 87.27), (95.41, 95.60), (88.69, 89.46), (94.44, 94.96), (95.09, 95.99)],
}


class GridRow(NamedTuple):
    vectors: str
    classifier: str
    settings: str
    metrics: dict[str, float]
    published_accuracy: float | None
    folds: int


def recipes_for(kinds: Sequence[str], options: dict[str, Any]) -> list[PaperRecipe[Any]]:
    """Each takes those of the options that it has."""
    classes: list[type[PaperRecipe[Any]]] = [TfIdfRecipe, Word2VecRecipe, BertRecipe]
    known = {name for recipe in classes for name in recipe.options_type.model_fields}
    if unknown := options.keys() - known:
        raise Refusal(f"No recipe has the option {min(unknown)}.")
    try:
        return [
            recipe(recipe.options_type.model_validate(options, extra="ignore"))
            for recipe in classes
            if recipe.kind in kinds
        ]
    except ValidationError as error:
        first = error.errors()[0]
        raise Refusal(f"{first['loc'][0]}: {first['msg']}.") from None


def _mean(metrics: list[dict[str, float]]) -> dict[str, float]:
    return {name: fmean(fold[name] for fold in metrics) for name in metrics[0]}


def baseline_row(texts: Texts, seed: int) -> GridRow:
    metrics = [
        decision_metrics(labels_of(held_out), word_count_probabilities(training, held_out) >= 0.5)
        for training, held_out in data.folds(texts, seed)
    ]
    return GridRow("word count", "tree", "baseline", _mean(metrics), None, len(metrics))


def _tune(inner: Fold, name: ClassifierName, max_trials: int, seed: int) -> Params:
    tuning = classifiers.TUNING[name]
    study = Study(
        tuning.space,
        optimizer="ga",
        max_trials=max_trials,
        seed=seed,
        start=tuning.defaults,
        canonical=lambda params: classifiers.canonical(name, params),
    )
    while phase := study.ask():
        study.tell([inner.error(name, params, seed) for params in phase])
    return study.best.params


def grid_rows(
    recipe: PaperRecipe[Any], texts: Texts, max_trials: int, tuning_rows: int, context: Context
) -> Iterator[GridRow]:
    """Vectors and classifiers are fitted anew inside each fold.

    The search runs once, on a sample of the first fold's training texts, which no fold scores.
    """
    seed = context.seed
    pairs = data.folds(texts, seed)[: recipe.fold_count]
    candidates = pairs[0][0]
    sample = np.random.default_rng(seed).permutation(len(candidates))
    sample = sample[: min(tuning_rows, len(candidates) // 2)]
    searched = {candidates[row] for row in sample}
    tuned: dict[ClassifierName, Params] = {}
    results: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
    for number, (training, held_out) in enumerate(pairs, start=1):
        scored = [text for text in held_out if text not in searched]
        fold = recipe.make_fold(training, scored, context).ready_for("svm")
        for name, tuning in classifiers.TUNING.items():
            context.say(f"{recipe.kind}, fold {number} of {len(pairs)}: {name}")
            if name not in tuned:
                inner = Fold(fold.vectors[sample], fold.labels[sample], len(sample) // 2)
                tuned[name] = _tune(inner.ready_for(name), name, max_trials, seed)
            flagged = fold.predict(name, tuning.defaults, seed)
            results[name, "default"].append(decision_metrics(fold.held_out_labels, flagged))
            if tuned[name] != tuning.defaults:
                flagged = fold.predict(name, tuned[name], seed)
            results[name, "tuned"].append(decision_metrics(fold.held_out_labels, flagged))
    published = chain.from_iterable(PUBLISHED[recipe.kind])
    for (key, metrics), accuracy in zip(results.items(), published, strict=True):
        yield GridRow(recipe.kind, *key, _mean(metrics), accuracy, len(pairs))
