"""Scores on cells that a model never saw, asked as a caller would ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.config import Scope
from services.battery_rul.evaluation import straight_line
from services.battery_rul.history import History
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats
from trainer.recipes.base import Evaluation
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.samples import campaign_weights

THROUGH_LIFE = tuple(np.arange(1, 10) / 10)
_RESAMPLES = 500


def too_few_readings() -> Problem:
    detail = "The cells have too few readings before their end of life to be scored."
    return Problem(422, "too_few_cycles", detail, "/file")


@dataclass(frozen=True)
class Questions:
    cells: Sequence[Cell]
    owner: Places
    pasts: list[History]

    @classmethod
    def at(
        cls, cells: Sequence[Cell], shares: Sequence[float], cycles: Sequence[float] = ()
    ) -> "Questions":
        """At those shares of each known life and those cycles, where there are enough readings."""
        asked = [
            (number, past)
            for number, cell in enumerate(cells)
            if (life := cell.life)
            for age in (*(share * life for share in shares), *cycles)
            if age < life and len((past := cell.history.until(age)).cycles) >= MIN_READINGS
        ]
        if not asked:
            raise too_few_readings()
        return cls(cells, np.array([number for number, _ in asked]), [past for _, past in asked])

    @cached_property
    def age(self) -> Floats:
        return np.array([past.cycles[-1] for past in self.pasts])

    @cached_property
    def life(self) -> Floats:
        return np.array([self.cells[number].life for number in self.owner])

    @cached_property
    def campaign(self) -> NDArray[np.str_]:
        return np.array([self.cells[number].campaign for number in self.owner])

    @cached_property
    def weights(self) -> Floats:
        """Each campaign counts alike, and each of its cells."""
        numbers, places, counts = np.unique(self.owner, return_inverse=True, return_counts=True)
        shares = campaign_weights([self.cells[number].campaign for number in numbers])
        return (shares / counts)[places]

    def straight_lines(self, scope: Scope) -> Floats:
        """The baseline's answers, which have no interval."""
        lines = [straight_line(past, scope.eol_fraction) for past in self.pasts]
        return np.outer([np.nan, 1, np.nan], lines)


def errors(remaining: Floats, predicted: Floats) -> dict[str, float]:
    """Scaled figures divide by the longest remaining life, as the paper's min-max scaling does."""
    error = predicted - remaining
    mse, mae, scale = np.mean(error**2), np.mean(np.abs(error)), remaining.max()
    figures = {
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mae": mae,
        "mape": np.mean(np.abs(error) / np.maximum(remaining, 1)),
        "r2": 1 - mse / remaining.var() if remaining.var() else np.nan,
        "scaled_mse": mse / scale**2,
        "scaled_rmse": np.sqrt(mse) / scale,
        "scaled_mae": mae / scale,
    }
    return {name: float(value) for name, value in figures.items()}


def evaluation(questions: Questions, low: Floats, predicted: Floats, high: Floats) -> Evaluation:
    """Errors are of the answers given. Only `share_of_life` counts the refusals."""
    remaining, answered = questions.life - questions.age, ~np.isnan(predicted)
    # A refusal costs the cell's whole life, or a model could win by refusing the hard cells.
    shares = np.where(answered, np.abs(predicted - remaining) / questions.life, 1)
    metrics = {"share_of_life": float(questions.weights @ shares), "answered": answered.mean()}
    if answered.any():
        metrics |= errors(remaining[answered], predicted[answered])
    if not np.isnan(low).all():
        metrics["coverage"] = float(((low <= remaining) & (remaining <= high))[answered].mean())
    owner = np.unique(questions.owner, return_inverse=True)[1]
    sums, weights = (np.bincount(owner, questions.weights * one) for one in (shares, 1))
    drawn = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
    least, most = np.quantile(sums[drawn].sum(axis=1) / weights[drawn].sum(axis=1), [0.025, 0.975])
    return Evaluation(metrics, {"share_of_life": (least, most)}, (questions, predicted))
