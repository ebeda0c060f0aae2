"""Turns "cycles until each further loss" round, into capacity at each further cycle."""

import numpy as np

from services.battery_rul.curves import DROPS
from services.battery_rul.history import Floats
from services.battery_rul.schemas import Forecast

_SEGMENTS = np.diff(DROPS)
_SHARES = np.linspace(0, 1, 13)
_BELOW_THRESHOLD = 0.12  # No cell was followed further down, so the band ends there.


def forecasts(
    age: Floats, remaining: Floats, health: Floats, drop: Floats, nominal_ah: Floats, times: Floats
) -> list[Forecast]:
    """`times` holds the earliest, the expected and the latest cycles until each of DROPS."""
    ahead = np.round(remaining[:, None] * _SHARES)
    times = np.maximum.accumulate(times, axis=2)
    # Linear interpolation for every row at once: the sum of the parts of segments passed.
    durations = times[..., None, 1:] - times[..., None, :-1] + 1e-9
    passed = ((ahead[:, :, None] - times[..., None, :-1]) / durations).clip(0, 1)
    most, expected, least = passed @ _SEGMENTS
    most = np.minimum(most, drop[:, None] + _BELOW_THRESHOLD)
    expected = np.minimum(expected, np.maximum(drop, 0)[:, None])
    expected[:, -1] = np.maximum(drop, 0)  # Whatever rounding did to the life.
    lost = np.stack([expected, np.maximum(most, expected), np.minimum(least, expected)], axis=1)
    capacity = np.maximum(health[:, None, None] - lost, 0).round(4) * nominal_ah[:, None, None]
    answers = []
    cycles = (age[:, None] + ahead).astype(int).tolist()
    for cycle, lines in zip(cycles, capacity.round(12).tolist(), strict=True):
        if cycle[-1] - cycle[0] < len(_SHARES):
            kept = list({one: place for place, one in enumerate(cycle)}.values())
            cycle, lines = [cycle[at] for at in kept], [[line[at] for at in kept] for line in lines]
        answers.append(
            Forecast(cycle=cycle, capacity_ah=lines[0], low_ah=lines[1], high_ah=lines[2])
        )
    return answers
