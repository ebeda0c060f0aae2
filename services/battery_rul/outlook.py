"""The network's answer: how long a cell takes to lose each further amount of capacity.

One curve gives the life at any threshold and the capacity forecast, so they always agree.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import Config
from services.battery_rul.snapshots import AGE, HEALTH, Singles, Snapshots
from services.battery_rul.trend import Floats

# To the curves of life and spread, the shape terms and the reconstruction error.
Network = Callable[[Snapshots], Sequence[Singles]]


class Prospect(NamedTuple):
    """An outlook at one threshold."""

    centre: Floats  # log(remaining / age + offset)
    spread: Floats  # The mean error that the network expects of that.
    terms: Singles  # What cells are compared by, with the signals last.

    def take(self, rows: NDArray[Any]) -> "Prospect":
        return Prospect(self.centre[rows], self.spread[rows], self.terms[rows])


class Outlook(NamedTuple):
    """Each field has a row for each snapshot."""

    age: Singles
    health: Singles
    signals: Singles
    lives: Singles  # Remaining cycles over age, at each of the version's drops.
    spreads: Singles
    shape: Singles
    reconstruction_error: Singles

    @classmethod
    def of(cls, network: Network, snapshots: Snapshots) -> "Outlook":
        facts = snapshots.facts
        return cls(facts[:, AGE], facts[:, HEALTH], snapshots.signals[:, -1], *network(snapshots))

    def at(self, thresholds: Floats, config: Config) -> Prospect:
        drop = np.maximum(self.health - thresholds, 0)
        place = np.interp(drop, config.drops, np.arange(len(config.drops)))
        left, rows = np.minimum(place.astype(int), len(config.drops) - 2), np.arange(len(drop))
        life, spread = (
            curve[rows, left] + (curve[rows, left + 1] - curve[rows, left]) * (place - left)
            for curve in (self.lives, self.spreads)
        )
        centre = np.log(life + config.offset)
        stage = np.array([np.log(self.age), np.log((1 + life) * self.age), centre, 10 * drop])
        terms = np.concatenate([stage.T, self.shape, self.signals], axis=1, dtype=np.float32)
        return Prospect(centre, spread, terms)
