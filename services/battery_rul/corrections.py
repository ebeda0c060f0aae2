"""What other signals add: a ridge estimate of total life, blended with that from capacity.

Each data set has its own, because a charge time or a resistance means something else for each
cell design. The covariances are stored, and solved for the signals that a caller gave.
"""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from services.battery_rul.features import early_health
from services.battery_rul.history import Floats
from services.battery_rul.snapshots import Snapshots

OFFSET = 0.3  # The forest predicts log(life + this).
_EARLY_CYCLES = np.array([4.0, 30, 100])
_MAX_Z = 4
_MIN_IN_RANGE = 0.6


class Signal(BaseModel):
    name: str
    low: float  # Outside these bounds the signal is not used.
    high: float
    logged: bool


def signal_terms(signals: list[Signal], snapshots: Snapshots) -> Floats:
    """Each signal's latest value, then the health at the start and its early changes."""
    terms = np.full((len(snapshots), len(signals)), np.nan)
    given = np.zeros(len(snapshots))
    for column, signal in enumerate(signals):
        if (track := snapshots.tracks.get(signal.name)) is not None:
            latest = track[:, -1]
            given += ~np.isnan(latest)
            latest = np.where((signal.low <= latest) & (latest <= signal.high), latest, np.nan)
            terms[:, column] = np.log(np.abs(latest)) if signal.logged else latest
    # With many out of range this is another design of cell, and the rest fit by chance.
    in_range = (~np.isnan(terms)).sum(axis=1)
    early = np.diff(early_health(snapshots, _EARLY_CYCLES), prepend=0)
    early[snapshots.age[:, None] < _EARLY_CYCLES] = np.nan
    terms = np.concatenate([terms, early], axis=1)
    terms[in_range < np.maximum(_MIN_IN_RANGE * given, 1)] = np.nan
    return terms


class Correction(BaseModel):
    signals: list[Signal]
    uses_early_health: bool
    # Of the terms, then of the log of total life.
    mean: list[float]
    deviation: list[float]
    covariance: list[list[float]]  # Of their z-scores, with the penalty on its diagonal.
    doubt: float  # The error of the estimate from capacity, in the networks' spreads.

    def apply(
        self, snapshots: Snapshots, life: Floats, spread: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The corrected lives, and which signals each used."""
        terms = signal_terms(self.signals, snapshots)
        if not self.uses_early_health:
            terms = terms[:, : len(self.signals)]
        corrected = self.blend(terms, snapshots.age, life, spread)
        return corrected, ~np.isnan(terms[:, : len(self.signals)])

    def blend(self, terms: Floats, age: Floats, life: Floats, spread: Floats) -> Floats:
        """Each estimate counts by its precision, so the signals fade out as the end nears."""
        mean, deviation = np.array(self.mean), np.array(self.deviation)
        scores = ((terms - mean[:-1]) / deviation[:-1]).clip(-_MAX_Z, _MAX_Z)
        covariance, known = np.array(self.covariance), ~np.isnan(terms)
        direct, variance = np.zeros(len(life)), np.full(len(life), np.inf)
        for pattern in {row.tobytes(): row for row in known[known.any(axis=1)]}.values():
            rows, columns = (known == pattern).all(axis=1), np.flatnonzero(pattern)
            weights = np.linalg.solve(covariance[np.ix_(columns, columns)], covariance[columns, -1])
            direct[rows] = mean[-1] + deviation[-1] * scores[np.ix_(rows, columns)] @ weights
            variance[rows] = deviation[-1] ** 2 * (1 - weights @ covariance[columns, -1])
        doubted = (self.doubt * spread * life / (1 + life)) ** 2
        shift = (direct - np.log((1 + life) * age)) * doubted / (doubted + variance)
        blended: Floats = life + (1 + life) * np.expm1(shift)
        return blended.clip(life / 3, life * 3)
