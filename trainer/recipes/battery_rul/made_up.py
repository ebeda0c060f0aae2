"""Made-up fade curves. They teach shapes that no training cell has."""

import numpy as np

from services.battery_rul.history import History
from trainer.recipes.battery_rul.cells import Cell

MADE_UP_SHARE = 0.12  # Of what the specialists and the forest learn from.
_READINGS = 200


def made_up_cells(count: int, threshold: float, seed: int) -> list[Cell]:
    rng = np.random.default_rng(seed)
    return [_made_up_cell(number, threshold, rng) for number in range(count)]


def _made_up_cell(number: int, threshold: float, rng: np.random.Generator) -> Cell:
    """A power of time, as from film growth, and for most cells a knee on top."""
    life = np.exp(rng.uniform(np.log(_READINGS), np.log(4000)))
    cycles = np.round(np.arange(1, 2 * _READINGS) * life / _READINGS)
    time = cycles / life
    knee_share = rng.uniform(0.1, 0.95) * (rng.random() < 0.7)
    power = 1 if rng.random() < 0.3 else rng.uniform(0.35, 1.15)
    fade = (1 - knee_share) * time**power + knee_share * time ** rng.uniform(2, 8)
    new = max(rng.normal(1, 0.04), threshold + 0.04)
    health = new - (new - threshold) * fade
    kept = health > threshold - 0.15
    noise = np.exp(rng.uniform(np.log(1e-4), np.log(5e-3))) * rng.standard_normal(len(time))
    return Cell(str(number), "made up", History(cycles[kept], (health + noise)[kept], 1), life)
