"""Scores each method, and the lead baseline, against the same reference summaries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import get_args

from fastapi import UploadFile
from pydantic import ConfigDict, Field, ValidationError

from core.errors import Problem
from core.schemas import Notice
from core.validation import invalid_request
from services.summarizer.catalog import Models
from services.summarizer.corpus import Article
from services.summarizer.engine import Engine
from services.summarizer.lexicon import Language
from services.summarizer.rouge import Score, average, rouge
from services.summarizer.schemas import (
    EvaluateReply,
    Method,
    MethodScores,
    Options,
    RougeScore,
    SummarizeRequest,
)
from services.summarizer.words import count_words, first_words

MAX_REFERENCE_WORDS = 1000
MAX_ARTICLES = 2000
MAX_ARTICLES_WITH_BART = 100


class EvaluateOptions(Options):
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    methods: list[Method] = Field(
        default=[], description="By default, every method whose model is ready."
    )
    limit: int | None = Field(default=None, ge=1, description="Use only the first articles.")


class EvaluateForm(EvaluateOptions):
    file: UploadFile


@dataclass(frozen=True)
class _Result:
    version: str
    words: int
    scores: dict[str, Score]
    lead: dict[str, Score]
    warnings: list[Notice]


def check_size(articles: int, options: EvaluateOptions) -> None:
    """The route's limits, which keep one call to minutes. The command has none."""
    if articles > (MAX_ARTICLES if options.methods == ["extractive"] else MAX_ARTICLES_WITH_BART):
        detail = (
            f"One call scores at most {MAX_ARTICLES_WITH_BART} articles, or {MAX_ARTICLES:,} with "
            "methods=extractive. Set `limit`, or run `quartet evaluate summarizer`."
        )
        raise Problem(422, "too_many_articles", detail, "/limit")


async def evaluate(
    engine: Engine,
    articles: Sequence[Article],
    options: EvaluateOptions,
    advance: Callable[[], object] = lambda: None,
) -> EvaluateReply:
    results: dict[Method, list[_Result]] = {one: [] for one in options.methods or get_args(Method)}
    warnings: list[Notice] = []
    refusals: list[tuple[int, Problem]] = []

    async def score_all(article: Article) -> dict[Method, _Result]:
        row = {}
        for method in list(results):
            try:
                row[method] = await _score(engine, article, method, options)
            except Problem as problem:
                optional = not options.methods and method != "extractive"
                if not (optional and problem.code == "model_unavailable"):
                    raise
                del results[method]
                warnings.append(Notice(code="method_left_out", message=f"{method}: {problem}"))
        return row

    for number, article in enumerate(articles, start=1):
        try:
            for method, result in (await score_all(article)).items():
                results[method].append(result)
        except Problem as problem:
            if problem.status != 422:
                raise
            refusals.append((number, problem))
        advance()

    if refusals:
        number, first = refusals[0]
        if len(refusals) == len(articles):
            raise Problem(422, first.code, f"Article {number}: {first}", "/file")
        message = f"Articles left out of every score: {len(refusals)}. Article {number}: {first}"
        warnings.append(Notice(code="articles_left_out", message=message))
    of_models = (one for rows in results.values() for row in rows for one in row.warnings)
    warnings += {(one.code, one.message): one for one in of_models}.values()
    means = {method: _means(rows) for method, rows in results.items()}
    return EvaluateReply(articles=len(articles) - len(refusals), methods=means, warnings=warnings)


async def _score(
    engine: Engine, article: Article, method: Method, options: EvaluateOptions
) -> _Result:
    if count_words(article.summary) > MAX_REFERENCE_WORDS:
        detail = f"The reference is over the limit of {MAX_REFERENCE_WORDS:,} words."
        raise Problem(422, "reference_too_long", detail)
    fields = options.options() | {"text": article.text, "title": article.title, "method": method}
    try:
        request = SummarizeRequest.model_validate(fields)
    except ValidationError as error:
        raise invalid_request(error.errors(), fields) from None
    warnings: list[Notice] = []

    async def choose(language: Language, method: Method, pin: str | None) -> Models:
        models = await engine.catalog.choose(language, method, pin)
        warnings.extend(models.warnings)
        return models

    reply = await engine.summarize(request, choose)

    def compare() -> _Result:
        words = count_words(reply.summary)
        lead = rouge(first_words(article.text, words), article.summary)
        scores = rouge(reply.summary, article.summary)
        return _Result(reply.model_version, words, scores, lead, warnings)

    return await engine.quick.run(compare)


def _means(rows: list[_Result]) -> MethodScores:
    def named(scores: dict[str, Score]) -> dict[str, RougeScore]:
        return {metric: RougeScore(**score._asdict()) for metric, score in scores.items()}

    return MethodScores(
        model_versions=sorted({row.version for row in rows}),
        mean_words=fmean(row.words for row in rows),
        scores=named(average(row.scores for row in rows)),
        lead=named(average(row.lead for row in rows)),
    )
