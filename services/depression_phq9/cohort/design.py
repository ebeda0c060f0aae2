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
_ONE = sparse.csr_array([[1.0]])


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
    stratum_sizes: Integers  # In clusters.
    complex: bool
    unclustered: bool  # Each row is a cluster of its own.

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
        if self.unclustered:
            return int(self.size - np.count_nonzero(np.bincount(self._strata[0])))
        present = np.bincount(self.clusters, minlength=len(self.stratum_of_cluster)) > 0
        strata = np.count_nonzero(np.bincount(self.stratum_of_cluster[present]))
        return int(present.sum() - strata)

    def mean(self, values: NDArray[Any]) -> tuple[float, float]:
        """A weighted mean and its variance."""
        total = self.weights.sum()
        mean = float(self.weights @ values / total)
        return mean, self.variance(values - mean) / total**2

    def variance(self, values: Floats) -> float:
        """Of their weighted total."""
        return float(self.covariance(np.zeros(self.size, np.int8), _ONE, values)[0, 0])

    def covariance(
        self, codes: Integers, x: sparse.csr_array, values: Floats | float = 1
    ) -> Floats:
        """Of the weighted totals of a matrix whose row i is `values[i] * x[codes[i]]`."""
        weighted, (strata, inflation, centring) = self.weights * values, self._strata
        if self.unclustered:
            squares = np.bincount(codes, weighted**2 * inflation[strata], x.shape[0])
            within = _weighted_square(x, squares.astype(float))
            by_stratum = _totals(strata, len(inflation), codes, weighted, x)
        else:
            totals = _totals(self.clusters, len(strata), codes, weighted, x)
            within = _weighted_square(totals, inflation[strata])
            by_stratum = indicators(strata, len(inflation)).T @ totals
        return within - _weighted_square(by_stratum, centring)

    @cached_property
    def _strata(self) -> tuple[Integers, Floats, Floats]:
        """That of each cluster, or of each row if `unclustered`; then each stratum's factors."""
        counts = self.stratum_sizes.astype(float)
        # A stratum's only cluster has no neighbour to differ from. It is measured from zero,
        # the grand mean of linearised values, which errs towards wider intervals.
        shared = counts > 1
        inflation = np.divide(counts, counts - 1, out=np.ones_like(counts), where=shared)
        centring = np.divide(inflation, counts, out=np.zeros_like(counts), where=shared)
        strata = self.stratum_of_cluster
        return strata[self.clusters] if self.unclustered else strata, inflation, centring


def _totals(
    groups: Integers, count: int, codes: Integers, values: Floats, x: sparse.csr_array
) -> Matrix:
    """For each of `count` groups of rows."""
    shape = count, x.shape[0]
    if count * shape[1] > max(len(codes), _DENSE_CELLS):
        return sparse.csr_array((values, (groups, codes)), shape) @ x
    return np.bincount(groups * shape[1] + codes, values, count * shape[1]).reshape(shape) @ x


def _weighted_square(rows: Matrix, weights: Floats) -> Floats:
    square: Any = rows.T @ (rows * weights[:, None])
    return np.asarray(square.toarray() if sparse.issparse(square) else square)
