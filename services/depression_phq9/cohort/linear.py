"""One linear model of main effects gives the regression, the marginal means and the MANOVA."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from scipy import linalg

from services.depression_phq9.cohort.descriptives import with_interval
from services.depression_phq9.cohort.design import Floats, Integers
from services.depression_phq9.cohort.distributions import f_p, t_p
from services.depression_phq9.cohort.factors import Factor
from services.depression_phq9.cohort.manova import manova_tests
from services.depression_phq9.cohort.predictors import NotEstimableError, Predictors, wald_statistic
from services.depression_phq9.cohort.results import (
    Coefficient,
    Manova,
    MarginalMean,
    Regression,
    Term,
)


class LinearModel:
    """`outcomes` has a column for each outcome, and a row for each of the sample's."""

    def __init__(self, predictors: Predictors, outcomes: Integers) -> None:
        self._predictors = predictors
        self.design = design = predictors.design
        self._residual_df = design.size - predictors.width
        self._outcomes = np.stack([column[predictors.rows] for column in outcomes.T]).astype(float)
        self._inverse = predictors.inverse_gram(predictors.totals(1))
        sums = predictors.x.T @ np.column_stack([predictors.totals(y) for y in self._outcomes])
        self._beta = self._inverse @ sums
        self._error = (self._outcomes * design.weights) @ self._outcomes.T - sums.T @ self._beta
        self._df = design.degrees_of_freedom if design.complex else self._residual_df
        self._covariance = cache(self._estimate_covariance)

    def _estimate_covariance(self, outcome: int) -> Floats:
        if not self.design.complex:
            return np.asarray(self._inverse * self._error[outcome, outcome] / self._residual_df)
        fitted = (self._predictors.x @ self._beta[:, outcome])[self._predictors.patterns]
        return self._predictors.sandwich(self._inverse, self._outcomes[outcome] - fitted)

    def _hypothesis(self, span: slice) -> Floats:
        """The sums of squares and products that a factor explains beyond the others."""
        beta = self._beta[span]
        return np.asarray(beta.T @ np.linalg.solve(self._inverse[span, span], beta))

    def regression(self, weighted: bool) -> Regression:
        """Of the first outcome."""
        values, weights = self._outcomes[0], self.design.weights
        if values.min() == values.max():
            raise NotEstimableError("everyone has the same total")
        beta, variances = self._predictors.in_own_units(self._beta[:, 0], self._covariance(0))
        names = [(None, None, None), *self._predictors.names]
        coefficients = [
            Coefficient(
                **with_interval(value, variance, self._df).model_dump(),
                factor=factor,
                level=level,
                reference=reference,
                t=t,
                p=t_p(t, self._df),
            )
            for (factor, level, reference), value, variance, t in zip(
                names, beta, variances, beta / np.sqrt(variances), strict=True
            )
        ]
        spread = weights @ (values - np.average(values, weights=weights)) ** 2
        return Regression(
            n=self.design.size,
            weighted=weighted,
            r_squared=1 - self._error[0, 0] / spread,
            coefficients=coefficients,
            terms=[self._term(term.name, span) for term, span in self._predictors.terms],
        )

    def _term(self, name: str, span: slice) -> Term:
        wald = wald_statistic(self._beta[span, 0], self._covariance(0)[span, span], self._df)
        size = span.stop - span.start
        explained = self._hypothesis(span)[0, 0]
        return Term(
            factor=name,
            statistic=wald,
            f=wald / size,
            df=size,
            df_denominator=self._df,
            p=f_p(wald / size, size, self._df),
            partial_eta_squared=explained / (explained + self._error[0, 0]),
        )

    def marginal_means(self, outcomes: Sequence[str]) -> Iterator[MarginalMean]:
        """With the other factors' levels weighted equally, and covariates at their means."""
        factors = [(f, span) for f, span in self._predictors.terms if isinstance(f, Factor)]
        balanced = np.eye(len(self._beta))[0]
        for factor, span in factors:
            balanced[span] = 1 / len(factor.levels)
        for column, outcome in enumerate(outcomes):
            for factor, span in factors:
                for level in factor.levels:
                    at = balanced.copy()
                    at[span] = [level == other for other, _ in factor.contrasts]
                    variance = float(at @ self._covariance(column) @ at)
                    mean = with_interval(float(at @ self._beta[:, column]), variance, self._df)
                    yield MarginalMean(
                        **mean.model_dump(), factor=factor.name, level=level, outcome=outcome
                    )

    def manova(self) -> Iterator[Manova]:
        """Over the outcomes that vary. It holds for a simple sample only."""
        varying = np.flatnonzero(np.ptp(self._outcomes, axis=1))
        among = np.ix_(varying, varying)
        error = self._error[among]
        if len(varying) < 2 or np.linalg.matrix_rank(
            error, tol=1e-9 * self.design.size + 1e-6
        ) < len(varying):
            raise NotEstimableError("too few rows differ in their answers")
        for factor, span in self._predictors.terms:
            hypothesis, df = self._hypothesis(span)[among], span.stop - span.start
            roots = linalg.eigvalsh(hypothesis, hypothesis + error).clip(min=0)
            yield Manova.model_validate(
                {
                    "factor": factor.name,
                    "n": self.design.size,
                    "partial_eta_squared": roots.sum() / min(df, len(varying)),
                    **manova_tests(roots, df, self._residual_df),
                }
            )
