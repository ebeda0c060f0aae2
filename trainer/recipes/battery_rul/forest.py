"""Extremely randomised trees on the summary features. They err differently from the networks."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.curves import OFFSET
from services.battery_rul.features import describe
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul.augment import NONE, vary
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.made_up import MADE_UP_SHARE
from trainer.recipes.battery_rul.samples import Samples

_LEAVES = 1600
_CROSSINGS = 6
_MADE_UP_WEIGHT = 0.03  # They fill gaps, and must not outvote real cells.


def fit_forest(data: Dataset, without: int | None, trees: int, seed: int) -> ExtraTreesRegressor:
    rng = np.random.default_rng(seed)
    real = data.crossed(data.without(without).labelled().without_signals(), _CROSSINGS, seed)
    made_up = data.made_up.labelled()
    some = rng.permutation(len(made_up))[: round(MADE_UP_SHARE * len(real))]
    parts = [vary(one, NONE, rng) for one in (real, made_up.take(some))]
    forest = ExtraTreesRegressor(
        trees if data.options.forest_share else 1,
        max_features=0.6,
        min_samples_leaf=2,
        max_leaf_nodes=min(_LEAVES, len(real) // 10 + 2),
        random_state=seed,
    )
    return forest.fit(
        np.concatenate([describe(part.snapshots).summary for part in parts]),
        np.log(np.concatenate([part.life[:, 0] for part in parts]) + OFFSET),
        sample_weight=np.concatenate([_weights(parts[0]), _MADE_UP_WEIGHT * _weights(parts[1])]),
    )


def _weights(samples: Samples) -> Floats:
    """Errors are counted in cycles, so long lives matter more."""
    return np.sqrt(samples.remaining + 30)
