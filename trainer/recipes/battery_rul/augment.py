"""Plausible other cells from the ones at hand. The labels change along with the history."""

from dataclasses import dataclass, replace

import numpy as np

from services.battery_rul.history import Floats
from services.battery_rul.snapshots import POINTS, Snapshots
from trainer.recipes.battery_rul.samples import Samples


@dataclass(frozen=True)
class Variation:
    """Standard deviations: of the logs of age and of depth of fade, and of health."""

    age: float
    depth: float
    health: float
    late_starts: float = 0.3  # The share of histories whose early cycles are hidden.
    noisy: float = 0.4
    bridged: float = 0.3  # The share whose last cycles are slightly off, as after a recovery.
    wandering: float = 0  # The share whose capacity drifts with the room, as in many labs.
    lost_signals: float = 0.3
    blur: float = 0.04  # Added to the features.


SLIGHT = Variation(age=0.02, depth=0.02, health=0.001)
WIDE = Variation(age=0.5, depth=0.3, health=0.035, wandering=0.2, blur=0.2)
NONE = Variation(age=0, depth=0, health=0)
_LATEST_START = 0.95
_BRIDGE_CYCLES = (8, 40)
_BRIDGE_ERROR = 7e-4
_WANDER = (5e-4, 1e-2)
_NOISE = (1e-4, 1.5e-3)


def vary(samples: Samples, variation: Variation, rng: np.random.Generator) -> Samples:
    count, before = len(samples), samples.snapshots
    age, depth, health = rng.standard_normal((3, count))
    deeper = np.exp(variation.depth * depth)[:, None]
    late_start = (
        _LATEST_START * rng.random(count) ** 1.5 * (rng.random(count) < variation.late_starts)
    )
    is_lost = (rng.random(count) < variation.lost_signals)[:, None]
    noise = _sensor_noise(before, rng) * (rng.random(count) < variation.noisy)[:, None]
    noise += _bridge_error(before, rng) * (rng.random(count) < variation.bridged)[:, None]
    if variation.wandering:
        noise += _wander(count, rng) * (rng.random(count) < variation.wandering)[:, None]
    trace_noise, last_noise = noise[:, :-1], noise[:, -1:]
    snapshots = Snapshots(
        before.trace * deeper + trace_noise - last_noise,
        before.health + variation.health * health + last_noise[:, 0],
        before.age * np.exp(variation.age * age),
        np.maximum(before.start, late_start),
        before.roughness,
        {name: np.where(is_lost, np.nan, track) for name, track in before.tracks.items()},
    )
    return replace(samples, snapshots=snapshots, drop=samples.drop * deeper + last_noise)


def _sensor_noise(snapshots: Snapshots, rng: np.random.Generator) -> Floats:
    """For each point of the trace, and for today. The running median spreads it over neighbours."""
    count = len(snapshots)
    white = rng.standard_normal((count, POINTS + 2), dtype=np.float32)
    size = np.exp(rng.uniform(np.log(_NOISE[0]), np.log(_NOISE[1]), (count, 1)))
    noise: Floats = size * (white[:, 1:] + white[:, :-1]) / np.sqrt(2)
    return noise


def _bridge_error(snapshots: Snapshots, rng: np.random.Generator) -> Floats:
    count = len(snapshots)
    cycles_back = np.linspace(1, 0, POINTS + 1) * snapshots.age[:, None]
    ramp = np.maximum(1 - cycles_back / rng.uniform(*_BRIDGE_CYCLES, (count, 1)), 0)
    error: Floats = ramp * rng.laplace(0, _BRIDGE_ERROR, (count, 1))
    return error


def _wander(count: int, rng: np.random.Generator) -> Floats:
    """Noise that is correlated over a few to a few dozen points."""
    memory = rng.uniform(0.5, 0.95, count)
    path = rng.standard_normal((POINTS + 1, count))
    for point in range(1, POINTS + 1):
        path[point] = memory * path[point - 1] + np.sqrt(1 - memory**2) * path[point]
    size: Floats = np.exp(rng.uniform(np.log(_WANDER[0]), np.log(_WANDER[1]), count))
    return (size * path).T
