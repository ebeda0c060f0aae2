"""Reduces a cycler's log, with many rows to a cycle, to each cycle's capacity and signals."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.files.log_signals import Curve, charge_signals, discharge_curves
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats

_SECONDS_PER_HOUR = 3600
_RESTING = 0.002  # Of the largest current.
_NEARLY_COMPLETE = 0.97
_FEW_ROWS = 10
_RECHARGED = 0.5  # Of the cycle's largest discharge. Less is a pulse.


class Reduced(NamedTuple):
    cycles: Floats
    capacity_ah: Floats
    ends_in_discharge: bool
    has_doubtful_time: bool  # Integrated over rows that are hours apart.
    crowded_cycles: int  # With more than one discharge.
    signals: dict[str, Floats]
    curves: dict[float, Curve]


def direction_of(state: str) -> float:
    """-1 for a step type such as "D" or "CC DChg", 1 for a charge, and 0 for a rest."""
    state = state.strip().lower()
    if state == "d" or "dch" in state or "disch" in state:
        return -1
    return float(state == "c" or "chg" in state or "charg" in state)


def reduce_log(log: Mapping[str, Floats]) -> Reduced:
    """The cycler's own counter is used where there is one, as it sampled faster than it logged."""
    direction = _direction(log)
    discharged = _counted(log, direction, -1)
    has_doubtful_time = False
    if discharged is None:
        if (np.diff(log["time"]) < 0).any():
            detail = "The log's time goes backwards. Give the time since the start of the test."
            raise Problem(422, "log_out_of_order", detail, "/file")
        discharged = _integrate(_elapsed(log), log["current"], direction < 0)
        has_doubtful_time = bool(np.ptp(log["time"]) > _SECONDS_PER_HOUR * len(direction))
    if (charged := _counted(log, direction, 1)) is None:
        charged = _integrate(_elapsed(log), log.get("current", direction * np.nan), direction > 0)
    numbers = log.get("cycle")
    if numbers is None or numbers.min() == numbers.max():  # Some tests never advance the counter.
        numbers = _count_cycles(direction) + (1 if numbers is None else numbers[0])
    elif (numbers[1:] < numbers[:-1]).any():
        detail = "The log's cycle numbers go backwards. Send one test at a time, in time order."
        raise Problem(422, "log_out_of_order", detail, "/file")
    cycles, members = np.unique(numbers, return_inverse=True)
    discharged, is_crowded = _largest_discharges(members, direction, discharged, charged)
    capacity = np.bincount(members, discharged).astype(float)
    capacity[capacity < 1e-3 * capacity.max()] = 0  # A counter's drift during a charge.
    if not (direction < 0).any():
        capacity[:] = 0
    is_cut = bool(direction[-1] < 0)
    if is_cut and len(capacity) > 1 and capacity[-1] < _NEARLY_COMPLETE * capacity[-2]:
        capacity[-1] = 0
    charging = _elapsed(log) * (direction > 0)
    signals = charge_signals(log, members, charging, charged, capacity)
    signals = {name: np.where(is_crowded, np.nan, values) for name, values in signals.items()}
    curves = discharge_curves(log["voltage"], discharged, numbers) if "voltage" in log else {}
    curves = {at: curves[at] for at in cycles[capacity > 0] if at in curves}
    crowded = int(is_crowded.sum())
    # Only a discharge that was tried and finished can show a failure.
    is_untried = np.bincount(members, direction < 0) == 0
    is_untried[-1] |= is_cut
    capacity[is_untried & (capacity == 0)] = np.nan
    return Reduced(cycles, capacity, is_cut, has_doubtful_time, crowded, signals, curves)


def _counted(log: Mapping[str, Floats], direction: Floats, sign: int) -> Floats | None:
    """The Ah that each row adds in that direction, by the cycler's counter if there is one."""
    if (own := "charge_capacity" if sign > 0 else "discharge_capacity") in log:
        return _increments(log[own], np.zeros(len(direction), bool))
    if "net_capacity" in log:
        return np.maximum(sign * np.diff(log["net_capacity"], prepend=log["net_capacity"][0]), 0)
    if "capacity" in log:
        restarts = _changes(direction) | _changes(log.get("step", direction))
        return np.asarray(_increments(log["capacity"], restarts) * (direction == sign))
    return None


def _largest_discharges(
    members: Places, direction: Floats, discharged: Floats, charged: Floats
) -> tuple[Floats, NDArray[np.bool_]]:
    """A cycle number may span a recharge and a second discharge. Their sum is no capacity."""
    swings = _count_cycles(direction).astype(int)
    swings = np.cumsum(_changes(swings) | _changes(members))
    first_rows = np.flatnonzero(np.diff(swings, prepend=-1))
    largest = np.zeros(members[-1] + 1)
    np.maximum.at(largest, members[first_rows], np.bincount(swings, discharged))
    refill = np.bincount(swings, discharged if np.isnan(charged).any() else charged)
    is_recharged = refill > _RECHARGED * largest[members[first_rows]]
    parts = np.cumsum(is_recharged | _changes(members[first_rows]))[swings]
    sizes = np.bincount(parts, discharged)[parts]
    np.maximum.at(largest, members, sizes)
    # A discharge that follows in the same cycle is mostly a check-up, so a near tie is the first's.
    chosen = np.full(len(largest), len(parts))
    np.minimum.at(chosen, members, np.where(sizes >= 0.9 * largest[members], parts, len(parts)))
    is_kept = parts == chosen[members]
    left_out = np.bincount(members, discharged * ~is_kept)
    is_crowded = left_out > 0.05 * largest
    return np.where(is_kept | ~is_crowded[members], discharged, 0), is_crowded


def _elapsed(log: Mapping[str, Floats]) -> Floats:
    """Since the row before, whether time is counted from the start of the test or of the step."""
    seconds = log.get("time", next(iter(log.values())) * np.nan)
    elapsed = np.diff(seconds, prepend=seconds[0])
    return np.where(elapsed < 0, seconds, elapsed)


def _changes(values: NDArray[Any]) -> NDArray[np.bool_]:
    return np.append(False, values[1:] != values[:-1])


def _direction(log: Mapping[str, Floats]) -> Floats:
    if "state" in log and ("current" not in log or (log["state"] < 0).any()):
        return log["state"]
    current = log["current"]
    direction: Floats = np.sign(current) * (np.abs(current) > _RESTING * np.abs(current).max())
    if "discharge_capacity" in log:
        counting = np.diff(np.abs(log["discharge_capacity"]), prepend=np.inf) > 0
        # Some cyclers give a discharge no sign, or the other one. Then their counter shows it.
        if counting[direction > 0].sum() > max(counting[direction < 0].sum(), _FEW_ROWS):
            return np.where(counting, -1.0, np.abs(direction))
    return direction


def _increments(counter: Floats, restarts: NDArray[np.bool_]) -> Floats:
    """Works whether the counter restarts at each step, at each cycle or never."""
    counter = np.abs(counter)
    before = np.append(counter[0], counter[:-1])
    return np.where(
        (restarts & (counter < before)) | (counter < before / 2), counter, counter - before
    )


def _integrate(elapsed: Floats, current: Floats, is_flowing: NDArray[np.bool_]) -> Floats:
    drawn = np.abs(current) * is_flowing
    before = np.append(0, drawn[:-1])
    # A step's first row closes an interval that the step has filled.
    mean = np.where((before > 0) & (drawn > 0), (before + drawn) / 2, drawn)
    return mean * elapsed / _SECONDS_PER_HOUR


def _count_cycles(direction: Floats) -> Floats:
    """From 0. A cycle begins with the first charge after a discharge."""
    active = np.flatnonzero(direction)
    begins = np.zeros(len(direction))
    begins[active[1:][np.diff(direction[active]) > 0]] = 1
    return begins.cumsum()
