"""How much a history looks like the training cells, and which data set it is nearest to."""

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.features import Features, Singles
from services.battery_rul.history import Floats

# Age and health, then each step's fade and level. Slopes would make noisy cells strangers.
_SUMMARY_WEIGHTS = np.array([1, 2], dtype=np.float32)
_CHANNELS = [0, 3]
_CHANNEL_WEIGHTS = np.array([2, 3], dtype=np.float32)
_CHUNK = 512


def landmarks(features: Features) -> Singles:
    seen = np.maximum(features.seen, 1e-6)[:, :, None]
    steps = features.sequence[:, :, _CHANNELS] * _CHANNEL_WEIGHTS / seen
    overall = features.summary[:, : len(_SUMMARY_WEIGHTS)] * _SUMMARY_WEIGHTS
    return np.concatenate([overall, steps.reshape(len(steps), -1)], axis=1)


class Atlas:
    """`points` are the landmarks of training snapshots, and `groups` their data sets' numbers."""

    def __init__(self, points: Singles, groups: NDArray[np.intp]) -> None:
        self.points = points
        self.groups = groups
        self._terms = np.concatenate([points * points, -2 * points], axis=1).T.copy()

    def nearest(self, features: Features) -> tuple[NDArray[np.intp], Floats]:
        """The nearest point's group and its distance, over the steps that have readings."""
        places = landmarks(features)
        shares = features.seen / features.seen.sum(axis=1, keepdims=True)
        weights = np.ones_like(places)
        weights[:, len(_SUMMARY_WEIGHTS) :] = shares.repeat(len(_CHANNELS), axis=1)
        terms = np.concatenate([weights, weights * places], axis=1)
        chunks = (terms[at : at + _CHUNK] for at in range(0, len(terms), _CHUNK))
        best = np.concatenate([(chunk @ self._terms).argmin(axis=1) for chunk in chunks])
        squares = (weights * (places - self.points[best]) ** 2).sum(axis=1, dtype=float)
        return self.groups[best], np.sqrt(squares)
