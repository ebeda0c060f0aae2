"""Conformal intervals in which every cell counts once, however many moments it gave."""

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import LEVEL
from services.battery_rul.history import Floats


def equal_weights(owners: NDArray[np.intp]) -> Floats:
    """Weights that give each owner, such as a cell, the same total."""
    weights: Floats = 1 / np.bincount(owners)[owners]
    return weights


def conformal_quantile(scores: Floats, cells: NDArray[np.intp], weights: Floats) -> float:
    """The score that a new cell's moments stay under with probability LEVEL."""
    count = len(np.unique(cells))
    order = np.argsort(scores)
    covered = weights[order].cumsum() / weights.sum()
    place = np.searchsorted(covered, LEVEL * (count + 1) / count)
    return float(scores[order[min(int(place), len(order) - 1)]])
