"""What the summarizer's recipes share: reading articles, and scoring summaries."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np
from pydantic import Field

from core.errors import Problem
from services.summarizer.corpus import Article, read_articles
from services.summarizer.language import resolve_language
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.rouge import average, rouge
from services.summarizer.words import count_words, first_words, terms
from trainer.recipes.base import Evaluation, Fitted, Model, Recipe, RecipeOptions

if TYPE_CHECKING:
    from core.reports import Report


class SummaryOptions(RecipeOptions):
    language: Language = Field(default="en", description="The articles' language.")


Options = TypeVar("Options", bound=SummaryOptions)


class SummaryRecipe(Recipe[Options, list[Article], Model]):
    columns: ClassVar[Mapping[str, str]] = {
        "text": "The article. IndoSum and Liputan6 files are read as they are.",
        "summary": "Its reference summary.",
        "title": "Optional.",
        "genre": "Optional. Without it, each file is a genre.",
    }
    metric = "rouge1"
    baseline_name = "the first words, as many as a typical summary has"
    fewest_articles: ClassVar[int] = 20

    def read(self, files: Sequence[Path]) -> list[Article]:
        rows = [
            replace(article, genre=article.genre or f"file {number}")
            for number, file in enumerate(files, start=1)
            for article in read_articles([file], notices=self.rows.warnings)
        ]
        articles = list({" ".join(terms(one.text)): one for one in rows}.values())
        self.rows.read += len(rows)
        if repeats := len(rows) - len(articles):
            self.rows.dropped["a repeat"] += repeats
        if len(articles) < self.fewest_articles:
            detail = f"Training needs at least {self.fewest_articles} different articles."
            raise Problem(422, "too_little_data", detail, "/file")
        sample = articles[:: len(articles) // self.fewest_articles]
        found = resolve_language(" ".join(article.text for article in sample), None)
        if found != self.options.language:
            detail = f"The articles are in {LEXICONS[found].name}. Set the option language={found}."
            raise Problem(422, "language_mismatch", detail, "/options/language")
        return articles

    def baseline(self, development: list[Article], held_out: list[Article]) -> Evaluation:
        words = round(fmean(count_words(article.summary) for article in development))
        return score([first_words(article.text, words) for article in held_out], held_out)

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        report.heading("ROUGE on held-out articles")
        rows = [[metric, *figures] for metric, figures in evaluation.details.items()]
        report.table(["Metric", "Precision", "Recall", "F"], rows)


def score(summaries: list[str], articles: list[Article]) -> Evaluation:
    """The mean F of each ROUGE metric, with a 95% interval."""
    results = [rouge(one, other.summary) for one, other in zip(summaries, articles, strict=True)]
    means = average(results)
    intervals = {}
    for metric, mean in means.items():
        each = [result[metric].f for result in results]
        margin = 1.96 * float(np.std(each, ddof=1) / np.sqrt(len(each)))
        intervals[metric] = (mean.f - margin, mean.f + margin)
    return Evaluation({metric: mean.f for metric, mean in means.items()}, intervals, means)
