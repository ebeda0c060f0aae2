"""Z-scores each group's signals, selects among them with the snake, and fits the correction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.corrections import (
    OFFSET,
    Correction,
    Signal,
    influence,
    signal_terms,
    solve,
    z_scores,
)
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul.samples import Samples
from trainer.search import select_features

_PENALTIES = (0.01, 0.03, 0.1, 0.3)
_FEWEST_COMPLETE = 0.3
_SNAKE_TRIALS = 200
_LEAST_GAIN = 0.03
_MARGIN = 0.25  # Of a signal's range.
_WIDE_RANGE = 5  # A signal that varies by this factor is read as a logarithm.


@dataclass(frozen=True)
class SignalFit:
    correction: Correction
    error_left: float  # Cross-validated, as a share of the error without signals.

    @property
    def names(self) -> list[str]:
        return [signal.name for signal in self.correction.signals]

    @property
    def is_useful(self) -> bool:
        return self.error_left < 1 - _LEAST_GAIN


class _Ridge:
    """Keeps each fold's normal equations, so that a subset of signals is scored at once."""

    def __init__(
        self, samples: Samples, life: Floats, spread: Floats, folds: NDArray[np.intp]
    ) -> None:
        tracks = samples.snapshots.tracks
        self.signals = [
            signal for name in sorted(tracks) if (signal := _signal(name, tracks[name]))
        ]
        terms = np.ma.masked_invalid(signal_terms(self.signals, samples.snapshots, life))
        self.mean = terms.mean(axis=0).filled(0)
        self.deviation = terms.std(axis=0).filled(0) + 1e-12
        weight = influence(life, spread)
        scores = z_scores(terms.filled(np.nan), self.mean, self.deviation) * weight[:, None]
        errors = np.log((samples.life[:, 0] + OFFSET) / (life + OFFSET))
        # Rows with every signal give equations that are also right for any subset of them.
        used = ~np.ma.getmaskarray(terms).any(axis=1)
        used |= used.mean() < _FEWEST_COMPLETE
        parts = [
            (scores[rows], errors[rows]) for k in np.unique(folds) for rows in [used & (folds == k)]
        ]
        self._grams = np.array([x.T @ x for x, _ in parts]) / used.sum()
        self._moments = np.array([x.T @ y for x, y in parts]) / used.sum()
        self._square = float(np.mean(errors[used] ** 2))
        self._penalty_unit = np.mean(weight**2) * np.eye(len(self.mean))

    def error(self, names: list[str], penalty: float) -> float:
        columns, left = self._columns(names), self._square
        gram, moment = self._equations(penalty)
        for held_gram, held_moment in zip(self._grams, self._moments, strict=True):
            weights = solve(gram - held_gram, moment - held_moment, columns)
            left += weights @ held_gram @ weights - 2 * weights @ held_moment
        return float(np.sqrt(max(left, 0) / self._square))

    def correction(self, names: list[str], penalty: float) -> Correction:
        columns = self._columns(names)
        gram, moment = self._equations(penalty)
        return Correction(
            signals=[signal for signal in self.signals if signal.name in names],
            mean=self.mean[columns].tolist(),
            deviation=self.deviation[columns].tolist(),
            gram=gram[np.ix_(columns, columns)].tolist(),
            moment=moment[columns].tolist(),
        )

    def _equations(self, penalty: float) -> tuple[Floats, Floats]:
        return self._grams.sum(0) + penalty * self._penalty_unit, self._moments.sum(0)

    def _columns(self, names: list[str]) -> NDArray[np.bool_]:
        return np.append([signal.name in names for signal in self.signals], True)


def fit_signals(
    samples: Samples,
    life: Floats,
    spread: Floats,
    folds: NDArray[np.intp],
    seed: int,
    *,
    snake: bool = True,
) -> SignalFit | None:
    """`life` is each sample's estimate from capacity, by a model that never saw its cell."""
    ridge = _Ridge(samples, life, spread, folds)
    if not (names := [signal.name for signal in ridge.signals]):
        return None
    penalty = min(_PENALTIES, key=lambda penalty: ridge.error(names, penalty))
    if snake:
        names = select_features(
            lambda chosen: ridge.error(chosen, penalty), names, max_trials=_SNAKE_TRIALS, seed=seed
        )
    return SignalFit(ridge.correction(names, penalty), ridge.error(names, penalty))


def _signal(name: str, track: Floats) -> Signal | None:
    values = track[:, -1]
    values = values[~np.isnan(values)]
    if len(values) < len(track) / 2 or values.min() == values.max():
        return None
    low, high = np.quantile(values, [0.005, 0.995])
    if low * high > 0 and not 1 / _WIDE_RANGE < high / low < _WIDE_RANGE:
        wider = (high / low) ** _MARGIN
        return Signal(name=name, low=low / wider, high=high * wider, logged=True)
    margin = _MARGIN * (high - low)
    return Signal(name=name, low=low - margin, high=high + margin, logged=False)
