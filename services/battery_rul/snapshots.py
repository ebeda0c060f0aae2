"""Histories of any length, resampled to one shape. Time is measured in the cell's own age."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import Config, Signal
from services.battery_rul.history import History
from services.battery_rul.trend import Floats, noise

Singles = NDArray[np.float32]
Places = NDArray[np.intp]

HEALTH, AGE = 0, 1  # Columns of `facts`.
_LAST_VALUES = np.arange(1, 8)  # A signal is the median of these.


class Snapshots(NamedTuple):
    """The network's inputs."""

    trace: Singles  # Health from cycle 0 to the present, less today's.
    facts: Singles  # Health, age, the shares of it before the first reading and since the last
    # but one, and noise.
    signals: Singles  # [snapshot, step, signal], as z-scores. NaN if unknown.

    def take(self, rows: NDArray[Any] | slice) -> "Snapshots":
        return Snapshots(self.trace[rows], self.facts[rows], self.signals[rows])


def take_snapshots(
    histories: Sequence[History], config: Config, readings: Places | None = None
) -> Snapshots:
    """At each history's last reading, or at each of its row of `readings`."""
    if readings is None:
        readings = np.array([[len(history.cycles) - 1] for history in histories])
    shape, fine = readings.shape, 2 * config.points
    shares = (np.arange(fine) + 0.5) / fine
    traces = np.empty((*shape, fine))
    facts = np.empty((5, *shape))
    health, age, start, before, rough = facts
    signals = np.full((*shape, config.steps, len(config.signals)), np.nan, np.float32)
    for row, (history, at) in enumerate(zip(histories, readings, strict=True)):
        cycles, trend = history.cycles, history.trend
        health[row], age[row], before[row] = trend[at], cycles[at], cycles[at - 1]
        start[row], rough[row] = cycles[0], noise(history.health)
        traces[row] = np.interp(age[row, :, None] * shares, cycles, trend)
        for column, signal in enumerate(config.signals if history.signals else ()):
            if signal.name in history.signals:
                signals[row, :, :, column] = _track(history, signal, age[row], config.steps)
    trace = (traces[..., ::2] + traces[..., 1::2]) / 2 - health[..., None]
    start[:] = np.maximum(start - 2, 0) / age  # Tests count from 0, 1 or 2.
    before[:] = 1 - before / age
    return Snapshots(
        trace.reshape(-1, config.points).astype(np.float32),
        facts.reshape(5, -1).T.astype(np.float32, order="C"),
        signals.reshape(readings.size, *signals.shape[2:]),
    )


def _track(history: History, signal: Signal, ages: Floats, steps: int) -> Floats | float:
    """The signal's latest value at the end of each step."""
    values = history.signals[signal.name]
    known = (values == values) & (history.cycles <= signal.last_cycle)
    if not known.any():
        return np.nan
    step_ends = ages[:, None] * np.arange(1, steps + 1) / steps
    counts = history.cycles[known].searchsorted(step_ends, side="right")
    recent = values[known][np.maximum(counts[..., None] - _LAST_VALUES, 0)]
    latest = np.sort(recent)[..., len(_LAST_VALUES) // 2]
    if signal.logged:
        latest = np.log(np.abs(latest) + 1e-30)
    return np.where(counts > 0, (latest - signal.mean) / signal.deviation, np.nan).clip(-99, 99)
