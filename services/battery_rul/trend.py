"""The capacity trend under a history's dips, check-ups and recoveries.

A running median (Tukey 1977, Exploratory Data Analysis, chapter 7) leaves a falling curve as it
is, so a clean history loses no detail.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_DENSE_STEP = 5  # Cycles between readings. Beyond it a wide window would cut the corner of a knee.
_HALF = 3  # Of the window: the median removes this many outliers in a row.
_WINDOW = 2 * _HALF + 1
_FEWEST_DENSE = 12
_JUMP = 0.003
_PARTIAL_CYCLE = 0.06
_RECOVERY = 30  # Readings until one has faded away.
_LONGEST_DIP = 100
_MOST_JUMPS = 40
_RECENT = 100
_NEARLY_THERE = 0.005  # Of health. Many tests are stopped just above their threshold.
_LAST_FADE = 0.03


def middle(values: Floats) -> float:
    """The median, or the upper of the two middle values, at a fraction of np.median's cost."""
    ordered = values.copy()
    ordered.sort()
    return float(ordered[len(ordered) // 2])


def is_dense(cycles: Floats) -> bool:
    """Whether the last readings are enough, and close enough together, to outvote one another."""
    return len(cycles) >= _FEWEST_DENSE and bool(
        cycles[-1] - cycles[-_FEWEST_DENSE] <= _DENSE_STEP * _FEWEST_DENSE
    )


def trend_of(cycles: Floats, health: Floats) -> Floats:
    trend = health.copy()
    if not is_dense(cycles):
        # The last check-up stands as it is, because it may be the first of a knee.
        before, at, after = health[:-2], health[1:-1], health[2:]
        trend[1:-1] = np.maximum(np.minimum(before, at), np.minimum(np.maximum(before, at), after))
        if len(health) > 2 and health[0] < health[1] - _PARTIAL_CYCLE:
            trend[:2] = health[1]
        return trend
    shape = (len(health) - 2 * _HALF, _WINDOW)
    windows = np.ndarray(shape, float, trend, strides=trend.strides * 2).copy()
    windows.sort()
    trend[_HALF:-_HALF] = windows[:, _HALF]
    _continue_line(trend)
    _continue_line(trend[::-1])
    _bridge_jumps(cycles, trend)
    return trend


def _continue_line(trend: Floats) -> None:
    """The readings past the last whole window follow its line, but not beyond their own range."""
    earlier, *_, last = trend[-_HALF - 6 : -_HALF].tolist()
    ends = [last, *trend[-_HALF:].tolist()]
    low, high, step = min(ends), max(ends), (last - earlier) / 5
    trend[-_HALF:] = [min(max(last + step * n, low), high) for n in range(1, _HALF + 1)]


def _bridge_jumps(cycles: Floats, trend: Floats) -> None:
    """Ageing never adds capacity in one step. That is a recovery, or the end of a cold spell."""
    steps = trend[2:] - trend[:-2]
    if steps.max() < _JUMP / 2:
        return
    resume = _HALF
    for jump in np.flatnonzero(steps > _JUMP / 2)[-_MOST_JUMPS:].tolist():
        if jump < resume:
            continue
        top = min(jump + _HALF, len(trend) - 1)
        rise, since = trend[top] - trend[jump], max(jump - _LONGEST_DIP, 0)
        fall = since + int(steps[since:jump].argmin())
        if rise > 2 * _JUMP and steps[fall] < -0.7 * rise:
            first, last = fall, top
        else:
            first, last = max(jump - _HALF, 0), top + int(trend[top : top + _RECOVERY].argmin())
            if top + _RECOVERY >= len(trend) and rise < _PARTIAL_CYCLE and jump > 2 * _HALF:
                last = len(trend) - 1
                trend[last] -= _left_of_recovery(cycles, trend, first, rise)
        ends = [first, last]
        trend[first:last] = np.interp(cycles[first:last], cycles[ends], trend[ends])
        resume = last


def _left_of_recovery(cycles: Floats, trend: Floats, first: int, rise: float) -> float:
    """The last reading's excess over the earlier line, up to what a fading recovery can explain."""
    earlier = max(first - _RECOVERY, 0)
    slope = min((trend[first] - trend[earlier]) / (cycles[first] - cycles[earlier]), 0)
    excess = trend[-1] - trend[first] - slope * (cycles[-1] - cycles[first])
    return float(min(max(excess, 0), 3 * rise * 0.9 ** (len(trend) - first)))


def noise(health: Floats) -> float:
    """The standard deviation of a reading, judged from second differences so that fade cancels."""
    if len(recent := health[-_RECENT:]) < _FEWEST_DENSE:
        return 0
    return 0.6 * middle(np.abs(recent[2:] - 2 * recent[1:-1] + recent[:-2]))


def crossings(cycles: Floats, trend: Floats, levels: Floats) -> Floats:
    """The cycle from which the trend stays below each level. NaN if the test stopped before."""
    # From the end backwards, so that a dip which was made good is no crossing.
    ceiling, when = np.maximum.accumulate(trend[::-1]), cycles[::-1]
    short = ceiling[0] - levels
    pace = (when[0] - np.interp(ceiling[0] + _LAST_FADE, ceiling, when)) / _LAST_FADE
    reached = np.interp(levels, ceiling, when) + pace * np.maximum(short, 0)
    return np.where(short > _NEARLY_THERE, np.nan, reached)
