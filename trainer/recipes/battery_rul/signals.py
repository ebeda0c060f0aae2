"""Which of the cells' other columns may be used as signals."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from services.battery_rul.config import Signal
from services.battery_rul.history import MAX_CYCLE
from trainer.recipes.battery_rul.cells import Cell

_SAME = 0.9999


def usable_signals(cells: Sequence[Cell], fewest: int) -> list[Signal]:
    """Those that enough finished cells of one campaign have, and that are no life in disguise."""
    having: dict[str, dict[str, list[Cell]]] = defaultdict(lambda: defaultdict(list))
    for cell in cells:
        for name, values in cell.history.signals.items():
            if cell.life and not np.isnan(values).all():
                having[name][cell.campaign].append(cell)
    signals = []
    for name, campaigns in sorted(having.items()):
        largest = max(campaigns.values(), key=len)
        if len(largest) >= fewest and not _is_label(name, largest):
            signals += _described(name, largest)
    return signals


def _described(name: str, cells: Sequence[Cell]) -> list[Signal]:
    values = np.concatenate([cell.history.signals[name] for cell in cells])
    cycles = np.concatenate([cell.history.cycles for cell in cells])
    last = cycles[~np.isnan(values)].max()
    values = values[~np.isnan(values)]
    low, high = np.percentile(np.abs(values), [2, 98])
    logged = bool(high > 5 * low > 0 and abs(np.sign(values).mean()) > 0.9)
    logged |= name.startswith("dq_")  # As Severson et al. 2019 take them.
    if logged:
        values = np.log(np.abs(values) + 1e-30)
    low, mean, high = np.percentile(values, [10, 50, 90])
    last_cycle = last if last < cycles.max() / 2 else MAX_CYCLE
    deviation = (high - low) / 2.56
    signal = Signal(name=name, last_cycle=last_cycle, logged=logged, mean=mean, deviation=deviation)
    return [signal] if deviation else []


def _is_label(signal: str, cells: Sequence[Cell]) -> bool:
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
