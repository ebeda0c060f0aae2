"""Finds how much each term matters to a set of cohorts, by their marginal likelihood."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.cohorts import Cohort
from services.battery_rul.features import SUMMARY
from services.battery_rul.history import Floats
from services.battery_rul.kernel import Kernel, matern

# The prior: how much each block of the summary is expected to matter.
_EMPHASIS = {
    "age": 1e-3,
    "start": 1e-3,
    "health": 2,
    "headroom": 2,
    "first health": 2,
    "past rates": 1,
}
_USUAL_EMPHASIS = 0.25
_CAPACITY = np.array([_EMPHASIS.get(n, _USUAL_EMPHASIS) for n in SUMMARY for _ in SUMMARY[n]])
_SIGNAL_VARIANCE = 0.04
_CURVED = 3  # Variances in the Matern part, over those in the linear part.
_NOISE = 0.03
# Precisions of the prior on each log variance. A signal may matter much or not at all.
_FIRM, _LOOSE = 0.5, 0.08
_FARTHEST = 8  # From the prior, in logs.
_ITERATIONS = 25


def fit_kernel(cohorts: Sequence[Cohort], weights: Floats, signals: NDArray[np.bool_]) -> Floats:
    """The logs of the kernel's parameters, with those signals in use."""
    from scipy.optimize import minimize  # Slow to import, and only training needs it.

    is_signal = np.arange(len(cohorts[0].mean)) >= len(_CAPACITY)
    variances = np.full(len(is_signal), _SIGNAL_VARIANCE)
    variances[~is_signal] = _CAPACITY**2 / (_CAPACITY @ _CAPACITY)
    prior = np.log([*variances, *_CURVED * variances, 1, _NOISE])
    firmness = np.append(np.tile(np.where(is_signal, _LOOSE, _FIRM), 2), [1, 1])
    used = np.append(np.ones(len(_CAPACITY), bool), signals)

    def loss(logs: Floats) -> tuple[float, Floats]:
        gradient = firmness * (logs - prior)
        value = float(gradient @ (logs - prior) / 2)
        for cohort, weight in zip(cohorts, weights, strict=True):
            cost, slopes = misfit(Kernel.from_logs(logs, used), cohort)
            value, gradient = value + weight * cost, gradient + weight * slopes
        return value, gradient

    bounds = np.column_stack([prior - _FARTHEST, prior + _FARTHEST])
    best: Floats = minimize(
        loss, prior, jac=True, bounds=bounds, options={"maxiter": _ITERATIONS}
    ).x
    return best


def misfit(kernel: Kernel, cohort: Cohort) -> tuple[float, Floats]:
    """The negative log likelihood at the best overall scale, and its gradient in the logs."""
    scores, lives = cohort.scores, cohort.lives - cohort.lives.mean()
    distances = kernel.distances(scores)
    covariance = kernel.covariance(scores, distances)
    precision = np.linalg.inv(covariance)
    dual, freedom = precision @ lives, len(lives) - 1
    size = lives @ dual + 1e-9
    outer = (precision - freedom / size * np.outer(dual, dual)) / 2
    decayed = outer * np.exp(-distances) * kernel.amplitude
    gradient = [
        kernel.linear * (outer @ scores * scores).sum(axis=0),
        kernel.curved * ((decayed @ scores * scores).sum(axis=0) - decayed.sum(axis=1) @ scores**2),
        [kernel.amplitude * (outer * matern(distances)).sum(), kernel.noise * outer.trace()],
    ]
    return (freedom * np.log(size) + np.linalg.slogdet(covariance)[1]) / 2, np.concatenate(gradient)
