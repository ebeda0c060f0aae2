"""Genetic algorithm, with the settings of Aouragh, Bahaj and Toufik (2026)."""

from collections.abc import Hashable

import numpy as np

from trainer.search.base import Optimizer, Phases, Points

TOURNAMENT = 3
CROSSOVER = 0.9
MUTATION = 0.1
MAX_BROODS = 20


class Genetic(Optimizer):
    """Tournament selection, uniform crossover, per-gene reset and one elite."""

    def iterate(self, t: int) -> Phases:
        children = self._new_children()
        losses = yield children
        elite, worst = self.losses.argmin(), losses.argmax()
        children[worst], losses[worst] = self.points[elite], self.losses[elite]
        self.points, self.losses = children, losses

    def _new_children(self) -> Points:
        """Breed past clones: they cost no trial, and would leave workers idle in their phase."""
        size = len(self.points)
        new: dict[Hashable, Points] = {}
        for _ in range(MAX_BROODS):
            brood = self._breed()
            for child in brood:
                if (identity := self.identify(child)) not in self.tried:
                    new.setdefault(identity, child)
            if len(new) >= size:
                break
        return np.array([*new.values(), *brood][:size])

    def _breed(self) -> Points:
        first, second = self._select(), self._select()
        children = np.where(self.chance(CROSSOVER) & (self.random() < 0.5), second, first)
        return np.where(self.random() < MUTATION, self.uniform(), children)

    def _select(self) -> Points:
        size = len(self.points)
        entrants = self.rng.integers(size, size=(size, TOURNAMENT))
        winners = entrants[np.arange(size), self.losses[entrants].argmin(axis=1)]
        parents: Points = self.points[winners]
        return parents
