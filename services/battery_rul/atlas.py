"""How much a history looks like the training cells, and which data set it is nearest to."""

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.features import Features, Singles
from services.battery_rul.history import Floats
from services.battery_rul.snapshots import STEPS

_AGE_AND_HEALTH = np.array([1.0, 1.5], dtype=np.float32)
_CHUNK = 512


def landmarks(features: Features) -> Singles:
    """Age and health, then the fade and slope of each step."""
    sequence, seen = features.sequence, np.maximum(features.seen, 1e-6)
    return np.concatenate(
        [
            features.summary[:, :2] * _AGE_AND_HEALTH,
            sequence[:, :, 0] / seen,
            sequence[:, :, 1] / seen,
        ],
        axis=1,
    )


class Atlas:
    """`points` are the landmarks of training snapshots, and `groups` their data sets' numbers."""

    def __init__(self, points: Singles, groups: NDArray[np.intp]) -> None:
        self.points = points
        self.groups = groups
        self._terms = np.concatenate([points * points, -2 * points], axis=1).T.copy()

    def nearest(self, features: Features) -> tuple[NDArray[np.intp], Floats]:
        """The nearest point's group and its distance, over the steps that have readings."""
        places = landmarks(features)
        weights = np.ones_like(places)
        weights[:, 2 : 2 + STEPS] = features.seen / features.seen.sum(axis=1, keepdims=True)
        weights[:, 2 + STEPS :] = weights[:, 2 : 2 + STEPS]
        terms = np.concatenate([weights, weights * places], axis=1)
        best = np.concatenate(
            [
                (terms[at : at + _CHUNK] @ self._terms).argmin(axis=1)
                for at in range(0, len(terms), _CHUNK)
            ]
        )
        squares = (weights * (places - self.points[best]) ** 2).sum(axis=1, dtype=float)
        return self.groups[best], np.sqrt(squares)
