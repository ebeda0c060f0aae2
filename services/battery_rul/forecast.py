"""Turns "cycles until each further loss" round, into capacity at each further cycle."""

import numpy as np

from services.battery_rul.curves import DROPS
from services.battery_rul.history import Floats
from services.battery_rul.schemas import Forecast

_POINTS = 12


def forecast(
    age: int, remaining: int, health: float, threshold: float, nominal_ah: float, curves: Floats
) -> Forecast:
    """`curves` holds the earliest, the expected and the latest time of each drop."""
    steps = min(_POINTS, remaining)
    ahead = [remaining * step // steps for step in range(steps + 1)]
    times = np.maximum.accumulate(curves, axis=1)
    lost = np.array([np.interp(ahead, curve, DROPS) for curve in times])
    lost[1, 0], lost[1, -1] = 0, max(health - threshold, 0)  # Whatever rounding did to the life.
    lost[1] = np.minimum(lost[1], lost[1, -1])
    lost[0], lost[2] = np.maximum(lost[0], lost[1]), np.minimum(lost[2], lost[1])
    low, expected, high = (np.maximum(health - lost, 0).round(4) * nominal_ah).round(12).tolist()
    cycles = [age + step for step in ahead]
    return Forecast(cycle=cycles, capacity_ah=expected, low_ah=low, high_ah=high)
