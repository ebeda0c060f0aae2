"""Scores on cells that a model never saw, asked as a caller would ask."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.history import Floats, History
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Query
from services.battery_rul.screening import MIN_SPAN
from trainer.recipes.base import Evaluation
from trainer.recipes.battery_rul.baselines import Predictor
from trainer.recipes.battery_rul.cells import Cell

Figures = dict[str, float]

_MOMENTS = 20
_RESAMPLES = 500


@dataclass(frozen=True)
class Questions:
    cells: Sequence[Cell]
    pasts: list[History]
    owner: NDArray[np.intp]
    remaining: Floats


@dataclass(frozen=True)
class Scored:
    questions: Questions
    predicted: Floats  # NaN where the model gave no estimate.


def questions_at(cells: Sequence[Cell], moments: Sequence[Floats]) -> Questions:
    asked = [(n, cell.history.until(at)) for n, cell in enumerate(cells) for at in moments[n]]
    remaining = [(cells[n].life or np.nan) - past.cycles[-1] for n, past in asked]
    owners = np.array([n for n, _ in asked])
    return Questions(cells, [past for _, past in asked], owners, np.array(remaining))


def through_life(cells: Sequence[Cell]) -> Questions:
    moments = []
    for cell in cells:
        last = (cell.life or 0) - 1
        first = min(cell.history.cycles[0] + MIN_SPAN, last)
        moments.append(np.linspace(first, last, _MOMENTS).clip(min=cell.history.cycles[4]))
    return questions_at(cells, moments)


def ask(model: LifeModel, questions: Questions, threshold: float | None = None) -> Floats:
    """Low, predicted and high cycles. NaN without an estimate."""
    replies = model.predict([Query(past, threshold) for past in questions.pasts])
    answers = [
        (one.interval.low, one.rul_cycles, one.interval.high) if one.interval else (None,) * 3
        for one in replies
    ]
    return np.array(answers, dtype=float).T


def errors(remaining: Floats, predicted: Floats) -> Figures:
    """Scaled figures divide by the longest remaining life, as the paper's min-max scaling does."""
    answered = ~np.isnan(predicted)
    truth, error = remaining[answered], (predicted - remaining)[answered]
    mse, mae, scale = np.mean(error**2), np.mean(np.abs(error)), truth.max()
    figures = {
        "mse": mse,
        "rmse": np.sqrt(mse),
        "mae": mae,
        "mape": np.mean(np.abs(error) / np.maximum(truth, 1)),
        "r2": 1 - mse / truth.var(),
        "scaled_mse": mse / scale**2,
        "scaled_rmse": np.sqrt(mse) / scale,
        "scaled_mae": mae / scale,
    }
    return {name: float(value) for name, value in figures.items()}


def on_shared_questions(remaining: Floats, answers: Mapping[str, Floats]) -> dict[str, Figures]:
    """Each model's errors on the questions that all of them answered."""
    shared = ~np.isnan(list(answers.values())).any(axis=0)
    return {name: errors(remaining[shared], one[shared]) for name, one in answers.items()}


def coverage(remaining: Floats, low: Floats, high: Floats) -> float:
    return float(np.mean(((low <= remaining) & (remaining <= high))[~np.isnan(low)]))


def evaluate_model(model: LifeModel, questions: Questions, threshold: float) -> Evaluation:
    lowest, highest = model.config.eol_fractions
    low, predicted, high = (
        ask(model, questions, threshold)
        if lowest <= threshold <= highest
        else np.full((3, len(questions.pasts)), np.nan)
    )
    evaluation = _evaluation(questions, predicted)
    if evaluation.metrics["answered"]:
        evaluation.metrics["coverage"] = coverage(questions.remaining, low, high)
    return evaluation


def evaluate_baseline(predict: Predictor, questions: Questions) -> Evaluation:
    return _evaluation(questions, predict(questions.pasts))


def _evaluation(questions: Questions, predicted: Floats) -> Evaluation:
    """The errors are of the answers given. Only `penalised_rmse` counts the refusals."""
    answered, error = ~np.isnan(predicted), predicted - questions.remaining
    metrics = errors(questions.remaining, predicted) if answered.any() else {}
    metrics["answered"] = float(answered.mean())
    # A refusal costs the cell's whole life, or a model could win by refusing the hard cells.
    lives = np.array([cell.life for cell in questions.cells])[questions.owner]
    metrics["penalised_rmse"] = float(np.sqrt(np.mean(np.where(answered, error, lives) ** 2)))
    evaluation = Evaluation(metrics, details=Scored(questions, predicted))
    _, owner, counts = np.unique(questions.owner[answered], return_inverse=True, return_counts=True)
    if len(counts) > 1:
        squares = np.bincount(owner, error[answered] ** 2)
        drawn = np.random.default_rng(0).integers(len(counts), size=(_RESAMPLES, len(counts)))
        resampled = np.sqrt(squares[drawn].sum(axis=1) / counts[drawn].sum(axis=1))
        low, high = np.quantile(resampled, [0.025, 0.975])
        evaluation.intervals["rmse"] = (float(low), float(high))
    return evaluation
