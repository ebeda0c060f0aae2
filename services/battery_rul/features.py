"""What the networks and the forest read. Time is measured in the cell's own age."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.history import Floats
from services.battery_rul.snapshots import POINTS, STEPS, Snapshots

Singles = NDArray[np.float32]

CAPACITY_CHANNELS = 4
RECONSTRUCTED_CHANNELS = 2  # The first ones: fade and slope at each step.
EXACT_SUMMARIES = 3  # The first ones: age, health and start. The rest describe a noisy shape.
_TIME = (np.arange(POINTS) + 0.5) / POINTS
_STEP = POINTS // STEPS
_STEP_ENDS = np.arange(1, STEPS + 1) / STEPS
_SLOPE_WINDOWS = (3, 6, 12, 24, 48)
_BEND_WINDOWS = (12, 24, 48, 72)
_EARLY_CYCLES = np.array([4, 10, 25, 50, 100, 200])
_FADE_UNIT = 0.004  # Fade is read linearly below this, and logarithmically above.


def _coefficient(first: int, end: int, power: int) -> Floats:
    """Weights that turn a trace into one coefficient of a polynomial fitted to part of it."""
    time = _TIME[first:end] - _TIME[first:end].mean()
    weights = np.zeros(POINTS)
    weights[first:end] = np.linalg.pinv(np.vander(time, power + 1))[0]
    return weights


_FILTERS = np.column_stack(
    [_coefficient(at, at + _STEP, power) for power in (0, 1) for at in range(0, POINTS, _STEP)]
    + [_coefficient(POINTS - width, POINTS, 1) for width in _SLOPE_WINDOWS]
    + [_coefficient(POINTS - width, POINTS, 2) * width / POINTS for width in _BEND_WINDOWS]
)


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
    filtered = _reach_back(snapshots.trace, start) @ _FILTERS
    shape = np.arcsinh(filtered / _FADE_UNIT) / 2
    recent = filtered[:, 2 * STEPS :]
    seen = np.minimum(np.maximum((_STEP_ENDS - start) * STEPS, 0), 1)
    level = (filtered[:, :STEPS] + health - 0.93) * 12 * seen
    fade, slope = shape[:, :STEPS] * seen, shape[:, STEPS : 2 * STEPS] * seen

    channels = [fade, slope, seen, level]
    for name, (mean, deviation) in (signal_scales or {}).items():
        track = snapshots.tracks.get(name, np.full((len(age), STEPS), np.nan))
        channels.append(np.nan_to_num((track - mean) / deviation).clip(-4, 4) * seen)
    summary = [
        np.log(age / 200),
        (health - 0.93) * 15,
        start,
        shape[:, 2 * STEPS :],
        np.arcsinh(recent / (np.abs(recent[:, 3:4]) + 0.002)),  # Against the last quarter's slope.
        np.arcsinh(recent[:, : len(_SLOPE_WINDOWS)] / age / 2e-5) / 2,  # Per cycle.
        fade[:, ::3],
        (slope[:, ::2] + slope[:, 1::2]) / 2,
        level[:, :1],
        _early_life(snapshots),
        # The life that each recent slope would give if it held.
        np.log(0.3 + np.maximum(health - 0.8, 0) / np.maximum(-recent[:, 1:5], 0.002)) / 2,
    ]
    return Features(
        np.stack(channels, axis=2, dtype=np.float32),
        np.concatenate(summary, axis=1, dtype=np.float32),
        seen.astype(np.float32),
    )


def early_health(snapshots: Snapshots, cycles: Floats) -> Floats:
    """At each of these cycles. NaN for a history that starts after the first."""
    place = (cycles * POINTS / snapshots.age[:, None] - 0.5).clip(0, POINTS - 1.001)
    before, rows = place.astype(int), np.arange(len(place))[:, None]
    left, right = snapshots.trace[rows, before], snapshots.trace[rows, before + 1]
    health = snapshots.health[:, None] + left + (right - left) * (place - before)
    return np.where((snapshots.start * snapshots.age < cycles[0])[:, None], health, np.nan)


def _early_life(snapshots: Snapshots) -> Floats:
    """Health in the first cycles, which tells cell designs and batches apart. 0 if unseen."""
    early = early_health(snapshots, _EARLY_CYCLES)
    changes = np.arcsinh((early[:, 1:] - early[:, :-1]) / 0.001) / 2
    terms = np.concatenate([(early[:, 1:2] - 0.93) * 15, changes], axis=1)
    terms[np.isnan(terms)] = 0
    return terms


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
