"""The models trained without each fold, and their answers for the cells that they left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.atlas import Atlas, landmarks
from services.battery_rul.config import Config
from services.battery_rul.curves import read_at
from services.battery_rul.estimator import Estimator
from services.battery_rul.features import describe
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul.augment import SLIGHT, WIDE
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.made_up import MADE_UP_SHARE
from trainer.recipes.battery_rul.network import Ensemble
from trainer.recipes.battery_rul.samples import Samples
from trainer.recipes.battery_rul.training import Lesson, Member, train
from trainer.search import Params

Scales = Mapping[str, tuple[float, float]]

_MOST_GENERALISTS = 5
_ATLAS_POINTS = 4000
# Small and briefly trained, whatever the search chose: more fit generalised worse.
_GENERALIST: Params = {
    "latent": 10,
    "width": 48,
    "learning_rate": 0.008,
    "weight_decay": 0.05,
    "reconstruction_weight": 0.1,
}
_GENERALIST_STEPS = 600


def without_fold(data: Dataset, fold: int) -> Samples:
    return data.samples.take(data.folds[data.samples.cell] != fold)


def train_specialist(
    data: Dataset, fold: int, params: Params, steps: int, scales: Scales, seed: int
) -> Member:
    samples = without_fold(data, fold)
    real = samples if scales else samples.without_signals()
    lesson = Lesson(
        [(real, 1 - MADE_UP_SHARE), (data.made_up, MADE_UP_SHARE)], SLIGHT, steps, scales
    )
    return train(lesson, params, seed + fold)


def generalist_parts(data: Dataset) -> NDArray[np.intp]:
    """For each cell, the generalist that is trained without its group."""
    return data.group_numbers % _MOST_GENERALISTS


def train_generalists(data: Dataset, seed: int) -> list[Member]:
    steps = min(data.options.steps, _GENERALIST_STEPS)
    real, parts = data.samples.without_signals(), generalist_parts(data)
    members = []
    # With a single group, the first sees only made-up cells. A second one then sees the real ones.
    for part in range(max(parts.max() + 1, 2)):
        others = real.take(parts[real.cell] != part)
        sources = [(data.made_up, 0.5), (others, 0.5)] if len(others) else [(data.made_up, 1.0)]
        members.append(train(Lesson(sources, WIDE, steps, {}), _GENERALIST, seed + part))
    return members


def draw_atlas(data: Dataset, samples: Samples) -> Atlas:
    groups = data.group_numbers[samples.cell]
    rows = np.flatnonzero(groups < len(data.groups))
    rows = rows[:: len(rows) // _ATLAS_POINTS + 1]
    points = landmarks(describe(samples.snapshots.take(rows)))
    return Atlas(points.astype(np.float16).astype(np.float32), groups[rows])


def assemble(
    config: Config,
    specialists: Sequence[Member],
    generalists: Sequence[Member],
    forest: ExtraTreesRegressor,
    atlas: Atlas,
) -> Estimator:
    """The served estimator, on torch and scikit-learn."""
    specialised, general = (
        Ensemble([member.network for member in members]).as_networks()
        for members in (specialists, generalists)
    )
    return Estimator(config, specialised, general, forest.predict, atlas)


@dataclass(frozen=True)
class Answers:
    """At the end-of-life threshold, for each sample."""

    life: Floats
    spread: Floats
    wide_spread: Floats
    group: Floats
    distance: Floats
    familiarity: Floats
    reconstruction_error: Floats


def answer(estimator: Estimator, samples: Samples) -> Floats:
    found = estimator.estimate(samples.snapshots)
    curves = read_at(np.stack([found.life, found.spread, found.wide_spread]), samples.drop[:, 0])
    rest = [found.group, found.distance, found.familiarity, found.reconstruction_error]
    return np.vstack([curves, *rest])


def out_of_fold(
    data: Dataset, samples: Samples, without: Callable[[int, int], Estimator]
) -> Answers:
    """`without(fold, part)` never saw that fold, and its generalist never saw that part."""
    pairs = np.column_stack([data.folds, generalist_parts(data)])[samples.cell]
    columns = np.empty((7, len(samples)))
    for pair in np.unique(pairs, axis=0):
        rows = (pairs == pair).all(axis=1)
        columns[:, rows] = answer(without(*pair), samples.take(rows))
    return Answers(*columns)
