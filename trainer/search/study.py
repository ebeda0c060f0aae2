"""An optimiser on a space: phases of configurations, none of them handed out twice."""

import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from trainer.search.base import DEFAULT_POPULATION, FAILED_LOSS, Optimizer
from trainer.search.genetic import Genetic
from trainer.search.osprey import AdaptiveOsprey
from trainer.search.parzen import ParzenEstimator
from trainer.search.random_search import RandomSearch
from trainer.search.snake import Snake
from trainer.search.space import Boolean, Params, Space, Value, decode
from trainer.search.tuna import TunaSwarm

OPTIMIZERS: Mapping[str, type[Optimizer]] = {
    "ga": Genetic,
    "aooa": AdaptiveOsprey,
    "snake": Snake,
    "tuna": TunaSwarm,
    "tpe": ParzenEstimator,
    "random": RandomSearch,
}

STALE_PHASES = 30
RANDOM_DRAWS = 1_000
LISTABLE = 100_000


@dataclass(frozen=True)
class Result:
    params: Params
    loss: float


class Study:
    """`ask` gives the new configurations of the next phase, and `tell` takes their losses.

    `start` is tried first. `canonical` maps configurations that train the same model (they differ
    in a parameter that is not in use) to one, which is then evaluated once.
    """

    def __init__(
        self,
        space: Space,
        *,
        optimizer: str,
        max_trials: int,
        seed: int = 0,
        population: int = DEFAULT_POPULATION,
        start: Mapping[str, Value] | None = None,
        canonical: Callable[[Params], Params] = dict,
    ) -> None:
        if optimizer not in OPTIMIZERS:
            raise ValueError(f"optimizer must be one of {', '.join(OPTIMIZERS)}")
        self.history: list[Result] = []
        self._space = space
        self._max_trials = max_trials
        self._population = population
        self._canonical = canonical
        self._losses: dict[str, float] = {}
        self._asked: list[Params] = []
        self._rng = np.random.default_rng([seed, 1])
        point = None if start is None else [axis.encode(start[n]) for n, axis in space.items()]
        self._optimizer = OPTIMIZERS[optimizer](
            len(space),
            budget=max_trials,
            seed=seed,
            population=population,
            start=point,
            identify=lambda point: _key(self._configuration(point)),
        )

    @property
    def best(self) -> Result:
        """The lowest loss so far; of equals, the earliest."""
        return min(self.history, key=lambda result: result.loss)

    def ask(self) -> list[Params]:
        """Empty when the budget is spent or no new configuration is left."""
        room = self._max_trials - len(self.history)
        if not self._asked and room > 0:
            self._asked = (self._next_phase() or self._leftovers())[:room]
        return list(self._asked)

    def tell(self, losses: Sequence[float]) -> None:
        """Take one loss for each configuration asked. NaN or infinity marks a failed trial."""
        for params, loss in zip(self._asked, losses, strict=True):
            result = Result(params, float(loss) if math.isfinite(loss) else FAILED_LOSS)
            self._losses[_key(params)] = result.loss
            self.history.append(result)
        self._asked = []

    def _next_phase(self) -> list[Params]:
        for _ in range(STALE_PHASES):
            phase = [self._configuration(point) for point in self._optimizer.ask()]
            if new := list(self._unseen(phase)):
                return new
            self._optimizer.tell([self._losses[_key(params)] for params in phase])
        return []

    def _leftovers(self) -> list[Params]:
        """Configurations that a stalled optimiser would never reach."""
        axes = [axis.values() or () for axis in self._space.values()]
        candidates: Iterable[Params]
        if 0 < math.prod(len(axis) for axis in axes) <= LISTABLE:
            grid = list(itertools.product(*axes))
            shuffled = (grid[index] for index in self._rng.permutation(len(grid)))
            candidates = (self._canonical(dict(zip(self._space, v, strict=True))) for v in shuffled)
        else:
            points = self._rng.uniform(-1, 1, (RANDOM_DRAWS, len(self._space)))
            candidates = map(self._configuration, points)
        return list(itertools.islice(self._unseen(candidates), self._population))

    def _configuration(self, point: Iterable[float]) -> Params:
        return self._canonical(decode(self._space, point))

    def _unseen(self, candidates: Iterable[Params]) -> Iterator[Params]:
        offered = set()
        for params in candidates:
            key = _key(params)
            if key not in self._losses and key not in offered:
                offered.add(key)
                yield params


def minimize(
    objective: Callable[[Params], float],
    space: Space,
    *,
    optimizer: str,
    max_trials: int,
    seed: int = 0,
    population: int = DEFAULT_POPULATION,
    start: Mapping[str, Value] | None = None,
) -> Study:
    """Run a whole search in this process. The result is in `.best` and `.history`."""
    study = Study(
        space,
        optimizer=optimizer,
        max_trials=max_trials,
        seed=seed,
        population=population,
        start=start,
    )
    while phase := study.ask():
        study.tell([objective(params) for params in phase])
    return study


def select_features(
    error: Callable[[list[str]], float],
    features: Sequence[str],
    *,
    max_trials: int,
    error_weight: float = 0.99,
    optimizer: str = "snake",
    seed: int = 0,
) -> list[str]:
    """The features that minimise `a * error + (1 - a) * selected / all`; a is `error_weight`."""

    def kept(params: Params) -> list[str]:
        return [name for name in features if params[name]]

    def objective(params: Params) -> float:
        chosen = kept(params)
        if not chosen:
            return FAILED_LOSS
        return error_weight * error(chosen) + (1 - error_weight) * len(chosen) / len(features)

    study = minimize(
        objective,
        dict.fromkeys(features, Boolean()),
        optimizer=optimizer,
        max_trials=max_trials,
        seed=seed,
        start=dict.fromkeys(features, True),
    )
    return kept(study.best.params)


def _key(params: Params) -> str:
    return json.dumps(params, sort_keys=True)
