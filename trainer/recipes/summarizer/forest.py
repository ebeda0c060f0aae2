"""The extractive recipe: a random forest that rates sentences."""

import random
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from core.manifest import Manifest
from services.summarizer.corpus import Article
from services.summarizer.document import Document
from services.summarizer.examples import EXAMPLES
from services.summarizer.features import sentence_features
from services.summarizer.forest import GRAPH_FILE, SETTINGS_FILE, Forest, ForestSettings
from services.summarizer.lexicon import LEXICONS
from services.summarizer.rouge import rouge_n
from services.summarizer.selection import Budget, Ratings, select
from services.summarizer.words import terms
from trainer.recipes.base import Context, Evaluation, Fitted
from trainer.recipes.summarizer.common import SummaryOptions, SummaryRecipe, score
from trainer.recipes.summarizer.forest_fit import Example, Trained, train
from trainer.recipes.summarizer.forest_graph import TREES_FILE, export_trees, save_trees
from trainer.search.space import Float, Integer, Params, Space

if TYPE_CHECKING:
    from core.reports import Report

HELD_OUT_SHARE = 0.12
PARTS = 4
TREES_IN_A_TRIAL = 40


class ForestOptions(SummaryOptions):
    variant: Literal["full", "paper"] = Field(
        default="full",
        description="`paper` is the published balanced classifier on its eight features.",
    )
    trees: int = Field(default=200, ge=10, le=1000, description="Trees in the final forest.")
    folds: int = Field(default=2, ge=1, le=PARTS, description="Validation folds in each trial.")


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
        return {
            "min_leaf": 10,
            "feature_share": 0.25,
            "length_allowance": 1.35,
            "length_tolerance": 0.7,
            "label_weight": 0.4,
            # Indonesian news summaries copy whole sentences; English ones recombine words.
            "coverage_weight": 0.7 if self.options.language == "en" else 0.2,
        }

    def split(self, data: list[Article], seed: int) -> tuple[list[Article], list[Article]]:
        shuffled = random.Random(seed).sample(data, len(data))
        held_out = max(5, round(HELD_OUT_SHARE * len(data)))
        return shuffled[held_out:], shuffled[:held_out]

    def prepare(self, development: list[Article], context: Context) -> list[Example]:
        return [Example.of(article, self.options.language) for article in development]

    def trial(self, prepared: list[Example], params: Params, context: Context) -> Iterator[float]:
        for fold in range(self.options.folds):
            training = [one for place, one in enumerate(prepared) if place % PARTS != fold]
            trained = self._train(training, params, TREES_IN_A_TRIAL, context)
            validation = prepared[fold::PARTS]
            scores = trained.scores([example.features for example in validation])
            yield 1 - fmean(
                _quality(trained.settings.ratings(example.document, rated), example.article)
                for example, rated in zip(validation, scores, strict=True)
            )

    def fit(
        self, development: list[Article], params: Params, weights: Path, context: Context
    ) -> Fitted:
        examples = self.prepare(development, context)
        trained = self._train(examples, params, self.options.trees, context)
        save_trees(trained.forest, weights / TREES_FILE)
        (weights / SETTINGS_FILE).write_text(trained.settings.model_dump_json(), encoding="utf-8")
        note = (
            f"Picks the main sentences of a text in {LEXICONS[self.options.language].name}. "
            "It favours what its training summaries favour: for news, the opening sentences. "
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
        documents = [self._document(article) for article in held_out[:50]]
        original = fitted.source.scores([sentence_features(one) for one in documents])
        exported = [served.rate(document).scores for document in documents]
        return float(np.abs(np.concatenate(original) - np.concatenate(exported)).max())

    def evaluate(self, served: Forest, held_out: list[Article]) -> Evaluation:
        summaries = [_summary(served.rate(self._document(article))) for article in held_out]
        return score(summaries, held_out)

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


def _summary(ratings: Ratings) -> str:
    return " ".join(ratings.document.sentences[index].text for index in select(ratings, Budget()))


def _quality(ratings: Ratings, article: Article) -> float:
    summary, reference = terms(_summary(ratings)), terms(article.summary)
    return fmean(rouge_n(summary, reference, n).f for n in (1, 2))
