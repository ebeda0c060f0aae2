"""The model matrix that the linear and the logistic regression share.

Rows with the same predictors share one row of it, their pattern. Half a million people have a
few thousand patterns, so a model costs little more than adding up their weights.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from services.depression_phq9.cohort.design import (
    Design,
    Flags,
    Floats,
    Integers,
    indicators,
    renumbered,
)
from services.depression_phq9.cohort.factors import Covariate, Factor

Predictor = Factor | Covariate


class NotEstimableError(Exception):
    """The data cannot support the model. The message says why."""


class Predictors:
    """Main effects, over the rows that have them all. Covariates are standardised in `x`."""

    def __init__(
        self, given: Sequence[Predictor], design: Design, among: Flags | None = None
    ) -> None:
        known = [one.known for one in given]
        self.rows: Flags = np.all(known if among is None else [*known, among], axis=0)
        self.design = design.within(self.rows)
        kept = [one for one in (one.within(self.rows) for one in given) if one.contrasts]
        ends = list(accumulate((len(one.contrasts) for one in kept), initial=1))
        self.width = ends[-1]
        if not kept or self.design.size <= self.width:
            raise NotEstimableError("too few rows have a value for every factor, or differ in it")
        if any(isinstance(one, Factor) and one.reference not in one.levels for one in kept):
            raise NotEstimableError("no row in a reference level has a value for every factor")
        self.terms = [(one, slice(*span)) for one, span in zip(kept, pairwise(ends), strict=True)]
        self.names = [(one.name, *contrast) for one in kept for contrast in one.contrasts]
        self.patterns = _patterns(kept)
        example = np.zeros(self.patterns.max() + 1, int)
        example[self.patterns] = np.arange(self.design.size)
        self._to_own_units = np.eye(self.width)
        columns = [self._columns(one, span, example) for one, span in self.terms]
        self.x = sparse.hstack([sparse.csr_array(np.ones((len(example), 1))), *columns], "csr")
        if np.linalg.matrix_rank(self._gram(np.ones(len(example)))) < self.width:
            raise NotEstimableError("some factors repeat one another; name fewer in `group_by`")

    def _columns(self, one: Predictor, span: slice, example: Integers) -> sparse.csr_array:
        if isinstance(one, Factor):
            others = [at for at, level in enumerate(one.levels) if level != one.reference]
            return indicators(one.codes[example], len(one.levels))[:, others]
        centre, scale = np.average(one.values, weights=self.design.weights), one.values.std()
        self._to_own_units[[0, span.start], span.start] = -centre / scale, 1 / scale
        return sparse.csr_array((one.values[example, None] - centre) / scale)

    def unweighted(self) -> Self:
        plain = copy.copy(self)
        plain.design = replace(self.design, weights=np.ones(self.design.size))
        return plain

    def totals(self, values: NDArray[Any] | float) -> Floats:
        """Weighted, for each pattern."""
        return np.bincount(self.patterns, self.design.weights * values).astype(float, copy=False)

    def inverse_gram(self, weights: Floats) -> Floats:
        return np.asarray(np.linalg.inv(self._gram(weights)))

    def _gram(self, weights: Floats) -> Floats:
        """With a weight for each pattern."""
        return np.asarray((self.x.T @ (self.x * weights[:, None])).toarray())

    def sandwich(self, inverse: Floats, residuals: Floats) -> Floats:
        """The coefficients' covariance under the design, from their inverse information."""
        scores = self.design.covariance(self.patterns, self.x, residuals)
        return np.asarray(inverse @ scores @ inverse)

    def in_own_units(self, beta: Floats, covariance: Floats) -> tuple[Floats, Floats]:
        """The coefficients and their variances."""
        convert = self._to_own_units
        return convert @ beta, np.diagonal(convert @ covariance @ convert.T)


def _patterns(predictors: Sequence[Predictor]) -> Integers:
    patterns: Any = np.int64(0)
    for one in predictors:
        codes = one.codes if isinstance(one, Factor) else np.unique_inverse(one.values)[1]
        patterns = renumbered(patterns * (int(codes.max()) + 1) + codes)[1]
    return np.asarray(patterns)


def wald_statistic(beta: Floats, covariance: Floats, df: float) -> float:
    """That all of `beta` is zero. NaN if the design has too few clusters to test it."""
    if np.linalg.matrix_rank(covariance) == len(beta) <= df:
        return float(beta @ np.linalg.solve(covariance, beta))
    return np.nan
