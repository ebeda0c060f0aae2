"""Reduces a cycler's log, with many rows to a cycle, to each cycle's discharge capacity."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.history import Floats

_SECONDS_PER_HOUR = 3600
_RESTING = 0.002  # Of the largest current.
_NEARLY_COMPLETE = 0.97
_FEW_ROWS = 10


class Reduced(NamedTuple):
    cycles: Floats
    capacity_ah: Floats
    ends_in_discharge: bool
    has_doubtful_time: bool  # Integrated over rows that are hours apart.


def direction_of(state: str) -> float:
    """-1 for a step type such as "D" or "CC DChg", 1 for a charge, and 0 for a rest."""
    state = state.strip().lower()
    if state == "d" or "dch" in state or "disch" in state:
        return -1
    return float(state == "c" or "chg" in state or "charg" in state)


def reduce_log(log: Mapping[str, Floats]) -> Reduced:
    """The cycler's own counter is used where there is one, as it sampled faster than it logged."""
    direction = _direction(log)
    has_doubtful_time = False
    if "discharge_capacity" in log:
        discharged = _increments(log["discharge_capacity"], np.zeros(len(direction), bool))
    elif "capacity" in log:
        restarts = _changes(direction) | _changes(log.get("step", direction))
        discharged = _increments(log["capacity"], restarts) * (direction < 0)
    else:
        discharged = _integrate(log["time"], log["current"], direction)
        has_doubtful_time = bool(np.ptp(log["time"]) > _SECONDS_PER_HOUR * len(direction))
    numbers = log.get("cycle")
    if numbers is None or numbers.min() == numbers.max():  # Some tests never advance the counter.
        numbers = _count_cycles(direction) + (1 if numbers is None else numbers[0])
    elif (numbers[1:] < numbers[:-1]).any():
        detail = "The log's cycle numbers go backwards. Send one test at a time, in time order."
        raise Problem(422, "log_out_of_order", detail, "/file")
    cycles, members = np.unique(numbers, return_inverse=True)
    capacity = np.bincount(members, discharged).astype(float)
    capacity[capacity < 1e-3 * capacity.max()] = 0  # A counter's drift during a charge.
    if not (direction < 0).any():
        capacity[:] = 0
    is_cut = bool(direction[-1] < 0)
    if is_cut and len(capacity) > 1 and capacity[-1] < _NEARLY_COMPLETE * capacity[-2]:
        capacity[-1] = 0
    return Reduced(cycles, capacity, is_cut, has_doubtful_time)


def _changes(values: Floats) -> NDArray[np.bool_]:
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


def _integrate(seconds: Floats, current: Floats, direction: Floats) -> Floats:
    elapsed = np.diff(seconds, prepend=seconds[0])
    if (elapsed < 0).any():
        detail = "The log's time goes backwards. Give the time since the start of the test."
        raise Problem(422, "log_out_of_order", detail, "/file")
    drawn = np.abs(current) * (direction < 0)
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
