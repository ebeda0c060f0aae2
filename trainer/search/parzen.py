"""Optuna's tree-structured Parzen estimator (TPE)."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from trainer.search.base import Optimizer, Phases

if TYPE_CHECKING:
    from optuna import Study


class ParzenEstimator(Optimizer):
    def iterate(self, t: int) -> Phases:
        trials = [self._study.ask(self._box) for _ in range(self.shape[0])]
        points = [[trial.params[axis] for axis in self._box] for trial in trials]
        losses = yield np.array(points).reshape(self.shape)
        for trial, loss in zip(trials, losses, strict=True):
            self._study.tell(trial, float(loss))

    @cached_property
    def _box(self) -> dict[str, Any]:
        from optuna.distributions import FloatDistribution

        return {str(axis): FloatDistribution(-1, 1) for axis in range(self.shape[1])}

    @cached_property
    def _study(self) -> "Study":
        """It starts from the first population."""
        import optuna

        optuna.logging.set_verbosity(optuna.logging.WARNING)
        # The constant liar spreads out a phase's points, which are drawn before any has a loss.
        sampler = optuna.samplers.TPESampler(seed=int(self.rng.integers(2**32)), constant_liar=True)
        study = optuna.create_study(sampler=sampler)
        for point, loss in zip(self.points.tolist(), self.losses.tolist(), strict=True):
            params = dict(zip(self._box, point, strict=True))
            study.add_trial(optuna.create_trial(params=params, distributions=self._box, value=loss))
        return study
