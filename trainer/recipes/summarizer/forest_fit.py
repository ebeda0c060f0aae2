"""Fits the forest, and the word coverage model on the forest's out-of-bag scores."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from services.summarizer.corpus import Article
from services.summarizer.coverage import USES, Coverage, term_features
from services.summarizer.document import Document, Floats
from services.summarizer.features import PAPER_FEATURES, feature_matrix, sentence_features
from services.summarizer.forest import ForestSettings
from services.summarizer.lexicon import Language
from services.summarizer.selection import Style
from services.summarizer.words import count_words, terms
from trainer.recipes.summarizer.labels import greedy_labels, shared_bigrams

MOST_LEAVES = 256
MOST_ROWS_A_TREE = 20_000
COVERAGE_ARTICLES = 600
# A word is stored only if this many articles use it, so that no rare word leaves the data.
COMMON_WORD_ARTICLES = 30


@dataclass(frozen=True)
class Example:
    article: Article
    document: Document
    features: dict[str, Floats]
    labels: Floats
    bigrams: Floats

    @classmethod
    def of(cls, article: Article, language: Language) -> "Example":
        document = Document.read(article.text, language, article.title)
        sentences = [terms(sentence.text) for sentence in document.sentences]
        labels = greedy_labels(sentences, terms(article.extract or article.summary))
        bigrams = shared_bigrams(sentences, terms(article.summary))
        features = sentence_features(document)
        return cls(article, document, features, labels, bigrams)


@dataclass(frozen=True)
class Trained:
    forest: Any
    settings: ForestSettings

    def scores(self, features: list[dict[str, Floats]]) -> list[Floats]:
        rows = [feature_matrix(one, self.settings.features) for one in features]
        predict = getattr(self.forest, "predict_proba", self.forest.predict)
        return _by_article(predict(np.vstack(rows)), [len(one) for one in rows])


def train(
    examples: list[Example], params: Mapping[str, Any], *, trees: int, paper: bool, seed: int
) -> Trained:
    names = list(PAPER_FEATURES if paper else examples[0].features)
    with warnings.catch_warnings():
        # In a small forest, a few sentences are in every tree's sample.
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        forest, out_of_bag = _fit_forest(examples, names, {**params, "trees": trees}, paper, seed)
    scores = _by_article(out_of_bag, [len(example.labels) for example in examples])
    typical = fmean(count_words(example.article.summary) for example in examples)
    style = Style(
        length_offset=typical * float(params["length_tolerance"]),
        round_words=max(1, round(typical * float(params["length_allowance"]))),
        coverage_weight=0.0 if paper else float(params["coverage_weight"]),
    )
    settings = ForestSettings(
        language=examples[0].document.language,
        features=names,
        style=style,
        coverage=_fit_coverage(examples, scores),
    )
    return Trained(forest, settings)


def _fit_forest(
    examples: list[Example], names: list[str], params: Mapping[str, Any], paper: bool, seed: int
) -> tuple[Any, Floats]:
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    rows = np.vstack([feature_matrix(example.features, names) for example in examples])
    labels = np.concatenate([example.labels for example in examples])
    shared = {
        "n_estimators": params["trees"],
        "min_samples_leaf": params["min_leaf"],
        "max_features": params["feature_share"],
        "max_leaf_nodes": MOST_LEAVES,
        "max_samples": min(len(rows) // 2, MOST_ROWS_A_TREE),
        "oob_score": True,
        "random_state": seed,
    }
    if paper:
        forest = RandomForestClassifier(class_weight="balanced", **shared).fit(rows, labels)
        return forest, forest.oob_decision_function_

    weight = float(params["label_weight"])
    bigrams = np.concatenate([example.bigrams for example in examples])
    lengths = np.concatenate([example.document.words for example in examples])
    forest = RandomForestRegressor(**shared)
    forest.fit(rows, weight * labels + (1 - weight) * bigrams, np.minimum(lengths, 40))
    return forest, forest.oob_prediction_


def _by_article(predictions: Floats, sizes: list[int]) -> list[Floats]:
    """A classifier's last column is the chance of belonging to the summary."""
    scores = predictions.reshape(len(predictions), -1)[:, -1]
    return np.split(scores, np.cumsum(sizes)[:-1])


def _fit_coverage(examples: list[Example], scores: list[Floats]) -> Coverage:
    from sklearn.linear_model import LogisticRegression

    summaries = [Counter(terms(example.article.summary)) for example in examples]
    common_words = _common_words([example.document for example in examples], summaries)
    features = []
    uses: list[int] = []
    for example, rated, summary in zip(
        examples[:COVERAGE_ARTICLES], scores, summaries, strict=False
    ):
        features.append(term_features(example.document, rated, common_words))
        uses.extend(summary[word] for word in example.document.vocabulary)
    # Two blank rows give each regression both outcomes, whatever the summaries hold.
    rows = np.vstack([*features, np.zeros((2, features[0].shape[1]))])
    counts = np.array([*uses, 0, max(USES)])
    model = LogisticRegression(solver="newton-cholesky", fit_intercept=False, tol=1e-3)
    weights = [model.fit(rows, counts >= use).coef_[0].round(5).tolist() for use in USES]
    return Coverage(common_words=common_words, weights=weights)


def _common_words(documents: list[Document], summaries: list[Counter[str]]) -> dict[str, float]:
    seen: Counter[str] = Counter()
    kept: Counter[str] = Counter()
    for document, summary in zip(documents, summaries, strict=True):
        seen.update(document.vocabulary.keys())
        kept.update(summary.keys() & document.vocabulary.keys())
    fewest = max(COMMON_WORD_ARTICLES, len(documents) // 10)
    return {
        word: round(float(np.log((kept[word] + 2) / (count - kept[word] + 10))), 3)
        for word, count in sorted(seen.items())
        if count >= fewest
    }
