"""Sampling variance by Taylor linearisation, with clusters drawn with replacement in strata."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def indicators(codes: Integers, levels: int, values: Floats | None = None) -> sparse.csr_array:
    """One row for each code, holding its value (1 by default) in that code's column."""
    data = np.ones(len(codes)) if values is None else values
    return sparse.csr_array((data, codes, np.arange(len(codes) + 1)), shape=(len(codes), levels))


@dataclass(frozen=True)
class Design:
    """How the analysed rows were sampled.

    `stratum_of_cluster` lists every cluster in the file, also those with no analysed row:
    leaving them out would understate the variance of a subgroup.
    """

    weights: Floats
    clusters: Integers
    stratum_of_cluster: Integers
    complex: bool

    def within(self, rows: Flags) -> Self:
        return replace(self, weights=self.weights[rows], clusters=self.clusters[rows])

    @property
    def size(self) -> int:
        return len(self.weights)

    @property
    def degrees_of_freedom(self) -> int:
        present = np.bincount(self.clusters, minlength=len(self.stratum_of_cluster)) > 0
        strata = np.count_nonzero(np.bincount(self.stratum_of_cluster[present]))
        return int(present.sum() - strata)

    def mean(self, values: NDArray[Any]) -> tuple[float, float]:
        """A weighted mean and its variance."""
        mean = float(np.average(values, weights=self.weights))
        return mean, float(
            self.covariance((values - mean)[:, None])[0, 0] / self.weights.sum() ** 2
        )

    def covariance(self, values: Floats | sparse.csr_array) -> Floats:
        """The covariance of the weighted totals of the columns of `values`."""
        strata = self.stratum_of_cluster
        totals = indicators(self.clusters, len(strata), self.weights).T @ values
        counts = np.bincount(strata).astype(float)
        # A stratum's only cluster has no neighbour to differ from. It is measured from zero,
        # the grand mean of linearised values, which errs towards wider intervals.
        shared = counts > 1
        inflation = np.divide(counts, counts - 1, out=np.ones_like(counts), where=shared)
        centring = np.divide(inflation, counts, out=np.zeros_like(counts), where=shared)
        by_stratum = indicators(strata, len(counts)).T @ totals
        return _weighted_square(totals, inflation[strata]) - _weighted_square(by_stratum, centring)


def _weighted_square(rows: Floats | sparse.csr_array, weights: Floats) -> Floats:
    square: Any = rows.T @ (rows * weights[:, None])
    return np.asarray(square.toarray() if sparse.issparse(square) else square)
