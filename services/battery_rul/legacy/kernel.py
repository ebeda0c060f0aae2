"""A Gaussian process with a linear and a Matern 3/2 part, on z-scored terms."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.trend import Floats

_FREE_MEAN = 10  # The variance of the constant term.


@dataclass(frozen=True, slots=True)
class Kernel:
    """Each term has a variance in each part. One that has 0 in both is ignored."""

    linear: Floats
    curved: Floats
    amplitude: float
    noise: float

    @classmethod
    def from_logs(cls, logs: Floats, used: NDArray[np.bool_] | bool = True) -> "Kernel":
        values = np.exp(logs)
        linear, curved = values[:-2].reshape(2, -1) * used
        return cls(linear, curved, values[-2], values[-1])

    def distances(self, scores: Floats) -> Floats:
        products = (scores * self.curved) @ scores.T
        norms = products.diagonal()
        distances: Floats = np.sqrt(np.maximum(norms[:, None] + norms - 2 * products, 0))
        return distances

    def covariance(self, scores: Floats, distances: Floats) -> Floats:
        straight = (scores * self.linear) @ scores.T + _FREE_MEAN
        return straight + self.amplitude * matern(distances) + self.noise * np.eye(len(scores))


def matern(distances: Floats) -> Floats:
    return (1 + distances) * np.exp(-distances)


class Regression:
    def __init__(self, kernel: Kernel, scores: Floats, targets: Floats) -> None:
        distances = kernel.distances(scores)
        precision = np.linalg.inv(kernel.covariance(scores, distances))
        dual = precision @ (targets - targets.mean())
        self.error = float(np.mean((dual / precision.diagonal()) ** 2))  # Leaving one out.
        self._usual_gap = np.median(np.sort(distances)[:, 1]) + 1e-9
        self._scores, self._curved = scores, kernel.curved
        self._norms, self._dual = scores**2 @ kernel.curved, kernel.amplitude * dual
        self._slopes = dual @ scores * kernel.linear
        self._intercept = targets.mean() + _FREE_MEAN * dual.sum()

    def predict(self, scores: Floats) -> Floats:
        curved = matern(self._distances(scores)) @ self._dual
        predicted: Floats = curved + scores @ self._slopes + self._intercept
        return predicted

    def gaps(self, scores: Floats) -> Floats:
        """To the nearest training row, over the usual gap between those."""
        gaps: Floats = self._distances(scores).min(axis=1) / self._usual_gap
        return gaps

    def _distances(self, scores: Floats) -> Floats:
        weighted = scores * self._curved
        squares = np.vecdot(weighted, scores)[:, None] + self._norms - 2 * weighted @ self._scores.T
        distances: Floats = np.sqrt(np.abs(squares))
        return distances
