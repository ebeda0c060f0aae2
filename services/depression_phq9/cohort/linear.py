"""One linear model of main effects gives the regression, the marginal means and the MANOVA.

The predictors are all categorical, so a sparse matrix and its normal equations fit half a million
rows in a fraction of a second.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from scipy import linalg, sparse, stats
from statsmodels.multivariate.multivariate_ols import multivariate_stats

from services.depression_phq9.cohort.descriptives import with_interval
from services.depression_phq9.cohort.design import Design, Floats, Integers, indicators
from services.depression_phq9.cohort.factors import Factor
from services.depression_phq9.cohort.results import (
    Coefficient,
    Manova,
    MarginalMean,
    Regression,
    Term,
    Test,
)

_MANOVA_ROWS = {
    "pillai": "Pillai's trace",
    "wilks": "Wilks' lambda",
    "hotelling": "Hotelling-Lawley trace",
    "roy": "Roy's greatest root",
}


class NotEstimableError(Exception):
    """The data cannot support the model. The message says why."""


class LinearModel:
    """Each factor's first level is its reference. `outcomes` has a column for each outcome."""

    def __init__(self, factors: Sequence[Factor], outcomes: Integers, design: Design) -> None:
        rows = np.all([factor.codes >= 0 for factor in factors], axis=0)
        kept = [factor.within(rows) for factor in factors]
        self.factors = [factor for factor in kept if len(factor.levels) > 1]
        self.design = design = design.within(rows)
        ends = list(accumulate((len(factor.levels) - 1 for factor in self.factors), initial=1))
        self._spans = [slice(*span) for span in pairwise(ends)]
        self._residual_df = design.size - ends[-1]
        if not self.factors or self._residual_df < 1:
            raise NotEstimableError("too few rows have a value for every factor")
        dummies = [indicators(f.codes, len(f.levels))[:, 1:] for f in self.factors]
        self._x = sparse.hstack([sparse.csr_array(np.ones((design.size, 1))), *dummies], "csr")
        weighted = self._x.T.multiply(design.weights).tocsr()
        gram = (weighted @ self._x).toarray()
        if np.linalg.matrix_rank(gram) < ends[-1]:
            raise NotEstimableError("some factors repeat one another; name fewer in `group_by`")
        self._outcomes = outcomes[rows].astype(float)
        self._inverse = np.linalg.inv(gram)
        self._beta = self._inverse @ (weighted @ self._outcomes)
        self._residuals = self._outcomes - self._x @ self._beta
        self._error = self._residuals.T @ (self._residuals * design.weights[:, None])
        self._df = design.degrees_of_freedom if design.complex else self._residual_df
        self._covariance = cache(self._estimate_covariance)

    def _estimate_covariance(self, outcome: int) -> Floats:
        if not self.design.complex:
            return np.asarray(self._inverse * self._error[outcome, outcome] / self._residual_df)
        scores = (self._x * self._residuals[:, [outcome]]).tocsr()
        return np.asarray(self._inverse @ self.design.covariance(scores) @ self._inverse)

    def _hypothesis(self, span: slice) -> Floats:
        """The sums of squares and products that a factor explains beyond the others."""
        beta = self._beta[span]
        return np.asarray(beta.T @ np.linalg.solve(self._inverse[span, span], beta))

    def regression(self, weighted: bool) -> Regression:
        """Of the first outcome."""
        values, weights = self._outcomes[:, 0], self.design.weights
        if values.min() == values.max():
            raise NotEstimableError("everyone has the same total")
        beta, variances = self._beta[:, 0], self._covariance(0).diagonal()
        names: list[tuple[str | None, ...]] = [(None, None, None)]
        names += [(f.name, level, f.levels[0]) for f in self.factors for level in f.levels[1:]]
        coefficients = [
            Coefficient(
                **with_interval(value, variance, self._df).model_dump(),
                factor=factor,
                level=level,
                reference=reference,
                t=t,
                p=2 * stats.t.sf(abs(t), self._df),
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
            terms=[self._term(*pair) for pair in zip(self.factors, self._spans, strict=True)],
        )

    def _term(self, factor: Factor, span: slice) -> Term:
        beta, covariance = self._beta[span, 0], self._covariance(0)[span, span]
        testable = np.linalg.matrix_rank(covariance) == len(beta) <= self._df
        wald = beta @ np.linalg.solve(covariance, beta) if testable else np.nan
        explained = self._hypothesis(span)[0, 0]
        return Term(
            factor=factor.name,
            statistic=wald,
            f=wald / len(beta),
            df=len(beta),
            df_denominator=self._df,
            p=stats.f.sf(wald / len(beta), len(beta), self._df),
            partial_eta_squared=explained / (explained + self._error[0, 0]),
        )

    def marginal_means(self, outcomes: Sequence[str]) -> Iterator[MarginalMean]:
        """Each level's mean with the other factors' levels weighted equally."""
        balanced = np.ones(len(self._beta))
        for factor, span in zip(self.factors, self._spans, strict=True):
            balanced[span] = 1 / len(factor.levels)
        for column, outcome in enumerate(outcomes):
            for factor, span in zip(self.factors, self._spans, strict=True):
                for level, dummy in zip(factor.levels, np.eye(len(factor.levels)), strict=True):
                    at = balanced.copy()
                    at[span] = dummy[1:]
                    variance = float(at @ self._covariance(column) @ at)
                    mean = with_interval(float(at @ self._beta[:, column]), variance, self._df)
                    yield MarginalMean(
                        **mean.model_dump(), factor=factor.name, level=level, outcome=outcome
                    )

    def manova(self) -> Iterator[Manova]:
        """Over the outcomes that vary. It holds for a simple sample only."""
        varying = np.flatnonzero(np.ptp(self._outcomes, axis=0))
        among = np.ix_(varying, varying)
        error = self._error[among]
        if len(varying) < 2 or np.linalg.matrix_rank(error, tol=1e-6) < len(varying):
            raise NotEstimableError("too few rows differ in their answers")
        for factor, span in zip(self.factors, self._spans, strict=True):
            hypothesis, df = self._hypothesis(span)[among], span.stop - span.start
            roots = linalg.eigvalsh(hypothesis, hypothesis + error)
            # statsmodels drops roots under its tolerance, and fails if none is left. At one small
            # sample size it divides by zero, which a NumPy number turns into a missing figure.
            roots, residual_df = roots.clip(min=1e-12), np.float64(self._residual_df)
            table = multivariate_stats(roots, len(varying), df, residual_df, tolerance=0)
            tests = {}
            for name, row in _MANOVA_ROWS.items():
                value, numerator, denominator, f, p = table.loc[row]
                tests[name] = Test(
                    statistic=value, f=f, df=numerator, df_denominator=denominator, p=p
                )
            yield Manova.model_validate(
                {
                    "factor": factor.name,
                    "n": self.design.size,
                    "partial_eta_squared": roots.sum() / min(df, len(varying)),
                    **tests,
                }
            )
