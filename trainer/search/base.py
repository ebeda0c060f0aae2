"""What the optimisers share: the ask/tell interface, a population, and seeded draws."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterator
from itertools import count
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Points = NDArray[np.float64]
Losses = NDArray[np.float64]
Phases = Generator[Points, Losses, None]

FAILED_LOSS = 1e30
DEFAULT_POPULATION = 10


class Optimizer(ABC):
    """Minimises over the box [-1, 1], one phase at a time.

    `ask` gives all the points of a phase, which do not depend on each other, and `tell` takes
    their losses. A subclass writes an iteration as a generator that yields each phase's points
    and is sent their losses.
    """

    phases_per_iteration: ClassVar[int] = 1

    def __init__(
        self,
        dimensions: int,
        *,
        budget: int,
        seed: int,
        population: int = DEFAULT_POPULATION,
        start: ArrayLike | None = None,
        identify: Callable[[Points], Hashable] = np.ndarray.tobytes,
    ) -> None:
        if population < 2:
            raise ValueError(f"population must be at least 2, not {population}")
        self.rng = np.random.default_rng(seed)
        self.identify = identify  # Equal for points that stand for one configuration.
        self.tried: set[Hashable] = set()
        self.shape = (population, dimensions)
        per_iteration = population * self.phases_per_iteration
        self.iterations = max(1, math.ceil((budget - population) / per_iteration))
        self.points = self.uniform()
        if start is not None:
            self.points[0] = start
        self.losses: Losses = np.full(population, FAILED_LOSS)
        self.best: Points = self.points[0].copy()
        self.best_loss = math.inf
        self._phases = self._run()
        self._asked = next(self._phases)

    def ask(self) -> Points:
        return self._asked.copy()

    def tell(self, losses: ArrayLike) -> None:
        """Take one loss for each point asked. NaN or infinity marks a failed trial."""
        told = np.asarray(losses, dtype=np.float64)
        if told.shape != (len(self._asked),):
            raise ValueError(f"expected {len(self._asked)} losses, got shape {told.shape}")
        told = np.where(np.isfinite(told), told, FAILED_LOSS)
        if told.min() < self.best_loss:
            self.best, self.best_loss = self._asked[told.argmin()].copy(), float(told.min())
        self.tried.update(map(self.identify, self._asked))
        self._asked = self._phases.send(told)

    @abstractmethod
    def iterate(self, t: int) -> Phases:
        """Iteration `t` of 1..`self.iterations`."""

    def move(self, proposed: Points) -> Phases:
        """One phase: clip the proposals, have them evaluated, and keep those that improve."""
        proposed = np.clip(proposed, -1.0, 1.0)
        losses = yield proposed
        improved = losses < self.losses
        self.points[improved] = proposed[improved]
        self.losses[improved] = losses[improved]

    def random(self) -> Points:
        """The papers' r: uniform in [0, 1), drawn per coordinate."""
        return self.rng.random(self.shape)

    def uniform(self) -> Points:
        """The papers' U: a uniform point in the box for each individual."""
        return self.rng.uniform(-1.0, 1.0, self.shape)

    def signs(self) -> Points:
        return np.where(self.random() < 0.5, -1.0, 1.0)

    def chance(self, probability: float) -> NDArray[np.bool_]:
        """One draw per individual, as a column."""
        return self.rng.random((self.shape[0], 1)) < probability

    def _run(self) -> Phases:
        self.losses = yield self.points
        for t in self._schedule():
            yield from self.iterate(t)

    def _schedule(self) -> Iterator[int]:
        # Repeated configurations cost no trial, so a search can outlast its planned iterations.
        return (min(t, self.iterations) for t in count(1))
