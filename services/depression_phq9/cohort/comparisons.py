"""Everything that compares groups: Table 1, crosstabs, regressions and the MANOVA."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from core.errors import Problem
from core.schemas import Notice
from services.depression_phq9.cohort import descriptives
from services.depression_phq9.cohort.crosstabs import crosstabs
from services.depression_phq9.cohort.design import Floats
from services.depression_phq9.cohort.factors import (
    MAX_LEVELS,
    Covariate,
    Factor,
    make_covariate,
    make_factor,
    with_reference,
)
from services.depression_phq9.cohort.linear import LinearModel
from services.depression_phq9.cohort.logistic import LogisticModel, odds_ratios
from services.depression_phq9.cohort.options import CohortOptions, Correction
from services.depression_phq9.cohort.predictors import NotEstimableError, Predictors
from services.depression_phq9.cohort.results import (
    Characteristic,
    Crosstab,
    Group,
    Logistic,
    Manova,
    MarginalMean,
    Regression,
    Test,
)
from services.depression_phq9.cohort.sample import Sample
from services.depression_phq9.cohort.source import Source
from services.depression_phq9.cohort.table_one import POSITIVE_OUTCOME, table_one
from services.depression_phq9.instrument import (
    ANSWER_WORDS,
    BAND_OF_TOTAL,
    BANDS,
    CUT_OFF,
    ITEMS,
    UNANSWERED,
    Scheme,
)

_CASES_PER_RATIO = 10
ITEM_OUTCOMES = [f"item_{item}" for item in range(1, ITEMS + 1)]


@dataclass
class Comparisons:
    factors: list[Factor] = field(default_factory=list)
    covariates: list[Covariate] = field(default_factory=list)
    table_1: list[Characteristic] = field(default_factory=list)
    logistic: Logistic | None = None
    groups: list[Group] = field(default_factory=list)
    chi_square: list[Crosstab] = field(default_factory=list)
    manova: list[Manova] = field(default_factory=list)
    marginal_means: list[MarginalMean] = field(default_factory=list)
    regression: Regression | None = None
    warnings: list[Notice] = field(default_factory=list)

    @property
    def predictors(self) -> list[Factor | Covariate]:
        return [*self.covariates, *self.factors]

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Notice(code=code, message=message))

    @contextmanager
    def unless_inestimable(self, what: str) -> Iterator[None]:
        try:
            yield
        except NotEstimableError as cause:
            self.warn("not_estimable", f"{what} left out: {cause}.")


def compare(source: Source, sample: Sample, options: CohortOptions) -> Comparisons:
    found = Comparisons()
    _choose_factors(found, source, sample, asked=bool(options.group_by))
    found.covariates = [
        make_covariate(column, sample.analysed, source.row_numbers) for column in source.covariates
    ]
    if not found.predictors:
        found.warn("no_groups", "No groups were compared. Name their columns with `group_by`.")
        return found
    weighted = source.weight is not None
    found.groups = [group for factor in found.factors for group in _groups(factor, sample)]
    outcomes = list(_outcomes(sample, options.scheme))
    by_factor = [crosstabs(factor, outcomes, sample.design, weighted) for factor in found.factors]
    found.chi_square = [
        table for tables in zip(*by_factor, strict=True) for table in tables if table
    ]
    if sparse := sum(table.sparse for table in found.chi_square):
        found.warn("sparse_tables", f"Crosstabs with too few people to trust their p: {sparse}.")
    found.table_1 = table_one(
        found.predictors, sample.totals >= CUT_OFF, sample.design, found.chi_square
    )
    _fit_models(found, sample, weighted)

    _adjust(found.chi_square, options.correction)
    _adjust(found.regression.terms if found.regression else [], options.correction)
    _adjust(found.logistic.terms if found.logistic else [], options.correction)
    for statistic in ("pillai", "wilks", "hotelling", "roy"):
        _adjust([getattr(manova, statistic) for manova in found.manova], options.correction)
    return found


def _choose_factors(found: Comparisons, source: Source, sample: Sample, asked: bool) -> None:
    for column in source.factors:
        factor = make_factor(column, sample.analysed)
        name, levels = f"'{factor.name[:80]}'", len(factor.levels)
        cause = f"{name} has {levels:,} levels among the rows analysed, not 2 to {MAX_LEVELS}."
        if levels > MAX_LEVELS and asked:
            raise Problem(422, "too_many_levels", cause, "/group_by")
        if not 2 <= levels <= MAX_LEVELS:
            found.warn("factor_left_out", cause)
            continue
        if wanted := source.references.get(column.index):
            factor = with_reference(factor, column, sample.analysed, wanted)
        found.factors.append(factor)
        if factor.in_quartiles:
            found.warn(
                "factor_in_quartiles",
                f"{name} was cut at the sample's quartiles. See `continuous`.",
            )


def _groups(factor: Factor, sample: Sample) -> Iterator[Group]:
    for code, level in enumerate(factor.levels):
        rows = factor.codes == code
        totals, design = sample.totals[rows], sample.design.within(rows)
        yield Group(
            factor=factor.name,
            level=level,
            n=design.size,
            prevalence=descriptives.share(totals >= CUT_OFF, design),
            mean_total=descriptives.mean(totals, design),
        )


def _outcomes(sample: Sample, scheme: Scheme) -> Iterator[Factor]:
    everyone = np.ones(sample.design.size, bool)
    positive = (sample.totals >= CUT_OFF).astype(np.int8)
    yield Factor(POSITIVE_OUTCOME, ["under 10", "10 or more"], positive).within(everyone)
    bands = np.array(BAND_OF_TOTAL[scheme])[sample.totals]
    yield Factor("severity", list(BANDS[scheme]), bands).within(everyone)
    for name, answers in zip(ITEM_OUTCOMES, sample.answers.T, strict=False):
        codes = np.where(answers == UNANSWERED, -1, answers)
        yield Factor(name, list(ANSWER_WORDS), codes).within(everyone)


def _fit_models(found: Comparisons, sample: Sample, weighted: bool) -> None:
    design, together = sample.design, None
    with found.unless_inestimable("The adjusted models are"):
        together = Predictors(found.predictors, design)
    _fit_logistic(found, together, sample, weighted)
    if together is None:
        return
    with found.unless_inestimable("The regression and the marginal means are"):
        totals = LinearModel(together, sample.totals[:, None])
        found.regression = totals.regression(weighted)
        found.marginal_means += totals.marginal_means(["total"])
    with found.unless_inestimable("The MANOVA is"):
        if not sample.complete.all():
            together = Predictors(found.predictors, design, sample.complete)
        items = LinearModel(together, sample.answers)
        found.marginal_means += items.marginal_means(ITEM_OUTCOMES[: sample.answers.shape[1]])
        if weighted:
            items = LinearModel(together.unweighted(), sample.answers)
        found.manova = list(items.manova())
    if found.manova and design.complex:
        message = (
            "The MANOVA is unweighted and ignores strata and clusters: its p may be too small."
        )
        found.warn("manova_unweighted", message)


def _fit_logistic(
    found: Comparisons, together: Predictors | None, sample: Sample, weighted: bool
) -> None:
    positive, adjusted, crude = sample.totals >= CUT_OFF, None, []
    if positive.all() or not positive.any():
        message = "The odds ratios are left out: everyone is on one side of a total of 10."
        found.warn("not_estimable", message)
        return
    for predictor in found.predictors:
        with found.unless_inestimable(f"The crude odds ratios of '{predictor.name[:80]}' are"):
            crude.append(LogisticModel(Predictors([predictor], sample.design), positive))
    with found.unless_inestimable("The adjusted odds ratios are"):
        adjusted = LogisticModel(together, positive) if together else None
    found.logistic = odds_ratios(crude, adjusted, weighted)
    if any(None in model.ratios.values() for model in filter(None, (*crude, adjusted))):
        message = (
            "Some odds ratios have no finite estimate, as in some level everyone is on one side "
            "of 10. Merge such levels, or choose another `reference` if it is one."
        )
        found.warn("separation", message)
    if adjusted and (rarer := min(adjusted.cases, adjusted.n - adjusted.cases)) < (
        _CASES_PER_RATIO * len(adjusted.ratios)
    ):
        message = (
            f"The rarer outcome has {rarer:,} people for {len(adjusted.ratios)} adjusted odds "
            f"ratios. With under {_CASES_PER_RATIO} for each, they may be exaggerated."
        )
        found.warn("few_cases", message)


def _corrected(p: Floats, correction: Correction) -> Floats:
    if correction == "bonferroni":
        return p * len(p)
    order = p.argsort()
    if correction == "fdr_bh":
        scaled = p[order] * len(p) / np.arange(1, len(p) + 1)
        return np.minimum.accumulate(scaled[::-1])[::-1][order.argsort()]
    return np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))[order.argsort()]


def _adjust(tests: Sequence[Test], correction: Correction) -> None:
    if tests := [test for test in tests if test.p is not None]:
        adjusted = _corrected(np.array([test.p for test in tests]), correction).clip(max=1)
        for test, p in zip(tests, adjusted.tolist(), strict=True):
            test.p_adjusted = p
