"""Gathers a data set's cells into cohorts, z-scores their signals and selects with the snake."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

import numpy as np

from services.battery_rul.cohorts import (
    AGE_RATIO,
    Cohort,
    Cohorts,
    cohort_age,
    signal_terms,
    strongest_signal,
)
from services.battery_rul.config import Signal
from services.battery_rul.features import describe
from services.battery_rul.history import Floats, History
from services.battery_rul.smoothing import trends_of
from services.battery_rul.snapshots import Snapshots, take_snapshots
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.relevance import fit_kernel
from trainer.search import select_features

_FIRST = -14  # At about 16 cycles.
_FEWEST_CELLS = 3
_MOST_CELLS = 200  # The cost of a request with signals grows with the cube.
_TUNED_EVERY = 3
_EVIDENCE = 2  # All the cohorts together count as this many independent ones.
_SNAKE_TRIALS = 60
_MARGIN = 0.25  # Of a signal's range.
_WIDE_RANGE = 5  # A signal that varies by this factor is read as a logarithm.
_LEAST_DEVIATION = 0.005  # Of a summary. Less is rounding.


class Roster:
    """One data set's cells with a known life, at the age of each cohort."""

    def __init__(self, cells: Sequence[Cell], horizons: Mapping[str, float]) -> None:
        ordered = sorted((cell for cell in cells if cell.life), key=lambda cell: cell.life or 0)
        self.cells = ordered[:: math.ceil(len(ordered) / _MOST_CELLS)]
        found = list(_pasts(self.cells))
        self._number, self._cell = np.array([one[:2] for one in found], dtype=int).reshape(-1, 2).T
        pasts = [past for *_, past in found]
        self._snapshots = take_snapshots(pasts, trends_of(pasts), horizons)
        self._summary = describe(self._snapshots).summary.astype(float)
        self._lives = np.log([cell.life or 0 for cell in self.cells])[self._cell]
        self.signals = _signals(self._snapshots)

    def fit(
        self, signals: Sequence[Signal], without: Collection[str] = (), fewest: int = _FEWEST_CELLS
    ) -> Cohorts | None:
        """None if too few cells are left."""
        terms = np.column_stack([self._summary, signal_terms(signals, self._snapshots)])
        kept = np.array([cell.id not in without for cell in self.cells])[self._cell]
        numbers, sizes = np.unique(self._number[kept], return_counts=True)
        members = {int(n): kept & (self._number == n) for n in numbers[sizes >= fewest]}
        if not members:
            return None
        by_number = {
            n: _cohort(terms[rows], self._lives[rows], len(signals)) for n, rows in members.items()
        }
        some, weights = _weighted(by_number)
        plain = fit_kernel(some, weights, np.zeros(len(signals), bool))
        if not signals:
            return Cohorts(by_number, plain, plain, plain)
        informed = fit_kernel(some, weights, np.ones(len(signals), bool))
        cautious = fit_kernel(some, weights, strongest_signal(informed))
        return Cohorts(by_number, plain, informed, cautious)

    def select(self, seed: int) -> list[Signal]:
        """The signals that give the least error when each cell is left out in turn."""
        if not self.signals or not (fitted := self.fit(self.signals, fewest=2)):
            return []
        names = [signal.name for signal in self.signals]
        some, weights = _weighted(fitted.by_number)

        def error(chosen: list[str]) -> float:
            errors = [one.fit(fitted.informed, 0, np.isin(names, chosen)).error for one in some]
            return float(np.sqrt(weights @ errors)) + 1e-9

        unit, trials = error([]), min(_SNAKE_TRIALS, 2 ** len(names))
        chosen = select_features(
            lambda kept: error(kept) / unit, names, max_trials=trials, seed=seed
        )
        return [signal for signal in self.signals if signal.name in chosen]


def _pasts(cells: Sequence[Cell]) -> Iterator[tuple[int, int, History]]:
    """A cohort's number, a cell's place, and its history at that age, if it has a reading near."""
    for place, cell in enumerate(cells):
        for number in count(_FIRST):
            if (age := cohort_age(number)) >= (cell.life or 0):
                break
            past = cell.history.until(round(age))
            if len(past.cycles) > 1 and past.cycles[-1] * AGE_RATIO > age:
                yield number, place, past


def _cohort(terms: Floats, lives: Floats, signals: int) -> Cohort:
    known = ~np.isnan(terms)
    counts = np.maximum(known.sum(axis=0), 1)
    mean = np.nansum(terms, axis=0) / counts
    terms = np.where(known, terms, mean)
    deviation = np.sqrt(((terms - mean) ** 2).sum(axis=0) / counts)
    deviation[: terms.shape[1] - signals] += _LEAST_DEVIATION
    varies = (2 * counts > len(terms)) & (deviation > 1e-9 * np.abs(mean))
    empty = Cohort(mean, varies / np.where(varies, deviation, 1), terms, lives)
    return empty._replace(scores=empty.score(terms)).rounded()


def _weighted(by_number: Mapping[int, Cohort]) -> tuple[list[Cohort], Floats]:
    """Some cohorts, each weighted by the cycles that it stands for and the life that is left."""
    numbers = list(by_number)[::_TUNED_EVERY]
    ages, some = map(cohort_age, numbers), [by_number[number] for number in numbers]
    weights = np.array(
        [
            age * ((1 - age / np.exp(one.lives)) ** 2).sum()
            for age, one in zip(ages, some, strict=True)
        ]
    )
    return some, _EVIDENCE * weights / weights.sum()


def _signals(snapshots: Snapshots) -> list[Signal]:
    signals = []
    for name, track in sorted(snapshots.tracks.items()):
        values = track[~np.isnan(track[:, -1]), -1]
        if len(values) < len(track) / 4 or values.min() == values.max():
            continue
        low, high = np.quantile(values, [0.002, 0.998])
        if logged := bool(low * high > 0 and not 1 / _WIDE_RANGE < high / low < _WIDE_RANGE):
            wider = (high / low) ** _MARGIN
            low, high = low / wider, high * wider
        else:
            low, high = low - _MARGIN * (high - low), high + _MARGIN * (high - low)
        signals.append(Signal(name=name, low=low, high=high, logged=logged))
    return signals
