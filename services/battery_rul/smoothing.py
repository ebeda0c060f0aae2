"""The capacity trend under a history's dips, check-ups and recoveries.

A running median leaves a falling curve as it is, so a clean history loses no detail.
"""

from itertools import pairwise

import numpy as np

from services.battery_rul.history import Floats

_DENSE_STEP = 5  # Cycles between readings. Beyond it a wide window would cut the corner of a knee.
_LONG_GAP = 30
_RECOVERY_JUMP = 0.004
_RECOVERY_READINGS = 30
_BEFORE_RECOVERY = 9


def is_dense(cycles: Floats) -> bool:
    return bool(cycles[-1] - cycles[0] <= _DENSE_STEP * len(cycles)) or (
        middle(np.diff(cycles)) <= _DENSE_STEP
    )


def middle(values: Floats) -> float:
    """The median, or the upper of the two middle values, at a fraction of np.median's cost."""
    return float(np.sort(values)[len(values) // 2])


def trend_of(cycles: Floats, health: Floats) -> Floats:
    if not is_dense(cycles):
        return _running_median(cycles, health, reach=1)
    # What comes after a long gap is no outlier for differing from what came before.
    gaps = np.flatnonzero(cycles[1:] - cycles[:-1] > _LONG_GAP) + 1
    parts = [
        _running_median(cycles[first:end], health[first:end], reach=3)
        for first, end in pairwise([0, *gaps, len(cycles)])
    ]
    return _without_recovery(np.concatenate(parts))


def _running_median(cycles: Floats, health: Floats, reach: int) -> Floats:
    count, edge = len(cycles), 2 * reach + 2
    if count < edge:
        return np.full(count, middle(health))
    before = _continue(cycles[edge - 1 :: -1], health[edge - 1 :: -1], reach)[::-1]
    padded = np.concatenate([before, health, _continue(cycles[-edge:], health[-edge:], reach)])
    windows = np.ndarray((count, 2 * reach + 1), float, padded, strides=padded.strides * 2)
    return np.sort(windows)[:, reach]


def _continue(cycles: Floats, health: Floats, steps: int) -> Floats:
    """The next values on Siegel's repeated-median line, which ignores almost half its points."""
    run, count = cycles[:, None] - cycles, len(cycles)
    run.flat[:: count + 1] = np.nan  # Sorts last.
    slope = middle(np.sort((health[:, None] - health) / run)[:, count // 2 - 1])
    level = middle(health - slope * (cycles - cycles[-1]))
    step: float = slope * (cycles[-1] - cycles[0]) / (count - 1)
    return level + step * np.arange(1.0, steps + 1)


def _without_recovery(trend: Floats) -> Floats:
    """Capacity regained in a recent rest is soon lost again, so hold the level from before it."""
    first = max(len(trend) - _RECOVERY_READINGS, 2 * _BEFORE_RECOVERY)
    if first < len(trend):
        jumps = np.flatnonzero(trend[first:] - trend[first - 2 : -2] > _RECOVERY_JUMP)
        for jump in jumps + first:
            # A dip that has just ended must not set the level.
            before = trend[jump - 2 * _BEFORE_RECOVERY : jump]
            if (
                trend[jump] > before.max()
                or before[-_BEFORE_RECOVERY] - before[-2] < _RECOVERY_JUMP
            ):
                np.minimum(trend[jump:], middle(before[-5:]), out=trend[jump:])
    return trend
