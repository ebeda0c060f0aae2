"""The extractive recipe: a random forest that rates sentences."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from core.manifest import Manifest
from services.summarizer.corpus import Article
from services.summarizer.document import Document
from services.summarizer.examples import EXAMPLES
from services.summarizer.forest import GRAPH_FILE, SETTINGS_FILE, Forest, ForestSettings
from services.summarizer.lexicon import LEXICONS
from services.summarizer.rouge import rouge_n
from services.summarizer.selection import Budget, Ratings, select
from services.summarizer.words import count_words, first_words, terms
from trainer.recipes.base import Context, Evaluation, Fitted
from trainer.recipes.summarizer.behaviours import behaviours
from trainer.recipes.summarizer.common import SummaryOptions, SummaryRecipe, score
from trainer.recipes.summarizer.forest_fit import Example, Trained, train
from trainer.recipes.summarizer.forest_graph import TREES_FILE, export_trees, save_trees
from trainer.search.space import Float, Integer, Params, Space

if TYPE_CHECKING:
    from core.reports import Report

HELD_OUT_SHARE = 0.12
ENOUGH_HELD_OUT = 30
PARTS = 4
MOST_GENRE_FOLDS = 6
MOST_VALIDATED = 600
TREES_IN_A_TRIAL = 30


class ForestOptions(SummaryOptions):
    variant: Literal["full", "paper"] = Field(
        default="full",
        description="`paper` is the published balanced classifier on its eight features.",
    )
    trees: int = Field(default=60, ge=10, le=1000, description="Trees in the final forest.")
    folds: int = Field(
        default=2, ge=1, le=PARTS, description="Validation folds in each trial, for one genre."
    )


class ForestRecipe(SummaryRecipe[ForestOptions, Forest]):
    name = "summarizer/forest"
    description = "A random forest that picks a text's main sentences."
    options_type = ForestOptions
    optimizer = "ga"
    max_trials = 30

    @property
    def model_name(self) -> str:
        return f"summarizer/forest-{self.options.language}"

    def space(self) -> Space:
        space: dict[str, Float | Integer] = {
            "min_leaf": Integer(4, 40, log=True),
            "feature_share": Float(0.15, 0.4),
            "length_allowance": Float(1.1, 1.6),
            "length_tolerance": Float(0.5, 1.2),
        }
        if self.options.variant == "full":
            space |= {"label_weight": Float(0.0, 1.0), "coverage_weight": Float(0.0, 1.0)}
        return space

    def defaults(self) -> Params:
        # Indonesian news summaries copy whole sentences; English ones recombine words.
        copies = self.options.language == "id"
        return {
            "min_leaf": 15 if copies else 25,
            "feature_share": 0.3,
            "length_allowance": 1.35,
            "length_tolerance": 1.1 if copies else 0.7,
            "label_weight": 0.8 if copies else 0.5,
            "coverage_weight": 0.1 if copies else 0.9,
        }

    def read(self, files: Sequence[Path]) -> list[Article]:
        """If a genre is too small to be judged on, the articles are taken as one."""
        articles = super().read(files)
        if min(map(len, _by_genre(articles).values())) < self.fewest_articles:
            return [replace(article, genre=None) for article in articles]
        return articles

    def split(self, data: list[Article], seed: int) -> tuple[list[Article], list[Article]]:
        draw, development, held_out = random.Random(seed), [], []
        for articles in _by_genre(data).values():
            size = len(articles)
            count = max(5, round(HELD_OUT_SHARE * size), min(size // 4, ENOUGH_HELD_OUT))
            shuffled = draw.sample(articles, size)
            development += shuffled[count:]
            held_out += shuffled[:count]
        return development, draw.sample(held_out, len(held_out))

    def prepare(self, development: list[Article], context: Context) -> list[Example]:
        return [Example.of(article, self.options.language) for article in development]

    def trial(self, prepared: list[Example], params: Params, context: Context) -> Iterator[float]:
        for left_out in self._folds(prepared):
            training = [one for one, out in zip(prepared, left_out, strict=True) if not out]
            trained = self._train(training, params, TREES_IN_A_TRIAL, context)
            validation = list(compress(prepared, left_out))[:MOST_VALIDATED]
            scores = trained.scores([example.features for example in validation])
            yield 1 - fmean(
                _quality(
                    trained.settings.ratings(example.document, example.features, rated),
                    example.article,
                )
                for example, rated in zip(validation, scores, strict=True)
            )

    def _folds(self, examples: list[Example]) -> list[list[bool]]:
        """Each genre is left out in turn, so that settings must suit a genre never seen."""
        genres = list(dict.fromkeys(one.article.genre for one in examples))
        if len(genres) > 1:
            folds = genres[:MOST_GENRE_FOLDS]
            return [[one.article.genre == genre for one in examples] for genre in folds]
        places = range(len(examples))
        return [[place % PARTS == fold for place in places] for fold in range(self.options.folds)]

    def fit(
        self, development: list[Article], params: Params, weights: Path, context: Context
    ) -> Fitted:
        examples = self.prepare(development, context)
        trained = self._train(examples, params, self.options.trees, context)
        save_trees(trained.forest, weights / TREES_FILE)
        (weights / SETTINGS_FILE).write_text(trained.settings.model_dump_json(), encoding="utf-8")
        note = (
            f"Picks the main sentences of a text in {LEXICONS[self.options.language].name}. "
            "It favours what its training summaries favour, such as the opening sentences of news. "
            "Of the articles' wording it stores only single words that many of them share."
        )
        return Fitted("forest", [EXAMPLES[self.options.language]], source=trained, notes=[note])

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        settings = ForestSettings.model_validate_json((weights / SETTINGS_FILE).read_bytes())
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(weights / SETTINGS_FILE, folder / SETTINGS_FILE)
        export_trees(weights / TREES_FILE, len(settings.features), folder / GRAPH_FILE)

    def load(self, folder: Path, manifest: Manifest) -> Forest:
        return Forest(folder)

    def deviation(self, fitted: Fitted, served: Forest, held_out: list[Article]) -> float:
        features = [served.features(self._document(article)) for article in held_out[:50]]
        original, exported = fitted.source.scores(features), list(map(served.scores, features))
        return float(np.abs(np.concatenate(original) - np.concatenate(exported)).max())

    def evaluate(self, served: Forest, held_out: list[Article]) -> Evaluation:
        summaries = [_summary(served.rate(self._document(article))) for article in held_out]
        evaluation = score(summaries, held_out)
        if len(genres := _by_genre(held_out)) > 1:
            made = dict(zip(held_out, summaries, strict=True))
            rows = [_against_lead(name, own, made) for name, own in sorted(genres.items(), key=str)]
            header = ["Genre", "Texts", "Words", "ROUGE-1", "The lead, cut to the same length"]
            evaluation.tables.append(("By genre", header, rows))
        return evaluation

    def behaviours(self, served: Forest) -> Mapping[str, float]:
        return behaviours(served)

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        super().report(report, fitted, evaluation)
        trained: Trained = fitted.source
        shares = zip(trained.settings.features, trained.forest.feature_importances_, strict=True)
        report.heading("What the forest relies on")
        report.table(["Feature", "Importance"], Counter(dict(shares)).most_common())

    def _train(
        self, examples: list[Example], params: Params, trees: int, context: Context
    ) -> Trained:
        paper = self.options.variant == "paper"
        return train(examples, params, trees=trees, paper=paper, seed=context.seed)

    def _document(self, article: Article) -> Document:
        return Document.read(article.text, self.options.language, article.title)


def _by_genre(articles: list[Article]) -> dict[str | None, list[Article]]:
    genres: dict[str | None, list[Article]] = {}
    for article in articles:
        genres.setdefault(article.genre, []).append(article)
    return genres


def _against_lead(
    genre: str | None, articles: list[Article], made: dict[Article, str]
) -> list[object]:
    sizes = [count_words(made[one]) for one in articles]
    leads = [first_words(one.text, size) for one, size in zip(articles, sizes, strict=True)]
    means = (
        fmean(
            rouge_n(terms(text), terms(one.summary), 1).f
            for text, one in zip(texts, articles, strict=True)
        )
        for texts in ([made[one] for one in articles], leads)
    )
    return [genre, len(articles), round(fmean(sizes)), *means]


def _summary(ratings: Ratings) -> str:
    return " ".join(
        ratings.document.sentences[index].wording for index in select(ratings, Budget())
    )


def _quality(ratings: Ratings, article: Article) -> float:
    summary, reference = terms(_summary(ratings)), terms(article.summary)
    return fmean(rouge_n(summary, reference, n).f for n in (1, 2))
