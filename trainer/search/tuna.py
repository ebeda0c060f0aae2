"""Tuna swarm optimisation, as used by Vaidya et al. (2026)."""

import math

import numpy as np

from trainer.search.base import Optimizer, Phases, Points

RESTART = 0.05


class TunaSwarm(Optimizer):
    def iterate(self, t: int) -> Phases:
        foraging = np.where(self.chance(0.5), self._spiral(t), self._parabola(t))
        yield from self.move(np.where(self.chance(RESTART), self.uniform(), foraging))

    def _spiral(self, t: int) -> Points:
        """x' = a1 (R + B |R - x|) + a2 x_before, around the best or a random point R."""
        progress = t / self.iterations
        centre = np.where(self.chance(progress), self.best, self.uniform())
        b = self.random()
        length = math.exp(3 * math.cos(math.pi * (self.iterations - t + 1) / self.iterations))
        reach = np.exp(b * length) * np.cos(2 * math.pi * b)
        before = np.vstack([self.points[:1], self.points[:-1]])
        around = centre + reach * np.abs(centre - self.points)
        moved: Points = (0.7 + 0.3 * progress) * around + 0.3 * (1 - progress) * before
        return moved

    def _parabola(self, t: int) -> Points:
        """x' = best + r (best - x) ± p^2 (best - x), or x' = ± p^2 x."""
        progress = t / self.iterations
        swing = self.signs() * ((1 - progress) ** progress) ** 2
        towards_best = self.best + (self.random() + swing) * (self.best - self.points)
        moved: Points = np.where(self.chance(0.5), towards_best, swing * self.points)
        return moved
