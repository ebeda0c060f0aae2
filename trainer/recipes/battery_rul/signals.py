"""Z-scores each group's signals, selects among them with the snake, and fits the correction."""

from dataclasses import dataclass
from functools import partial
from itertools import product

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.corrections import OFFSET, Correction, Signal, signal_terms
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul.samples import Samples
from trainer.search import select_features

_Settings = tuple[float, float]  # The penalty and the doubt.

_SETTINGS = list(product((0.01, 0.03, 0.1, 0.3), (0.5, 0.75, 1, 1.5, 2, 3)))
_WHILE_SELECTING = (0.03, 1.5)
_EARLY_HEALTH = "early health"  # Selected like a signal. No signal's name has a space.
_FEWEST_COMPLETE = 0.3
_SNAKE_TRIALS = 200
_LEAST_GAIN = 0.05  # Selection alone finds a few percent in noise.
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
        return bool(self.names) and self.error_left < 1 - _LEAST_GAIN


class _Ridge:
    def __init__(
        self, samples: Samples, life: Floats, spread: Floats, folds: NDArray[np.intp]
    ) -> None:
        snapshots, tracks = samples.snapshots, samples.snapshots.tracks
        self.signals = [
            signal for name in sorted(tracks) if (signal := _signal(name, tracks[name]))
        ]
        self._terms = signal_terms(self.signals, snapshots)
        self._owners = [signal.name for signal in self.signals]
        self._owners += [_EARLY_HEALTH] * (self._terms.shape[1] - len(self.signals))
        self._inputs, self._folds = np.stack([snapshots.age, life, spread]), folds
        self._life, self._total = samples.life[:, 0], np.log(snapshots.age + samples.remaining)
        self._weights = (life / (1 + life)) ** 2  # The estimate is for young cells.

    def error(self, names: list[str], settings: _Settings) -> float:
        """Out of fold, as a share of the error without signals."""
        terms, blended = self._terms[:, np.isin(self._owners, names)], np.empty(len(self._life))
        for fold in np.unique(self._folds):
            rows = self._folds == fold
            correction = self.correction(names, settings, without=fold)
            blended[rows] = correction.blend(terms[rows], *self._inputs[:, rows])
        after, before = (
            np.linalg.norm(np.log((life + OFFSET) / (self._life + OFFSET)))
            for life in (blended, self._inputs[1])
        )
        return float(after / before)

    def correction(self, names: list[str], settings: _Settings, without: int = -1) -> Correction:
        penalty, doubt = settings
        table = np.column_stack([self._terms[:, np.isin(self._owners, names)], self._total])
        seen = self._folds != without
        table, weights = table[seen], self._weights[seen]
        # Rows with every term give covariances that are also right for any subset of them.
        known = ~np.isnan(table)
        complete = known.all(axis=1)
        weights = weights * (complete | (complete.mean() < _FEWEST_COMPLETE)) + 1e-9
        table = np.where(known, table, np.nansum(table, 0) / np.maximum(known.sum(0), 1))
        covariance = np.cov(table.T, aweights=weights, ddof=0)
        deviation = np.sqrt(covariance.diagonal()) + 1e-9
        covariance /= np.outer(deviation, deviation)
        return Correction(
            signals=[signal for signal in self.signals if signal.name in names],
            uses_early_health=_EARLY_HEALTH in names,
            mean=np.average(table, 0, weights).tolist(),
            deviation=deviation.tolist(),
            covariance=(covariance + penalty * np.eye(len(deviation))).tolist(),
            doubt=doubt,
        )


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
    if not ridge.signals:
        return None
    names = [*(signal.name for signal in ridge.signals), _EARLY_HEALTH]
    if snake:
        error = partial(ridge.error, settings=_WHILE_SELECTING)
        names = select_features(error, names, max_trials=_SNAKE_TRIALS, seed=seed)
    best = min(_SETTINGS, key=partial(ridge.error, names))
    return SignalFit(ridge.correction(names, best), ridge.error(names, best))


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
