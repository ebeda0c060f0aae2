"""Extremely randomised trees on the summary features. They err differently from the networks."""

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

from services.battery_rul.corrections import OFFSET
from services.battery_rul.features import describe
from trainer.recipes.battery_rul.augment import NONE, vary
from trainer.recipes.battery_rul.samples import Samples

_LEAVES = 800


def fit_forest(samples: Samples, trees: int, seed: int) -> ExtraTreesRegressor:
    known = vary(samples.labelled(), NONE, np.random.default_rng(seed))
    forest = ExtraTreesRegressor(
        trees, max_features=0.6, min_samples_leaf=2, max_leaf_nodes=_LEAVES, random_state=seed
    )
    weights = np.sqrt(known.remaining + 30)  # Errors are counted in cycles.
    targets = np.log(known.life[:, 0] + OFFSET)
    return forest.fit(describe(known.snapshots).summary, targets, sample_weight=weights)
