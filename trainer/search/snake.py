"""Snake optimiser, as used by Vaidya et al. (2026). On Boolean dimensions it selects features."""

import math

import numpy as np
from numpy.typing import NDArray

from trainer.search.base import Optimizer, Phases, Points

Indices = NDArray[np.intp]

SCARCE_FOOD = 0.25
HOT = 0.6
FIGHT_ABOVE = 0.6
LOSS_FLOOR = 1e-12


class Snake(Optimizer):
    """The first half of the population is male, the rest female."""

    def iterate(self, t: int) -> Phases:
        temperature = math.exp(-t / self.iterations)
        food = 0.5 * math.exp((t - self.iterations) / self.iterations)
        males, females = np.array_split(np.arange(len(self.points)), 2)
        if food < SCARCE_FOOD:
            peers = np.concatenate([self.rng.choice(sex, len(sex)) for sex in (males, females)])
            step = 0.05 * self._ability(peers) * self.uniform()
            yield from self.move(self.points[peers] + self.signs() * step)
        elif temperature > HOT:
            step = 2 * temperature * self.random() * (self.best - self.points)
            yield from self.move(self.best + self.signs() * step)
        elif self.rng.random() > FIGHT_ABOVE:
            champions = [sex[self.losses[sex].argmin()] for sex in (females, males)]
            rivals = np.repeat(champions, [len(males), len(females)])
            yield from self.move(self._approach(rivals, food))
        else:
            yield from self.move(self._mate(males, females, food))

    def _mate(self, males: Indices, females: Indices, food: float) -> Points:
        partners = np.concatenate([np.resize(females, len(males)), males[: len(females)]])
        moved = self._approach(partners, food)
        if self.rng.random() < 0.5:
            worst = [sex[self.losses[sex].argmax()] for sex in (males, females)]
            moved[worst] = self.uniform()[worst]
        return moved

    def _approach(self, others: Indices, food: float) -> Points:
        """x' = x + 2 exp(-f_b / f_i) r (Q b - x)."""
        pull = food * self.points[others] - self.points
        return self.points + 2 * self._ability(others) * self.random() * pull

    def _ability(self, others: Indices) -> Points:
        """exp(-f_other / f_own), as a column."""
        losses = np.maximum(self.losses, LOSS_FLOOR)
        ability: Points = np.exp(-losses[others] / losses)[:, None]
        return ability
