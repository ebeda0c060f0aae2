"""From cells and parameters to a calibrated model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.cohorts import Cohorts
from services.battery_rul.config import Config, Group, Signal
from services.battery_rul.estimator import Estimator
from services.battery_rul.smoothing import trend_of
from trainer.recipes.battery_rul import folds
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.forest import fit_forest
from trainer.recipes.battery_rul.training import Member
from trainer.recipes.battery_rul.validation import CrossValidation
from trainer.search import Params

_TREES = 32
_FOLD_TREES = 16
_THRESHOLD_CELLS = 10
_HIGHEST_THRESHOLD = 0.9


@dataclass(frozen=True)
class Trained:
    data: Dataset
    params: Params
    seed: int
    specialists: list[Member]
    generalists: list[Member]
    forest: ExtraTreesRegressor
    estimator: Estimator
    validation: CrossValidation
    covered: NDArray[np.bool_]  # Of the labelled samples, in cross-validation.


def choose_signals(data: Dataset, seed: int, *, snake: bool) -> list[list[Signal]]:
    """For each group."""
    return [roster.select(seed) if snake else roster.signals for roster in data.rosters]


def network_signals(data: Dataset, seed: int, *, snake: bool = True) -> folds.Scales:
    """The z-scores of the signals for the LSTM."""
    if data.options.signals != "network":
        return {}
    names = {one.name for signals in choose_signals(data, seed, snake=snake) for one in signals}
    tracks = {name: data.samples.snapshots.tracks[name] for name in sorted(names)}
    return {name: (float(np.nanmean(one)), float(np.nanstd(one))) for name, one in tracks.items()}


def fit_cohorts(data: Dataset, config: Config, without: int | None = None) -> dict[int, Cohorts]:
    if data.options.signals == "network":
        return {}
    left_out = {cell.id for cell, k in zip(data.cells, data.folds, strict=True) if k == without}
    pairs = zip(data.rosters, config.groups, strict=True)
    fits = [roster.fit(group.signals, left_out) for roster, group in pairs]
    return {number: fit for number, fit in enumerate(fits) if fit}


def use_signals(config: Config, data: Dataset, chosen: Sequence[list[Signal]]) -> None:
    for group, signals in zip(config.groups, chosen, strict=True):
        group.signals = signals
    names = sorted({signal.name for signals in chosen for signal in signals})
    config.horizons = {name: data.horizons[name] for name in names}


def fit_model(data: Dataset, params: Params, seed: int, say: Callable[[str], None]) -> Trained:
    steps, scales = data.options.steps, network_signals(data, seed)
    specialists = []
    for fold in range(data.folds.max() + 1):
        say(f"Training the network of fold {fold + 1}")
        specialists.append(folds.train_specialist(data, fold, params, steps, scales, seed))
    say("Training the networks for unfamiliar cells")
    generalists = folds.train_generalists(data, seed)
    say("Weighing the signals and calibrating the intervals")
    config = _first_config(data, scales)
    has_signals = data.options.signals == "correction"
    if has_signals:
        # The cohorts weigh every signal themselves. The snake would drop some that help alone.
        use_signals(config, data, choose_signals(data, seed, snake=False))
    validation = _cross_validation(data, config, specialists, generalists, seed)
    covered = validation.calibrate()
    config = config.model_copy(deep=True)  # The validation keeps the signals that it was given.
    if has_signals:
        gains = zip(config.groups, validation.gains_from_signals(), strict=True)
        use_signals(config, data, [group.signals if gain else [] for group, gain in gains])
    forest, atlas = fit_forest(data, None, _TREES, seed), folds.draw_atlas(data, data.samples)
    cohorts = fit_cohorts(data, config)
    estimator = folds.assemble(config, specialists, generalists, forest, atlas, cohorts)
    return Trained(
        data, params, seed, specialists, generalists, forest, estimator, validation, covered
    )


def _cross_validation(
    data: Dataset, config: Config, specialists: list[Member], generalists: list[Member], seed: int
) -> CrossValidation:
    parts = [
        (
            fit_forest(data, fold, _FOLD_TREES, seed),
            folds.draw_atlas(data, data.without(fold)),
            fit_cohorts(data, config, fold),
        )
        for fold in range(len(specialists))
    ]

    def without(number: int) -> Estimator:
        fold = number % len(specialists)
        return folds.assemble(config, [specialists[fold]], [generalists[number]], *parts[fold])

    return CrossValidation(data, config, without)


def _lowest_tested(cells: list[Cell], threshold: float) -> float:
    ends = sorted(trend_of(cell.history)[-1] for cell in cells)
    lowest = max(ends[min(_THRESHOLD_CELLS, len(ends)) - 1], threshold - 0.1)
    return round(min(float(lowest), threshold), 2)


def _first_config(data: Dataset, scales: folds.Scales) -> Config:
    threshold, groups = data.options.eol_fraction, []
    for name in data.groups:
        cells = [cell for cell in data.cells if cell.group == name]
        group = Group(
            name=name,
            chemistries=sorted(set().union(*(cathodes_in(one.history.chemistry) for one in cells))),
            cells=sum(cell.life is not None for cell in cells),
            lowest_health=_lowest_tested(cells, threshold),
        )
        groups.append(group)
    return Config(
        eol_fraction=threshold,
        eol_fractions=(
            _lowest_tested(list(data.cells), threshold),
            max(_HIGHEST_THRESHOLD, threshold),
        ),
        longest_life=max(cell.life or cell.history.cycles[-1] for cell in data.cells),
        groups=groups,
        forest_share=data.options.forest_share,
        horizons={name: data.horizons[name] for name in scales},
        signal_scales=dict(scales),
    )
