"""Moments in each cell's life, with what was known then and what happened next."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.history import Floats
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.smoothing import trend_of
from services.battery_rul.snapshots import Snapshots, take_snapshots
from trainer.recipes.battery_rul.cells import Cell

MILESTONES = (0.2, 0.4, 0.6, 0.8)  # Of life.
OTHER_LEVELS = 5
_BEYOND_THRESHOLD = 0.12
_MOMENTS_BEYOND = 4


@dataclass(frozen=True)
class Samples:
    """Labels have a column for the end of life, then one for each other level of health."""

    snapshots: Snapshots
    cell: NDArray[np.intp]
    drop: Floats
    life: Floats  # Cycles until that drop, over age.
    is_bound: NDArray[np.bool_]  # The test stopped first, so the life is longer than this.

    def __len__(self) -> int:
        return len(self.cell)

    def take(self, rows: NDArray[Any]) -> "Samples":
        return Samples(
            self.snapshots.take(rows),
            self.cell[rows],
            self.drop[rows],
            self.life[rows],
            self.is_bound[rows],
        )

    def without_signals(self) -> "Samples":
        return replace(self, snapshots=replace(self.snapshots, tracks={}))

    def labelled(self) -> "Samples":
        """Those before a known end of life."""
        return self.take(~self.is_bound[:, 0] & (self.life[:, 0] > 0))

    @property
    def remaining(self) -> Floats:
        return self.life[:, 0] * self.snapshots.age


def draw_samples(
    cells: Sequence[Cell], threshold: float, horizons: Mapping[str, float], count: int | None
) -> Samples:
    """`count` for each cell, however long it lived, or else its MILESTONES.

    Nothing trains on those: a model would learn the shares of life at which it is tested.
    """
    rng = np.random.default_rng(0)
    pasts, trends, owners, labels = [], [], [], []
    for number, cell in enumerate(cells):
        cycles = cell.history.cycles
        # The best that the cell will ever do again. It passes each level once.
        ceiling = np.maximum.accumulate(trend_of(cell.history)[::-1])[::-1]
        lowest = max(ceiling[-1], threshold - _BEYOND_THRESHOLD)
        for moment in _moments(cell, cycles[ceiling >= lowest][-1], count, rng):
            past = cell.history.until(moment)
            if not MIN_READINGS <= len(past.cycles) < len(cycles):
                continue
            trend = trend_of(past)
            levels = trend[-1] - (trend[-1] - lowest) * _spread_evenly(OTHER_LEVELS, rng)
            reached = np.searchsorted(-ceiling, -levels).clip(max=len(cycles) - 1)
            ends = np.append(cell.life or cycles[-1], cycles[reached])
            drops = trend[-1] - np.append(threshold, levels)
            labels.append([drops, np.maximum(ends / past.cycles[-1] - 1, 0)])
            pasts.append(past)
            trends.append(trend)
            owners.append(number)
    drop, life = np.array(labels).reshape(-1, 2, OTHER_LEVELS + 1).transpose(1, 0, 2)
    is_bound = np.zeros(drop.shape, bool)
    is_bound[:, 0] = [cells[owner].life is None for owner in owners]
    snapshots = take_snapshots(pasts, trends, horizons)
    return Samples(snapshots, np.array(owners, dtype=np.intp), drop, life, is_bound)


def _spread_evenly(count: int, rng: np.random.Generator) -> Floats:
    return (np.arange(count) + rng.random(count)) / count


def _moments(cell: Cell, last: float, count: int | None, rng: np.random.Generator) -> Floats:
    if count is None:
        return np.array([share * (cell.life or 0) for share in MILESTONES])
    first, end = cell.history.cycles[MIN_READINGS - 1], cell.life or cell.history.cycles[-1]
    beyond = end + (last - end) * rng.random(_MOMENTS_BEYOND if last > 1.05 * end else 0)
    return np.append(first + (end - first) * _spread_evenly(count, rng), beyond)
