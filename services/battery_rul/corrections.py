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
    """Each signal's latest value, then the log of the total life that capacity suggests."""
    terms = np.full((len(snapshots), len(signals) + 1), np.nan)
    given = np.zeros(len(snapshots))
    for column, signal in enumerate(signals):
        if (track := snapshots.tracks.get(signal.name)) is not None:
            latest = track[:, -1]
            given += ~np.isnan(latest)
            latest = np.where((signal.low <= latest) & (latest <= signal.high), latest, np.nan)
            terms[:, column] = np.log(np.abs(latest)) if signal.logged else latest
    terms[:, -1] = np.log((1 + life) * snapshots.age)
    # With many out of range this is another design of cell, and the rest fit by chance.
    in_range = (~np.isnan(terms[:, :-1])).sum(axis=1)
    terms[in_range < np.maximum(_MIN_IN_RANGE * given, 1)] = np.nan
    return terms


def influence(life: Floats, spread: Floats) -> Floats:
    """Signals count most where the networks are unsure, and fade out as the end nears."""
    return spread * life / (life + OFFSET)


def z_scores(terms: Floats, mean: Floats, deviation: Floats) -> Floats:
    scores: Floats = np.nan_to_num((terms - mean) / deviation).clip(-_MAX_Z, _MAX_Z)
    return scores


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

    def apply(
        self, snapshots: Snapshots, life: Floats, spread: Floats
    ) -> tuple[Floats, NDArray[np.bool_]]:
        """The corrected lives, and which signals each used."""
        terms = signal_terms(self.signals, snapshots, life)
        scores = z_scores(terms, np.array(self.mean), np.array(self.deviation))
        known = ~np.isnan(terms)
        gram, moment = np.array(self.gram), np.array(self.moment)
        shift = np.zeros(len(life))
        for pattern in {row.tobytes(): row for row in known}.values():
            rows = (known == pattern).all(axis=1)
            shift[rows] = scores[rows] @ solve(gram, moment, pattern)
        corrected = (life + OFFSET) * np.exp(shift * influence(life, spread)) - OFFSET
        return corrected.clip(life / 3, life * 3), known[:, :-1]
