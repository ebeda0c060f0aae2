"""Finds a life or RUL column that goes by another name."""

from collections.abc import Sequence

import numpy as np

from trainer.recipes.battery_rul.cells import Cell

_SAME = 0.9999


def is_label(signal: str, cells: Sequence[Cell]) -> bool:
    """True if it runs with the cycle like a countdown, or is fixed in a cell and gives its life."""
    countdowns, fixed, lives = [], [], []
    for cell in cells:
        values = cell.history.signals.get(signal)
        if values is None or cell.life is None:
            continue
        known = ~np.isnan(values) & (cell.history.cycles < cell.life)
        cycles, values = cell.history.cycles[known], values[known]
        if len(values) and values.min() == values.max():
            fixed.append(values[0])
            lives.append(cell.life)
        elif len(values):
            countdowns.append(abs(np.corrcoef(cycles, values)[0, 1]) > _SAME)
    if 2 * sum(countdowns) > len(countdowns):
        return True
    varies = len(set(fixed)) > 1 and len(set(lives)) > 1
    return varies and bool(abs(np.corrcoef(fixed, lives)[0, 1]) > _SAME)
