"""Adaptive osprey optimisation (A-OOA), as used by Ananthanagu and Agarwal (2026)."""

import numpy as np

from trainer.search.base import Optimizer, Phases, Points


class AdaptiveOsprey(Optimizer):
    phases_per_iteration = 3

    def iterate(self, t: int) -> Phases:
        yield from self.move(self._hunt())
        yield from self.move(self.points + self.uniform() / t)
        yield from self.move(self._chain())

    def _hunt(self) -> Points:
        """x' = x + r (F - I x), where the fish F is a better individual or the best."""
        eligible = (self.losses < self.losses[:, None]) | (self.losses == self.losses.min())
        fish = self.points[[self.rng.choice(np.flatnonzero(row)) for row in eligible]]
        intensity = self.rng.integers(1, 3, self.shape)
        moved: Points = self.points + self.random() * (fish - intensity * self.points)
        return moved

    def _chain(self) -> Points:
        """x' = x + r (x_before - x) + a (best - x), with a = 2 r sqrt(|ln r|)."""
        before = np.vstack([self.best, self.points[:-1]])
        weight = 2 * self.random() * np.sqrt(-np.log1p(-self.random()))
        follow = self.random() * (before - self.points)
        moved: Points = self.points + follow + weight * (self.best - self.points)
        return moved
