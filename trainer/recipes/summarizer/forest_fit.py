"""Fits the forest, and the word coverage model on the forest's out-of-bag scores."""

import warnings
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Any

import numpy as np

from services.summarizer.corpus import Article
from services.summarizer.coverage import USES, Coverage, term_features
from services.summarizer.document import Document, Floats, Integers
from services.summarizer.features import PAPER_FEATURES, feature_matrix, sentence_features
from services.summarizer.forest import ForestSettings
from services.summarizer.length import Style, growth
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.words import count_words, terms
from trainer.recipes.summarizer.labels import greedy_labels, shared

MOST_LEAVES = 192  # More rate no better, and no longer stay in the cache.
MOST_ROWS_A_TREE = 20_000
ROWS_A_GENRE = 30_000
COVERAGE_TERMS = 160_000
# A word is stored only if this many articles use it, so that no rare word leaves the data.
COMMON_WORD_ARTICLES = 30
ARTICLE_WORDS = 800
PART_WORDS = 8000


@dataclass(frozen=True)
class Example:
    article: Article
    document: Document
    features: dict[str, Floats]
    labels: Floats
    overlap: Floats
    """How much of each sentence the reference has: its word pairs and its content words."""

    @classmethod
    def of(cls, article: Article, language: Language) -> "Example":
        document = Document.read(article.text, language, article.title)
        sentences = [terms(sentence.wording) for sentence in document.sentences]
        labels = greedy_labels(sentences, terms(article.extract or article.summary))
        reference, grammar = terms(article.summary), LEXICONS[language].function_words
        content = [[word for word in one if word not in grammar] for one in sentences]
        overlap = (shared(sentences, reference, 2) + shared(content, reference, 1)) / 2
        return cls(article, document, sentence_features(document, PAPER_FEATURES), labels, overlap)


@dataclass(frozen=True)
class Trained:
    forest: Any
    settings: ForestSettings

    def scores(self, features: list[dict[str, Floats]]) -> list[Floats]:
        rows = np.vstack([feature_matrix(one, self.settings.features) for one in features])
        return _by_article(_predict(self.forest, rows), [len(one["words"]) for one in features])


def train(
    examples: list[Example], params: Mapping[str, Any], *, trees: int, paper: bool, seed: int
) -> Trained:
    """Every genre counts alike, however many articles or sentences it has."""
    names = list(PAPER_FEATURES if paper else sentence_features(examples[0].document))
    draw = np.random.default_rng(seed)
    with warnings.catch_warnings():
        # In a small forest, a few sentences are in every tree's sample.
        warnings.filterwarnings("ignore", "Some inputs do not have OOB scores")
        forest, unseen = _fit_forest(examples, names, {**params, "trees": trees}, paper, draw)
    typical = median(
        count_words(one.article.summary) / growth(one.document.total_words, ARTICLE_WORDS)
        for one in examples
    )
    style = Style(
        length_offset=typical * float(params["length_tolerance"]),
        round_words=max(1, round(typical * float(params["length_allowance"]))),
        coverage_weight=0.0 if paper else float(params["coverage_weight"]),
        article_words=ARTICLE_WORDS,
        part_words=PART_WORDS,
    )
    scores = _by_article(unseen, [len(example.labels) for example in examples])
    settings = ForestSettings(
        language=examples[0].document.language,
        features=names,
        style=style,
        coverage=_fit_coverage(examples, scores, draw),
        follows_conventions=not paper,
    )
    return Trained(forest, settings)


def _fit_forest(
    examples: list[Example],
    names: list[str],
    params: Mapping[str, Any],
    paper: bool,
    draw: np.random.Generator,
) -> tuple[Any, Floats]:
    """The forest, and each sentence's score from the trees that did not see it."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    rows = np.vstack([feature_matrix(example.features, names) for example in examples])
    labels = np.concatenate([example.labels for example in examples])
    taken, balance = _sample(examples, [len(one.labels) for one in examples], ROWS_A_GENRE, draw)
    settings = {
        "n_estimators": params["trees"],
        "min_samples_leaf": params["min_leaf"],
        "max_features": params["feature_share"],
        "max_leaf_nodes": MOST_LEAVES,
        "max_samples": min(len(taken) // 2, MOST_ROWS_A_TREE),
        "oob_score": True,
        "random_state": int(draw.integers(2**31)),
    }
    if paper:
        forest = RandomForestClassifier(class_weight="balanced", **settings)
        out_of_bag = forest.fit(rows[taken], labels[taken]).oob_decision_function_[:, -1]
    else:
        weight = float(params["label_weight"])
        target = weight * labels + (1 - weight) * np.concatenate([one.overlap for one in examples])
        lengths = np.concatenate([example.document.words for example in examples]).clip(max=40)
        forest = RandomForestRegressor(**settings)
        out_of_bag = forest.fit(
            rows[taken], target[taken], lengths[taken] * balance
        ).oob_prediction_
    scores = _predict(forest, rows)
    scores[taken] = out_of_bag
    return forest, scores


def _sample(
    examples: list[Example], sizes: list[int], most: int, draw: np.random.Generator
) -> tuple[Integers, Floats]:
    """At most so many rows of each genre, and weights that make the genres equal."""
    _, genres = np.unique([str(one.article.genre) for one in examples], return_inverse=True)
    genre = np.repeat(genres, sizes)
    parts = [draw.permutation(np.flatnonzero(genre == one))[:most] for one in np.unique(genres)]
    taken = np.concatenate(parts)
    weights = [np.full(len(part), len(taken) / len(parts) / len(part)) for part in parts]
    return taken, np.concatenate(weights)


def _predict(forest: Any, rows: Any) -> Floats:
    """A classifier's last column is the chance of belonging to the summary."""
    predictions = getattr(forest, "predict_proba", forest.predict)(rows)
    return np.asarray(predictions.reshape(len(rows), -1)[:, -1])


def _by_article(scores: Floats, sizes: list[int]) -> list[Floats]:
    return np.split(scores, np.cumsum(sizes)[:-1])


def _fit_coverage(
    examples: list[Example], scores: list[Floats], draw: np.random.Generator
) -> Coverage:
    from sklearn.linear_model import LogisticRegression

    summaries = [Counter(terms(example.article.summary)) for example in examples]
    common_words = _common_words([example.document for example in examples], summaries)
    sizes = [len(example.document.vocabulary) for example in examples]
    genres = len({example.article.genre for example in examples})
    taken, _ = _sample(examples, sizes, COVERAGE_TERMS // genres, draw)
    is_taken = np.zeros(sum(sizes), np.bool_)
    is_taken[taken] = True
    features, uses = [], []
    for example, rated, summary, own in zip(
        examples, scores, summaries, np.split(is_taken, np.cumsum(sizes)[:-1]), strict=True
    ):
        features.append(term_features(example.document, rated, common_words)[own])
        uses.append(np.array([summary[word] for word in example.document.vocabulary])[own])
    # Two blank rows give each regression both outcomes, whatever the summaries hold.
    rows = np.vstack([*features, np.zeros((2, features[0].shape[1]))])
    counts = np.concatenate([*uses, [0, max(USES)]])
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
