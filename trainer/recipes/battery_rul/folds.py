"""The models trained without each fold, and their answers for the cells that they left out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.atlas import Atlas, landmarks
from services.battery_rul.cohorts import Cohorts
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
_CROSSINGS = 5
# Small and briefly trained, whatever the search chose: more fit generalised worse.
_GENERALIST: Params = {
    "latent": 10,
    "width": 48,
    "learning_rate": 0.008,
    "weight_decay": 0.05,
    "reconstruction_weight": 0.1,
}
_GENERALIST_STEPS = 1500


def train_specialist(
    data: Dataset, fold: int, params: Params, steps: int, scales: Scales, seed: int
) -> Member:
    samples = data.without(fold)
    # A crossed cell has no signals of its own.
    real = samples if scales else data.crossed(samples.without_signals(), _CROSSINGS, seed + fold)
    lesson = Lesson(
        [(real, 1 - MADE_UP_SHARE), (data.made_up, MADE_UP_SHARE)], SLIGHT, steps, scales
    )
    return train(lesson, params, seed + fold)


def generalist_parts(data: Dataset) -> NDArray[np.intp]:
    """For each cell, the generalist that is trained without its group."""
    return data.group_numbers % _MOST_GENERALISTS


def train_generalists(data: Dataset, seed: int) -> list[Member]:
    steps = min(data.options.steps, _GENERALIST_STEPS)
    parts, members = generalist_parts(data), []
    # Each leaves out a part and a fold. With a single group, the first sees only made-up cells.
    for part in range(max(parts.max(), data.folds.max()) + 1):
        real = data.without(part).without_signals()
        others = real.take(parts[real.cell] != part)
        sources = [(data.made_up, 1.0)]
        if len(others):
            sources = [(data.made_up, 0.5), (data.crossed(others, 2, seed), 0.5)]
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
    cohorts: Mapping[int, Cohorts],
) -> Estimator:
    """The served estimator, on torch and scikit-learn."""
    specialised, general = (
        Ensemble([member.network for member in members]).as_networks()
        for members in (specialists, generalists)
    )
    return Estimator(config, specialised, general, forest.predict, atlas, cohorts)


@dataclass(frozen=True)
class Answers:
    """At the end-of-life threshold, for each sample."""

    life: Floats
    spread: Floats
    wide_spread: Floats
    group: Floats
    distance: Floats
    trust: Floats
    reconstruction_error: Floats


def answer(estimator: Estimator, samples: Samples) -> Floats:
    found = estimator.estimate(samples.snapshots)
    curves = read_at(np.stack([found.life, found.spread, found.wide_spread]), samples.drop[:, 0])
    rest = [found.group, found.distance, found.trust, found.reconstruction_error]
    return np.vstack([curves, *rest])


def out_of_fold(
    samples: Samples, numbers: NDArray[np.intp], without: Callable[[int], Estimator]
) -> Answers:
    """Each cell is answered by the estimator that has its number, which never saw it."""
    columns = np.empty((7, len(samples)))
    for number in np.unique(numbers[samples.cell]):
        rows = numbers[samples.cell] == number
        columns[:, rows] = answer(without(number), samples.take(rows))
    return Answers(*columns)
