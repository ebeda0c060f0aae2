"""What the networks, the forest and the cohorts read. Time is measured in the cell's own age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.legacy.snapshots import POINTS, STEPS, Snapshots
from services.battery_rul.trend import Floats

Singles = NDArray[np.float32]

CAPACITY_CHANNELS = 4
EARLY_CYCLES = np.array([4, 10, 25, 50, 100, 200, 400])
_TIME = (np.arange(POINTS) + 0.5) / POINTS
_STEP = POINTS // STEPS
_STEP_ENDS = np.arange(1, STEPS + 1) / STEPS
# In points of the trace.
_SLOPE_WINDOWS = np.array([3, 6, 12, 24, 48])
_BEND_WINDOWS = np.array([12, 24, 48, 72])
_PART_EDGES = np.array([0, 3, 6, 12, 24, 36, 48, 60, 72, 84, 96])
_FADE_UNIT = 0.004  # Fade is read linearly below this, and logarithmically above.
_RATE_UNIT = 2e-5  # The same, for fade in a cycle.

_SLOPE_STARTS, _BEND_STARTS = 1 - _SLOPE_WINDOWS / POINTS, 1 - _BEND_WINDOWS / POINTS
# The summary's blocks. For each column, the share of the age from which it needs readings.
SUMMARY: dict[str, Sequence[float] | Floats] = {
    "age": [1],
    "health": [1],
    "start": [1],
    "headroom": [1],
    "slopes": _SLOPE_STARTS,
    "bends": _BEND_STARTS,
    "against the last quarter": np.minimum([*_SLOPE_STARTS, *_BEND_STARTS], 0.75),
    "rates": _SLOPE_STARTS,
    "present rates": _BEND_STARTS,
    "accelerations": _BEND_STARTS,
    "straight lives": _SLOPE_STARTS[1:],
    "bent lives": _BEND_STARTS,
    "past rates": _PART_EDGES[:-2] / POINTS,
    "first health": _PART_EDGES[1:2] / POINTS,
    "fade": _PART_EDGES[[1, 4, 6, 8]] / POINTS,
    "peak": _PART_EDGES[[1, 1, 0, 0]] / POINTS,
    "early changes": np.zeros(len(EARLY_CYCLES) - 1),
}


def _coefficient(first: int, end: int, degree: int, power: int) -> Floats:
    """Weights that give one coefficient of a polynomial, about the present, through a part."""
    weights = np.zeros(POINTS)
    powers = np.vander(_TIME[first:end] - 1, degree + 1, increasing=True)
    weights[first:end] = np.linalg.pinv(powers)[power]
    return weights


_FILTERS = [
    [_coefficient(at, at + _STEP, n, n) for n in (0, 1) for at in range(0, POINTS, _STEP)],
    [_coefficient(POINTS - width, POINTS, 1, 1) for width in _SLOPE_WINDOWS],
    *([_coefficient(POINTS - width, POINTS, 2, n) for width in _BEND_WINDOWS] for n in (1, 2)),
    [_coefficient(first, end, 0, 0) for first, end in pairwise(_PART_EDGES)],
]
_ALL_FILTERS = np.concatenate(_FILTERS).T.copy()
_OUTPUTS = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, _FILTERS)]))]
_BETWEEN_PARTS = (_PART_EDGES[2:] - _PART_EDGES[:-2]) / (2 * POINTS)
_BETWEEN_EARLY = np.diff(EARLY_CYCLES)


@dataclass(frozen=True, slots=True)
class Features:
    sequence: Singles  # [history, step, channel]
    summary: Singles
    seen: Singles  # The share of each step that has readings.


def describe(
    snapshots: Snapshots, signal_scales: Mapping[str, Sequence[float]] | None = None
) -> Features:
    """`signal_scales` gives the mean and deviation of each signal that the LSTM reads."""
    health, age, start = snapshots.health[:, None], snapshots.age[:, None], snapshots.start[:, None]
    trace = _reach_back(snapshots.trace, start)
    filtered = trace @ _ALL_FILTERS
    steps, slopes, present, curvature, parts = (filtered[:, place] for place in _OUTPUTS)

    seen = np.minimum(np.maximum((_STEP_ENDS - start) * STEPS, 0), 1)
    shape = _squash(steps, _FADE_UNIT)
    level = _level(steps[:, :STEPS] + health)
    channels = [shape[:, :STEPS] * seen, shape[:, STEPS:] * seen, seen, level * seen]
    for name, (mean, deviation) in (signal_scales or {}).items():
        track = snapshots.tracks.get(name, np.full((len(age), STEPS), np.nan))
        channels.append(np.nan_to_num((track - mean) / deviation).clip(-4, 4) * seen)

    recent = np.concatenate([slopes, curvature * (_BEND_WINDOWS / POINTS)], axis=1)
    headroom, rate_unit = np.maximum(health - 0.8, 0), age * _RATE_UNIT
    falling = np.maximum(-present, 0.002)
    bent = falling + np.sqrt(falling**2 + 4 * headroom * np.maximum(-curvature, 0))
    summary = [  # In the order of SUMMARY.
        np.log(age / 200),
        _level(health),
        start,
        np.log(headroom * 10 + 0.1),
        _squash(recent, _FADE_UNIT),
        np.arcsinh(recent / (np.abs(slopes[:, 3:4]) + 0.002)),
        _squash(slopes, rate_unit),
        _squash(present, rate_unit),
        _squash(curvature, age**2 * 3e-8),
        # The life that each recent line or parabola would give if it held.
        np.log(0.3 + headroom / np.maximum(-slopes[:, 1:], 0.002)) / 2,
        np.log(0.3 + 2 * headroom / bent) / 2,
        _squash(parts[:, 1:] - parts[:, :-1], _BETWEEN_PARTS * rate_unit),
        _level(parts[:, 1:2] + health),
        _squash(parts[:, [1, 4, 6, 8]], _FADE_UNIT),
        *_peak(trace, health, age),
        _early_changes(trace, age),
    ]
    return Features(
        np.stack(channels, axis=2, dtype=np.float32),
        np.concatenate(summary, axis=1, dtype=np.float32),
        seen.astype(np.float32),
    )


def _squash(values: Floats, unit: Floats | float) -> Floats:
    return np.arcsinh(values / unit) / 2


def _level(health: Floats) -> Floats:
    return (health - 0.93) * 15


def _peak(trace: Floats, health: Floats, age: Floats) -> list[Floats]:
    """Many cells gain capacity at first. Its height, the fade since, the gain and its cycle."""
    top = trace.max(axis=1, keepdims=True)
    # An average of the times near the top, as noise decides which one is highest.
    nearness = np.maximum(trace - top + 5e-4, 0)
    cycle = (nearness @ _TIME / nearness.sum(axis=1))[:, None] * age
    gain = _squash(top - trace[:, :1], 0.001)
    return [_level(top + health), _squash(top, _FADE_UNIT), gain, np.log(cycle / 20 + 0.5)]


def _early_changes(trace: Floats, age: Floats) -> Floats:
    """Between fixed cycles. They tell cell designs and batches apart."""
    place = np.minimum(np.maximum(EARLY_CYCLES * POINTS / age - 0.5, 0), POINTS - 1.001)
    before, rows = place.astype(int), np.arange(len(place))[:, None]
    left = trace[rows, before]
    health = left + (trace[rows, before + 1] - left) * (place - before)
    return _squash(health[:, 1:] - health[:, :-1], _BETWEEN_EARLY * _RATE_UNIT)


def _reach_back(trace: Floats, start: Floats) -> Floats:
    """Continue the earliest readings' line back to cycle 0, so that slopes keep their size."""
    if not start.any():
        return trace
    first = np.minimum(np.ceil(start * POINTS - 0.5), POINTS - 3).astype(int)
    later = first + np.maximum((POINTS - first) // 3, 2)
    rows = np.arange(len(trace))[:, None]
    level = trace[rows, first]
    slope = (trace[rows, later] - level) / (later - first)
    back = np.arange(POINTS) - first
    return np.where(back < 0, level + slope * back, trace)
