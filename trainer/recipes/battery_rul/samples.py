"""What the network learns from: cells cut at random ages, each with its life at many thresholds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import Config
from services.battery_rul.history import History
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.snapshots import Places, Snapshots, take_snapshots
from services.battery_rul.trend import Floats, crossings
from trainer.recipes.battery_rul.cells import Cell

_THRESHOLDS = 6
FULL_CAMPAIGN = 12  # Cells. A smaller campaign weighs less in proportion.
_MOST_FOR_A_CELL = 150


class Samples(NamedTuple):
    cell: Places
    clean: Snapshots
    disturbed: Snapshots  # The same moment, after a recovery, thinned, or with its start missing.
    thresholds: Floats
    lives: Floats  # Remaining cycles over age.
    censored: NDArray[np.bool_]  # The test stopped first, so the life is a lower bound.


def joined(*parts: Any) -> Any:
    """Named tuples of arrays, end to end."""
    if isinstance(parts[0], tuple):
        return type(parts[0])(*map(joined, *parts))
    return np.concatenate(parts)


def campaign_weights(campaigns: Sequence[str]) -> Floats:
    """For each cell, so that campaigns weigh alike whatever their size."""
    sizes = Counter(campaigns)
    weights = np.array([min(FULL_CAMPAIGN / sizes[name], 1) for name in campaigns])
    shares: Floats = weights / weights.sum()
    return shares


def draw_samples(cells: Sequence[Cell], count: int, config: Config, seed: int) -> Samples:
    rng = np.random.default_rng(seed)
    odds = campaign_weights([cell.campaign for cell in cells])
    drawn = rng.choice(len(cells), min(count, _MOST_FOR_A_CELL * len(cells)), p=odds)
    rows = [(at, *row) for at in drawn if (row := _draw(cells[at], config, rng))]
    owners, clean, disturbed, thresholds, lives, censored = zip(*rows, strict=True)
    first, second = (take_snapshots(pasts, config) for pasts in (clean, disturbed))
    return Samples(np.array(owners), first, second, *map(np.array, (thresholds, lives, censored)))


def _draw(
    cell: Cell, config: Config, rng: np.random.Generator
) -> tuple[History, History, Floats, Floats, NDArray[np.bool_]] | None:
    cycles, trend, usual = cell.history.cycles, cell.history.trend, config.eol_fraction
    new, lowest = trend[:10].max(), max(config.eol_fractions[0], min(trend[-1], usual))
    main = usual
    if new < usual + 0.05 or rng.random() < 0.4:
        main = lowest + rng.random() * max(min(new - 0.04, 0.92) - lowest, 0)
    end = np.nan_to_num(crossings(cycles, trend, np.array([main]))[0], nan=cycles[-1])
    past = cell.history.until(rng.uniform(0.04, 1) * end)
    if len(past.cycles) < MIN_READINGS:
        return None
    thresholds = lowest + rng.random(_THRESHOLDS) * (
        min(trend[len(past.cycles) - 1], 0.95) - lowest
    )
    thresholds[:2] = main
    ends = crossings(cycles, trend, thresholds)
    if cell.life:
        ends[thresholds == usual] = cell.life
    lives = np.maximum(np.nan_to_num(ends, nan=cycles[-1]) / past.cycles[-1] - 1, 0)
    past = _as_another_lab_records(past, rng)
    return past, disturb(past, rng), thresholds, lives, np.isnan(ends)


def keep_readings(history: History, rows: NDArray[np.intp] | slice) -> History:
    signals = {name: values[rows] for name, values in history.signals.items()}
    return replace(
        history, cycles=history.cycles[rows], health=history.health[rows], signals=signals
    )


def _as_another_lab_records(past: History, rng: np.random.Generator) -> History:
    """Some are thinned to 3 to 25 check-ups, and some get a noisier meter."""
    count = len(past.cycles)
    if count > 8 and rng.random() < 0.35:
        step = max(int(count / (2 * 12.5 ** rng.random())), 1)
        past = keep_readings(past, np.append(0, np.arange(count - 1, step // 2, -step)[::-1]))
    if rng.random() < 0.2:
        noise = rng.normal(0, 2e-4 * 15 ** rng.random(), len(past.cycles))
        past = replace(past, health=past.health + noise)
    return past


def with_recovery(past: History, size: float, cycles_ago: float, fading: float) -> History:
    since = past.cycles - past.cycles[-1] + cycles_ago
    return replace(past, health=past.health + size * np.exp(-np.abs(since) / fading) * (since > 0))


def disturb(past: History, rng: np.random.Generator) -> History:
    count = len(past.cycles)
    if count > 20 and rng.random() < 0.4:
        return with_recovery(
            past, rng.uniform(0.005, 0.025), rng.uniform(0, 50), rng.uniform(3, 15)
        )
    if count > 100 and rng.random() < 0.25:
        return keep_readings(past, np.arange(count - 1, -1, -(count // rng.integers(20, 50)))[::-1])
    first = min(int(rng.uniform(0.1, 0.75) * count), count - MIN_READINGS)
    return keep_readings(past, slice(first, None))
