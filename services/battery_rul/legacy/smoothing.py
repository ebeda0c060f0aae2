"""The capacity trend under a history's dips, check-ups and recoveries.

A running median leaves a falling curve as it is, so a clean history loses no detail.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from services.battery_rul.history import History
from services.battery_rul.trend import Floats, middle

_DENSE_STEP = 5  # Cycles between readings. Beyond it a wide window would cut the corner of a knee.
_LONG_GAP = 30
_REACH = 3  # Of the running median: it removes this many outliers in a row.
_JUMP_ENDS = _REACH + 3
_JUMP = 0.003
_OUTLYING = 0.008
_LARGEST_RECOVERY = 0.06
_RESTLESS = _JUMP / 5
_MOST_JUMPS = 60
_MOSTLY_BACK = 0.3
_BEFORE = 10  # Readings, to draw the line that an excursion leaves.
_LONGEST_EXCURSION = 50
_BACK_ON_LINE = {True: 0.02, False: 0.2}  # Of a jump up, which fades away, and of one down.


class _Stretch(NamedTuple):
    cycles: Floats
    health: Floats
    trend: Floats  # To be filled.


def is_dense(cycles: Floats) -> bool:
    return bool(cycles[-1] - cycles[0] <= _DENSE_STEP * len(cycles)) or (
        middle(np.diff(cycles)) <= _DENSE_STEP
    )


def trends_of(histories: Sequence[History]) -> list[Floats]:
    trends = [np.empty(len(history.cycles)) for history in histories]
    dense, sparse, whole = [], [], []
    for history, trend in zip(histories, trends, strict=True):
        cycles, health = history.cycles, history.health
        if not is_dense(cycles):
            sparse.append(_Stretch(cycles, health, trend))
            continue
        whole.append((cycles, trend))
        # What comes after a long gap is no outlier for differing from what came before.
        may_have_gaps = cycles[-1] - cycles[0] - len(cycles) >= _LONG_GAP - 1
        gaps = np.flatnonzero(np.diff(cycles) > _LONG_GAP) + 1 if may_have_gaps else ()
        for first, end in pairwise([0, *gaps, len(cycles)]):
            dense.append(_Stretch(cycles[first:end], health[first:end], trend[first:end]))
    _fill_running_medians(dense, _REACH)
    _fill_running_medians([one for one in map(_without_outliers, dense) if one], _REACH)
    _fill_running_medians(sparse, reach=1)
    for cycles, trend in whole:
        _bridge_excursions(cycles, trend)
    return trends


def _fill_running_medians(stretches: list[_Stretch], reach: int) -> None:
    """Each stretch is first continued at both ends, so that its newest readings count in full."""
    edge, long = 2 * reach + 2, []
    for stretch in stretches:
        if len(stretch.cycles) < edge:
            stretch.trend[:] = middle(stretch.health)
        else:
            long.append(stretch)
    if not long:
        return
    ends = (slice(edge - 1, None, -1), slice(-edge, None))
    cycles = np.array([stretch.cycles[end] for stretch in long for end in ends])
    health = np.array([stretch.health[end] for stretch in long for end in ends])
    beyond = _continue(cycles, health, reach)
    for stretch, before, after in zip(long, beyond[::2, ::-1], beyond[1::2], strict=True):
        padded = np.concatenate([before, stretch.health, after])
        shape = (len(stretch.health), 2 * reach + 1)
        windows = np.ndarray(shape, float, padded, strides=padded.strides * 2).copy()
        windows.sort()
        stretch.trend[:] = windows[:, reach]


def _without_outliers(stretch: _Stretch) -> _Stretch | None:
    """Outliers pull a running median sideways, so they are mended for a second pass."""
    cycles, health, trend = stretch
    strays = np.abs(health - trend)
    if strays.max() < _OUTLYING:
        return None
    sound = strays < max(_OUTLYING, 5 * middle(strays))
    when, kept = cycles[sound], health[sound]
    if len(kept) < _BEFORE or sound.all():
        return None
    mended = np.interp(cycles, when, kept)
    for end, inner, outside in (0, 5, cycles < when[0]), (-1, -6, cycles > when[-1]):
        slope = (kept[end] - kept[inner]) / (when[end] - when[inner])
        mended[outside] += slope * (cycles[outside] - when[end])
    return _Stretch(cycles, mended, trend)


def _continue(cycles: Floats, health: Floats, steps: int) -> Floats:
    """Each row's next values on Siegel's repeated-median line, which ignores outliers."""
    count = cycles.shape[1]
    run = cycles[:, :, None] - cycles[:, None]
    run[run == 0] = np.nan  # Sorts last.
    slopes = np.sort((health[:, :, None] - health[:, None]) / run)[:, :, count // 2 - 1]
    slope = np.sort(slopes)[:, count // 2, None]
    level = np.sort(health - slope * (cycles - cycles[:, -1:]))[:, count // 2, None]
    step = slope * (cycles[:, -1:] - cycles[:, :1]) / (count - 1)
    beyond: Floats = level + step * np.arange(1.0, steps + 1)
    return beyond


def _bridge_excursions(cycles: Floats, trend: Floats) -> None:
    """A rest or a cold spell shifts capacity in one step, and then it comes back to its line."""
    steps = trend[2:] - trend[:-2]
    if len(steps) < _BEFORE or max(steps.max(), -steps.min()) < _JUMP:
        return
    sizes = np.abs(steps - middle(steps))
    if middle(sizes) > _RESTLESS:  # Such a cell has no line to come back to.
        return
    jumps = (sizes > _JUMP).nonzero()[0]
    resume = _BEFORE
    for jump in jumps[-_MOST_JUMPS:].tolist():
        if jump >= resume:
            resume = max(_bridge(cycles, trend, jump - _REACH), jump + 2)


def _bridge(cycles: Floats, trend: Floats, last: int) -> int:
    """From the last reading that the jump left alone. Returns how far it was bridged."""
    first, after = max(last - 2 * _BEFORE, 0), slice(last + 1, last + 1 + _LONGEST_EXCURSION)
    slope = min((trend[last] - trend[first]) / (cycles[last] - cycles[first]), 0)
    line = trend[last] + slope * (cycles[after] - cycles[last])
    away = trend[after] - line
    jump = max(away[:_JUMP_ENDS].tolist(), key=abs)
    if abs(jump) < _JUMP:
        return last
    if back := _readings_until_back(away / jump, is_recovery=jump > 0):
        end = last + 1 + back
        ends = [last, end]
        trend[last:end] = np.interp(cycles[last:end], cycles[ends], trend[ends])
        return end
    # A recovery that is still fading away. A fall, though, may be for good.
    if 0 < jump < _LARGEST_RECOVERY and after.stop >= len(trend):
        np.minimum(trend[after], line, out=trend[after])
        return len(trend)
    return last


def _readings_until_back(left: Floats, *, is_recovery: bool) -> int | None:
    """`left` is the share of the jump that is left at each reading."""
    back = (left[_JUMP_ENDS:] < _BACK_ON_LINE[is_recovery]).nonzero()[0] + _JUMP_ENDS
    if len(back):
        # A recovery's tail outlasts its meeting with a line that was drawn too flat.
        return min(int(back[0] * (1.5 if is_recovery else 1)), len(left) - 1)
    if is_recovery and len(left) > 2 * _JUMP_ENDS:
        # And it never meets one that was drawn too steep, but stops closing in.
        nearest = _JUMP_ENDS + int(left[_JUMP_ENDS:].argmin())
        if nearest < len(left) - _JUMP_ENDS and left[nearest] < _MOSTLY_BACK:
            return nearest
    return None
