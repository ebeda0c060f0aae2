"""Made-up fade curves. They teach shapes that no training cell has."""

from collections.abc import Iterator
from itertools import islice
from statistics import NormalDist

import numpy as np

from services.battery_rul.history import History
from services.battery_rul.trend import Floats
from trainer.recipes.battery_rul.cells import Cell

_READINGS = 300
_TRAITS = 11
_NORMAL = NormalDist()


def made_up_cells(batches: int, size: int, threshold: float, seed: int) -> list[Cell]:
    """The cells of a batch share their traits, closely in some batches and loosely in others."""
    rng, cells = np.random.default_rng(seed), []
    for batch in range(batches):
        usual, life = rng.standard_normal(_TRAITS), _log_uniform(100, 4000, rng)
        variety, scatter = _log_uniform(0.05, 0.8, rng), _log_uniform(0.08, 0.7, rng)
        # In some batches all cells fade alike at first, and only the knee sets them apart.
        alike = rng.random()
        for number in range(size):
            scores = np.sqrt(1 - variety**2) * usual + variety * rng.standard_normal(_TRAITS)
            traits = map(_NORMAL.cdf, scores)
            longer = np.exp(scatter * rng.standard_normal())
            history = _history(life * longer, longer**alike, traits, threshold, rng)
            cells.append(Cell(f"{batch} {number}", f"made up {batch}", history, None))
    return cells


def _history(
    life: float, deeper: float, traits: Iterator[float], threshold: float, rng: np.random.Generator
) -> History:
    cycles = np.round(np.arange(1, 1.7 * life, max(life / _READINGS, 1)))
    new = max(0.99 + 0.045 * _NORMAL.inv_cdf(next(traits)), threshold + 0.05)
    health = new - (new - threshold) * _fade(cycles / life, deeper, traits)
    kept = np.minimum.accumulate(health) > threshold - 0.15
    health += 1e-4 * 30 ** next(traits) * rng.standard_normal(len(cycles))
    if next(traits) < 0.5:
        health += _recoveries(len(cycles), rng)
    return History(cycles[kept], health[kept], 1)


def _fade(time: Floats, deeper: float, traits: Iterator[float]) -> Floats:
    """From 0 to 1 at the end of life: a power of time, as from film growth, often with a knee,
    and often with a quick gain or loss at first. Each trait is from 0 to 1."""
    power, onset, blunt, steep, kind, settles, late, early = islice(traits, 8)
    time = np.concatenate([[0, 1], time])
    corner = np.logaddexp(0, (time - 0.4 - 0.55 * onset) / (0.02 + 0.1 * blunt))
    knee = corner if kind < 0.5 else time ** (2 + 6 * steep)
    settling = -np.exp(-time / (0.015 * 13**settles))
    gentle = time ** np.interp(power, [0, 0.55, 0.85, 1], [0.4, 1, 1, 1.15])
    shapes = np.array([gentle, knee, settling])
    shapes = (shapes[:, 2:] - shapes[:, :1]) / (shapes[:, 1:2] - shapes[:, :1])
    if late := np.interp(late, [0.4, 0.45, 0.7, 1], [0, 0.3, 0.67, 0.97]):
        late = max(1 - (1 - late) * deeper, 0)
    early = np.interp(early, [0, 0.18, 0.68, 1], [-0.2, 0, 0, 0.35])
    fade: Floats = np.array([(1 - early) * (1 - late), (1 - early) * late, early]) @ shapes
    return fade


def _recoveries(count: int, rng: np.random.Generator) -> Floats:
    """Capacity that comes back in a rest, and is lost again."""
    rests = rng.random(count) < _log_uniform(0.01, 0.08, rng)
    jumps = rests * rng.exponential(_log_uniform(0.002, 0.015, rng), count)
    regained = np.convolve(jumps, np.exp(-np.arange(count) / _log_uniform(3, 30, rng)))[:count]
    return regained - float(regained.mean())


def _log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))
