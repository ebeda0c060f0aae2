"""Sets a model's reaches and intervals from its answers for cells that it left out."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import Config
from services.battery_rul.curves import soft_log
from services.battery_rul.estimator import Estimator
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul import folds
from trainer.recipes.battery_rul.calibration import conformal_quantile, equal_weights
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.samples import Samples

_EVERYWHERE = 1e9  # A reach within which every history is familiar.
_NOWHERE = 1e-9
_FAMILIAR_SHARE = 0.98
_FAMILIAR_OVERALL = 0.97
_LEAST_GAIN = 0.05  # Selection alone finds a few percent in noise.


@dataclass(frozen=True)
class CrossValidation:
    data: Dataset
    config: Config
    without: Callable[[int], Estimator]  # A fold, or for its generalist that part of the groups.

    def answers(self, samples: Samples) -> folds.Answers:
        return folds.out_of_fold(samples, self.data.folds, self.without)

    def calibrate(self) -> NDArray[np.bool_]:
        """Fills in the config. Returns whether each sample was inside its interval, when that
        was set without its fold."""
        data, config = self.data, self.config
        samples = data.samples.labelled().without_signals()
        group, truth = data.group_numbers[samples.cell], soft_log(samples.life[:, 0])
        numbers, fold = range(len(config.groups)), data.folds[samples.cell]

        def quantile(scores: Floats, rows: NDArray[np.bool_]) -> float:
            if not rows.any():
                return 3.0
            cells = samples.cell[rows]
            weights = equal_weights(cells) / np.bincount(group[rows])[group[rows]]
            return max(conformal_quantile(scores[rows], cells, weights), 0.1)

        self._set_reaches([_NOWHERE] * len(numbers))
        wide = folds.out_of_fold(samples, folds.generalist_parts(data), self.without)
        wide_scores = np.abs(truth - soft_log(wide.life)) / wide.wide_spread
        config.unfamiliar_quantile = quantile(wide_scores, np.ones(len(truth), bool))

        self._set_reaches([_EVERYWHERE] * len(numbers))
        narrow = self.answers(samples)
        config.usual_reconstruction_error = float(np.quantile(narrow.reconstruction_error, 0.99))
        reaches = [np.quantile(narrow.distance[group == n], _FAMILIAR_SHARE) for n in numbers]
        # A small or noisy group would otherwise reach far enough to claim other labs' cells.
        farthest = np.quantile(narrow.distance[group < len(numbers)], _FAMILIAR_OVERALL)
        self._set_reaches([max(float(min(reach, farthest)), 0.05) for reach in reaches])

        both = self.answers(samples)
        half = (1 - both.trust) * config.unfamiliar_quantile * both.wide_spread
        scaled, misses = both.trust * both.spread, np.abs(truth - soft_log(both.life))
        scores = misses / both.spread
        for number, one in enumerate(config.groups):
            own = (group == number) & (both.trust == 1)
            one.quantile = quantile(scores, own)
            for k in np.unique(fold):
                rows = (both.group == number) & (fold == k)
                half[rows] += scaled[rows] * quantile(scores, own & (fold != k))
        inside: NDArray[np.bool_] = misses <= half
        return inside

    def gains_from_signals(self) -> list[bool]:
        """For each group."""
        samples = self.data.samples.labelled()
        informed, alone = (
            np.bincount(
                self.data.group_numbers[samples.cell],
                np.log((1 + self.answers(one).life) / (1 + samples.life[:, 0])) ** 2,
            )
            for one in (samples, samples.without_signals())
        )
        gains = informed < (1 - _LEAST_GAIN) ** 2 * alone
        return list(gains[: len(self.config.groups)])

    def _set_reaches(self, reaches: list[float]) -> None:
        for group, reach in zip(self.config.groups, reaches, strict=True):
            group.reach = reach
