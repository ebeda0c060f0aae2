"""From cells and parameters to a calibrated model."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.config import Config, Group
from services.battery_rul.corrections import OFFSET
from services.battery_rul.curves import soft_log
from services.battery_rul.estimator import Estimator, band
from services.battery_rul.features import describe
from services.battery_rul.history import Floats
from services.battery_rul.smoothing import trend_of
from trainer.recipes.battery_rul import folds
from trainer.recipes.battery_rul.calibration import conformal_quantile, equal_weights
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.forest import fit_forest
from trainer.recipes.battery_rul.samples import Samples
from trainer.recipes.battery_rul.signals import SignalFit, fit_signals
from trainer.recipes.battery_rul.training import Member
from trainer.search import Params

_TREES = 40
_FOLD_TREES = 20
_EVERYWHERE = 1e9  # A reach within which every history is familiar.
_NOWHERE = 1e-9
_USUAL_SPREAD = 0.2  # The forest gives none of its own.
_FAMILIAR_SHARE = 0.98
_FAMILIAR_OVERALL = 0.96
_THRESHOLD_CELLS = 10
_HIGHEST_THRESHOLD = 0.9


@dataclass(frozen=True)
class CrossValidation:
    """Capacity alone. Each cell is answered, and its interval set, without its own fold."""

    samples: Samples
    cycles: Floats  # Low, predicted and high.
    unseen_group_cycles: Floats  # The same from the generalist that never saw the cell's group.
    capacity: Floats  # Life and spread, from the specialists and the forest.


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


def group_signals(
    data: Dataset, samples: Samples, capacity: Floats, seed: int, *, snake: bool = True
) -> list[SignalFit | None]:
    life, spread = capacity
    members = [data.group_numbers[samples.cell] == number for number in range(len(data.groups))]
    return [
        fit_signals(
            samples.take(rows),
            life[rows],
            spread[rows],
            data.folds[samples.cell[rows]],
            seed,
            snake=snake,
        )
        for rows in members
    ]


def fold_forests(data: Dataset, seed: int) -> list[ExtraTreesRegressor]:
    numbers = range(data.folds.max() + 1)
    return [
        fit_forest(folds.without_fold(data, fold), data.made_up, _FOLD_TREES, seed)
        for fold in numbers
    ]


def network_signals(data: Dataset, seed: int, *, snake: bool = True) -> folds.Scales:
    """The z-scores of the signals for the LSTM. The snake selects them against the forest."""
    if data.options.signals != "network" or not data.horizons:
        return {}
    samples = data.samples.labelled()
    summary = describe(samples.snapshots).summary
    answers = np.array([forest.predict(summary) for forest in fold_forests(data, seed)])
    life = np.exp(answers[data.folds[samples.cell], np.arange(len(samples))]) - OFFSET
    capacity = np.stack([life.clip(min=0), np.full(len(life), _USUAL_SPREAD)])
    fits = group_signals(data, samples, capacity, seed, snake=snake)
    tracks = {name: samples.snapshots.tracks[name] for fit in fits if fit for name in fit.names}
    return {name: (float(np.nanmean(one)), float(np.nanstd(one))) for name, one in tracks.items()}


def fit_model(data: Dataset, params: Params, seed: int, say: Callable[[str], None]) -> Trained:
    steps, scales = data.options.steps, network_signals(data, seed)
    specialists = []
    for fold in range(data.folds.max() + 1):
        say(f"Training the network of fold {fold + 1}")
        specialists.append(folds.train_specialist(data, fold, params, steps, scales, seed))
    say("Training the networks for unfamiliar cells")
    generalists = folds.train_generalists(data, seed)
    say("Selecting signals and calibrating the intervals")
    config = _first_config(data, scales)
    validation = _calibrate(data, config, specialists, generalists, seed)
    if data.options.signals == "correction":
        fits = group_signals(data, data.samples.labelled(), validation.capacity, seed)
        use_signals(config, data, fits)
    forest = fit_forest(data.samples, data.made_up, _TREES, seed)
    atlas = folds.draw_atlas(data, data.samples)
    estimator = folds.assemble(config, specialists, generalists, forest, atlas)
    return Trained(data, params, seed, specialists, generalists, forest, estimator, validation)


def use_signals(config: Config, data: Dataset, fits: list[SignalFit | None]) -> None:
    for group, fit in zip(config.groups, fits, strict=True):
        group.correction = fit.correction if fit and fit.is_useful else None
    used = {name for fit in fits if fit and fit.is_useful for name in fit.names}
    config.horizons = {name: data.horizons[name] for name in sorted(used)}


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


def _calibrate(
    data: Dataset, config: Config, specialists: list[Member], generalists: list[Member], seed: int
) -> CrossValidation:
    """Set the config's reaches and quantiles from answers for cells that were left out."""
    samples, forests = data.samples.labelled().without_signals(), fold_forests(data, seed)
    atlases = [folds.draw_atlas(data, folds.without_fold(data, k)) for k in range(len(forests))]
    own_group, truth = data.group_numbers[samples.cell], soft_log(samples.life[:, 0])

    def answers(reaches: list[float]) -> folds.Answers:
        for group, reach in zip(config.groups, reaches, strict=True):
            group.reach = reach
        return folds.out_of_fold(
            data,
            samples,
            lambda k, part: folds.assemble(
                config, [specialists[k]], [generalists[part]], forests[k], atlases[k]
            ),
        )

    def quantile(scores: Floats, rows: NDArray[np.bool_]) -> float:
        cells = samples.cell[rows]
        weights = equal_weights(cells) / np.bincount(own_group[rows])[own_group[rows]]
        return max(conformal_quantile(scores[rows], cells, weights), 0.1) if rows.any() else 3.0

    numbers = range(len(config.groups))
    wide = answers([_NOWHERE] * len(numbers))
    wide_scores = np.abs(truth - soft_log(wide.life)) / wide.wide_spread
    config.unfamiliar_quantile = quantile(wide_scores, np.ones(len(truth), bool))
    wide_half = config.unfamiliar_quantile * wide.wide_spread

    narrow = answers([_EVERYWHERE] * len(numbers))
    config.usual_reconstruction_error = float(np.quantile(narrow.reconstruction_error, 0.99))
    reaches = [np.quantile(narrow.distance[own_group == n], _FAMILIAR_SHARE) for n in numbers]
    # A small or noisy group would otherwise reach far enough to claim other labs' cells.
    farthest = np.quantile(narrow.distance[own_group < len(numbers)], _FAMILIAR_OVERALL)
    both = answers([max(float(min(reach, farthest)), 0.05) for reach in reaches])

    # The quantile that would just cover each sample, given the generalists' share of the band.
    fixed, scaled = (1 - both.familiarity) * wide_half, both.familiarity * both.spread
    scores = ((np.abs(truth - soft_log(both.life)) - fixed) / (scaled + 1e-9)).clip(0, 20)
    half, fold = fixed.copy(), data.folds[samples.cell]
    for number, group in enumerate(config.groups):
        group.quantile = quantile(scores, own_group == number)
        for k in range(len(forests)):
            rows = (both.group == number) & (fold == k)
            half[rows] += scaled[rows] * quantile(scores, (own_group == number) & (fold != k))
    age = samples.snapshots.age
    return CrossValidation(
        samples,
        band(both.life, half) * age,
        band(wide.life, wide_half) * age,
        np.stack([narrow.life, narrow.spread]),
    )
