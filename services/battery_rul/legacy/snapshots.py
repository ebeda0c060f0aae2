"""Histories of any length, resampled to one shape."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.history import History
from services.battery_rul.trend import Floats

POINTS = 96  # Of a trace, evenly spread from cycle 0 to the present.
STEPS = 12  # Of the sequence that the LSTM reads.
_OVERSAMPLING = 3
_FINE = (np.arange(POINTS * _OVERSAMPLING) + 0.5) / (POINTS * _OVERSAMPLING)
_MEAN = np.full(_OVERSAMPLING, 1 / _OVERSAMPLING)
_STEP_ENDS = np.arange(1, STEPS + 1) / STEPS
_LOOK_BACK = np.arange(1, 8)


@dataclass(frozen=True, slots=True)
class Snapshots:
    trace: Floats  # Health along the way, less today's.
    health: Floats
    age: Floats  # The last cycle.
    start: Floats  # The share of the age that passed before the first reading.
    roughness: Floats
    # Each signal's value at each step's end. NaN if it is unknown.
    tracks: Mapping[str, Floats]

    def __len__(self) -> int:
        return len(self.age)

    def take(self, rows: NDArray[Any]) -> "Snapshots":
        tracks = {name: track[rows] for name, track in self.tracks.items()}
        columns = (self.trace, self.health, self.age, self.start, self.roughness)
        trace, health, age, start, rough = (column[rows] for column in columns)
        return Snapshots(trace, health, age, start, rough, tracks)


def take_snapshots(
    histories: Sequence[History], trends: Sequence[Floats], horizons: Mapping[str, float]
) -> Snapshots:
    """`horizons` names the signals to read, each up to the last cycle that training had it for."""
    count = len(histories)
    fine = np.empty((count, len(_FINE)))
    ends = np.empty((4, count))
    tracks: dict[str, Floats] = {}
    for row, (history, trend) in enumerate(zip(histories, trends, strict=True)):
        cycles = history.cycles
        fine[row] = np.interp(_FINE * cycles[-1], cycles, trend)
        roughness = np.minimum(np.abs(history.health - trend)[-200:], 0.02).mean()
        ends[:, row] = trend[-1], cycles[-1], cycles[0], roughness
        for name in history.signals.keys() & horizons.keys():
            if name not in tracks:
                tracks[name] = np.full((count, STEPS), np.nan)
            _fill_track(tracks[name][row], cycles, history.signals[name], horizons[name])
    health, age, first, rough = ends
    trace = fine.reshape(count, POINTS, _OVERSAMPLING) @ _MEAN - health[:, None]
    # Tests differ in whether they count from 0, 1 or 2.
    return Snapshots(trace, health, age, np.maximum(first - 2, 0) / age, rough, tracks)


def _fill_track(track: Floats, cycles: Floats, values: Floats, horizon: float) -> None:
    step_ends = _STEP_ENDS * cycles[-1]
    known = (values == values) & (cycles <= horizon)
    cycles, values = cycles[known], values[known]
    if not len(values):
        return
    recent = np.maximum(np.searchsorted(cycles, step_ends, side="right")[:, None] - _LOOK_BACK, 0)
    track[:] = np.sort(values[recent])[:, len(_LOOK_BACK) // 2]
