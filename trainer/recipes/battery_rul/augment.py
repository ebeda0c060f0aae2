"""Plausible other cells from the ones at hand. The labels change along with the history."""

from dataclasses import dataclass, replace

import numpy as np

from services.battery_rul.snapshots import Snapshots
from trainer.recipes.battery_rul.samples import Samples


@dataclass(frozen=True)
class Variation:
    """Standard deviations: of the logs of age and of depth of fade, and of health."""

    age: float
    depth: float
    health: float
    late_starts: float = 0.3  # The share of histories whose early cycles are hidden.
    lost_signals: float = 0.3


SLIGHT = Variation(age=0.02, depth=0.02, health=0.001)
WIDE = Variation(age=0.9, depth=0.35, health=0.035)
NONE = Variation(age=0, depth=0, health=0)
_LATEST_START = 0.95


def vary(samples: Samples, variation: Variation, rng: np.random.Generator) -> Samples:
    count, before = len(samples), samples.snapshots
    age, depth, health = rng.standard_normal((3, count))
    deeper = np.exp(variation.depth * depth)[:, None]
    late_start = _LATEST_START * rng.random(count) * (rng.random(count) < variation.late_starts)
    is_lost = (rng.random(count) < variation.lost_signals)[:, None]
    snapshots = Snapshots(
        before.trace * deeper,
        before.health + variation.health * health,
        before.age * np.exp(variation.age * age),
        np.maximum(before.start, late_start),
        {name: np.where(is_lost, np.nan, track) for name, track in before.tracks.items()},
    )
    return replace(samples, snapshots=snapshots, drop=samples.drop * deeper)
