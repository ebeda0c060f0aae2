"""What other signals add: a ridge regression on the error left by the capacity history.

Each data set has its own, because a charge time or a resistance means something else for each
cell design. The normal equations are stored, and solved for the signals that a caller gave.
"""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from services.battery_rul.history import Floats
from services.battery_rul.snapshots import Snapshots

OFFSET = 0.3  # The forest and the corrections predict log(life + this).
_MAX_Z = 4
_MIN_IN_RANGE = 0.6


class Signal(BaseModel):
    name: str
    low: float  # Outside these bounds the signal is not used.
    high: float
    logged: bool


def signal_terms(signals: list[Signal], snapshots: Snapshots, life: Floats) -> Floats:
    """Each signal's latest value and its change since early life, then the log of total life."""
    terms = np.full((len(snapshots), 2 * len(signals) + 1), np.nan)
    given = np.zeros(len(snapshots))
    for column, signal in enumerate(signals):
        if (track := snapshots.tracks.get(signal.name)) is None:
            continue
        ends = track[:, [0, -1]]
        given += ~np.isnan(ends[:, 1])
        ends[(ends < signal.low) | (ends > signal.high)] = np.nan
        early, latest = (np.log(np.abs(ends)) if signal.logged else ends).T
        terms[:, 2 * column], terms[:, 2 * column + 1] = latest, latest - early
    terms[:, -1] = np.log((1 + life) * snapshots.age)
    # With many out of range this is another design of cell, and the rest fit by chance.
    in_range = (~np.isnan(terms[:, :-1:2])).sum(axis=1)
    terms[in_range < np.maximum(_MIN_IN_RANGE * given, 1)] = np.nan
    return terms


def standardise(terms: Floats, mean: Floats, deviation: Floats, life: Floats) -> Floats:
    """Z-scores, which fade out as the end nears and the capacity says it all."""
    z_scores: Floats = np.nan_to_num((terms - mean) / deviation).clip(-_MAX_Z, _MAX_Z)
    return z_scores * (life / (1 + life))[:, None]


def solve(gram: Floats, moment: Floats, known: NDArray[np.bool_]) -> Floats:
    weights = np.zeros(len(moment))
    weights[known] = np.linalg.solve(gram[np.ix_(known, known)], moment[known])
    return weights


class Correction(BaseModel):
    signals: list[Signal]
    mean: list[float]
    deviation: list[float]
    gram: list[list[float]]  # With the penalty on its diagonal.
    moment: list[float]

    def apply(self, snapshots: Snapshots, life: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """The corrected lives, and which signals each used."""
        terms = signal_terms(self.signals, snapshots, life)
        scores = standardise(terms, np.array(self.mean), np.array(self.deviation), life)
        known = ~np.isnan(terms)
        gram, moment = np.array(self.gram), np.array(self.moment)
        shift = np.zeros(len(life))
        for pattern in {row.tobytes(): row for row in known}.values():
            rows = (known == pattern).all(axis=1)
            shift[rows] = scores[rows] @ solve(gram, moment, pattern)
        corrected = (life + OFFSET) * np.exp(shift) - OFFSET
        return corrected.clip(life / 3, life * 3), known[:, :-1:2]
