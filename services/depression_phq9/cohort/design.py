"""Sampling variance by Taylor linearisation, with clusters drawn with replacement in strata."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]
Integers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
Matrix: TypeAlias = Floats | sparse.csr_array

_DENSE_CELLS = 1_000_000


def indicators(codes: Integers, levels: int, values: Floats | None = None) -> sparse.csr_array:
    """One row for each code, holding its value (1 by default) in that code's column."""
    data = np.ones(len(codes)) if values is None else values
    return sparse.csr_array((data, codes, np.arange(len(codes) + 1)), shape=(len(codes), levels))


def renumbered(codes: Integers) -> tuple[Integers, Integers]:
    """The distinct codes in order, and each row's place among them. Small ones need no sorting."""
    if codes.max() > 10 * len(codes):
        return np.unique(codes, return_inverse=True)
    present = np.bincount(codes) > 0
    return np.flatnonzero(present), (np.cumsum(present) - 1)[codes]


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
        if rows.all():
            return self
        at = np.flatnonzero(rows)
        return replace(self, weights=self.weights[at], clusters=self.clusters[at])

    @property
    def size(self) -> int:
        return len(self.weights)

    @cached_property
    def degrees_of_freedom(self) -> int:
        clusters = np.bincount(self.clusters, minlength=len(self.stratum_of_cluster))
        return self.degrees_among(clusters > 0)

    def degrees_among(self, present: Flags) -> int:
        """The clusters that are present, less their strata."""
        strata = np.count_nonzero(np.bincount(self.stratum_of_cluster[present]))
        return int(present.sum() - strata)

    def mean(self, values: NDArray[Any]) -> tuple[float, float]:
        """A weighted mean and its variance."""
        total = self.weights.sum()
        mean = float(self.weights @ values / total)
        return mean, self.variance(values - mean) / total**2

    def variance(self, values: Floats) -> float:
        """Of their weighted total."""
        totals = np.bincount(self.clusters, self.weights * values, len(self.stratum_of_cluster))
        return float(self.covariance(totals[:, None])[0, 0])

    def cluster_totals(self, codes: Integers, levels: int, values: Floats | float = 1) -> Matrix:
        """The weighted total of `values` for each cluster and code."""
        shape, weighted = (len(self.stratum_of_cluster), levels), self.weights * values
        if shape[0] * levels > max(self.size, _DENSE_CELLS):
            return sparse.csr_array((weighted, (self.clusters, codes)), shape)
        cells = self.clusters * levels + codes
        return np.bincount(cells, weighted, shape[0] * levels).reshape(shape).astype(float)

    def covariance(self, totals: Matrix) -> Floats:
        """Of the sums of the columns of `totals`, which has a row for each cluster."""
        strata = self.stratum_of_cluster
        counts = np.bincount(strata).astype(float)
        # A stratum's only cluster has no neighbour to differ from. It is measured from zero,
        # the grand mean of linearised values, which errs towards wider intervals.
        shared = counts > 1
        inflation = np.divide(counts, counts - 1, out=np.ones_like(counts), where=shared)
        centring = np.divide(inflation, counts, out=np.zeros_like(counts), where=shared)
        by_stratum = indicators(strata, len(counts)).T @ totals
        return _weighted_square(totals, inflation[strata]) - _weighted_square(by_stratum, centring)


def _weighted_square(rows: Matrix, weights: Floats) -> Floats:
    square: Any = rows.T @ (rows * weights[:, None])
    return np.asarray(square.toarray() if sparse.issparse(square) else square)
