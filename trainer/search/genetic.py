"""Genetic algorithm, with the settings of Aouragh, Bahaj and Toufik (2026)."""

import numpy as np

from trainer.search.base import Optimizer, Phases, Points

TOURNAMENT = 3
CROSSOVER = 0.9
MUTATION = 0.1


class Genetic(Optimizer):
    """Tournament selection, uniform crossover, per-gene reset and one elite."""

    def iterate(self, t: int) -> Phases:
        first, second = self._select(), self._select()
        children = np.where(self.chance(CROSSOVER) & (self.random() < 0.5), second, first)
        children = np.where(self.random() < MUTATION, self.uniform(), children)
        children[0] = self.points[self.losses.argmin()]
        self.losses = yield children
        self.points = children

    def _select(self) -> Points:
        size = len(self.points)
        entrants = self.rng.integers(size, size=(size, TOURNAMENT))
        winners = entrants[np.arange(size), self.losses[entrants].argmin(axis=1)]
        parents: Points = self.points[winners]
        return parents
