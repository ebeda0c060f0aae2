"""Turns "cycles until each further loss" round, into capacity at each further cycle."""

import numpy as np

from services.battery_rul.estimator import Estimates
from services.battery_rul.schemas import Band, Forecast
from services.battery_rul.trend import Floats

_POINTS = 13
_SHARES, _LATER = np.linspace(0, 1, _POINTS), np.linspace(0.25, 1, 4)
_BELOW_THRESHOLD = 0.12  # No cell was followed further down, so the band ends there.


def forecasts(
    estimates: Estimates, ends: Floats, age: Floats, threshold: Floats, nominal_ah: Floats
) -> list[Forecast]:
    """The curve is stretched to meet the threshold at each of `ends`: low, expected and high."""
    health, drop = estimates.health, estimates.health - threshold
    _, life, longest = ends[:, :, None]
    ahead = np.hstack([life * _SHARES, life + np.ceil((longest - life) * _LATER)]).round()
    times = np.maximum(ends, 0.5)[:, :, None] * estimates.curves
    # Linear interpolation for every row at once: the sum of the parts of segments passed.
    durations = times[..., None, 1:] - times[..., None, :-1] + 1e-9
    passed = ((ahead[:, :, None] - times[..., None, :-1]) / durations).clip(0, 1)
    most, expected, least = passed @ np.diff(estimates.drops)
    most = np.minimum(most, drop[:, None] + _BELOW_THRESHOLD)
    expected = np.minimum(expected, np.maximum(drop, 0)[:, None])
    expected[:, _POINTS - 1 :] = np.maximum(drop, 0)[:, None]  # Whatever rounding did to the life.
    lost = np.stack([expected, np.maximum(most, expected), np.minimum(least, expected)], axis=1)
    capacity = np.maximum(health[:, None, None] - lost, 0).round(4) * nominal_ah[:, None, None]
    answers = []
    cycles = (age[:, None] + ahead).astype(int).tolist()
    for cycle, lines in zip(cycles, capacity.round(12).tolist(), strict=True):
        now = list({one: at for at, one in enumerate(cycle[:_POINTS])}.values())
        later = list({one: at for at, one in enumerate(cycle[_POINTS:], _POINTS)}.values())
        when, middle, low, high = ([line[at] for at in now] for line in (cycle, *lines))
        then, _, lower, higher = ([line[at] for at in later] for line in (cycle, *lines))
        band = Band(cycle=then, low_ah=lower, high_ah=higher)
        answers.append(
            Forecast(cycle=when, capacity_ah=middle, low_ah=low, high_ah=high, later=band)
        )
    return answers
