"""Made-up fade curves. They teach shapes that no training cell has."""

import numpy as np

from services.battery_rul.history import History
from services.battery_rul.trend import Floats
from trainer.recipes.battery_rul.cells import Cell

_READINGS = 300


def made_up_cells(count: int, threshold: float, seed: int) -> list[Cell]:
    rng = np.random.default_rng(seed)
    return [_made_up_cell(number, threshold, rng) for number in range(count)]


def _made_up_cell(number: int, threshold: float, rng: np.random.Generator) -> Cell:
    life = _log_uniform(100, 4000, rng)
    cycles = np.round(np.arange(1, 1.7 * life, max(life / _READINGS, 1)))
    new = max(rng.normal(0.99, 0.045), threshold + 0.05)
    health = new - (new - threshold) * _fade(cycles / life, rng)
    kept = np.minimum.accumulate(health) > threshold - 0.15
    health += _log_uniform(1e-4, 3e-3, rng) * rng.standard_normal(len(cycles))
    if rng.random() < 0.5:
        health += _recoveries(len(cycles), rng)
    return Cell(str(number), "made up", History(cycles[kept], health[kept], 1), None)


def _fade(time: Floats, rng: np.random.Generator) -> Floats:
    """From 0 to 1 at the end of life: a power of time, as from film growth, often with a knee,
    and often with a quick gain or loss at first."""
    time = np.concatenate([[0, 1], time])
    power = 1 if rng.random() < 0.3 else rng.uniform(0.4, 1.15)
    corner = np.logaddexp(0, (time - rng.uniform(0.4, 0.95)) / rng.uniform(0.02, 0.12))
    knee = corner if rng.random() < 0.5 else time ** rng.uniform(2, 8)
    settling = -np.exp(-time / _log_uniform(0.015, 0.2, rng))
    shapes = np.array([time**power, knee, settling])
    shapes = (shapes[:, 2:] - shapes[:, :1]) / (shapes[:, 1:2] - shapes[:, :1])
    late = (0.1 + 0.87 * rng.random() ** 0.6) * (rng.random() < 0.6)
    early = rng.uniform(-0.2, 0.35) * (rng.random() < 0.5)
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
