"""The signals in a cycler's log, under the names that the default model knows them by."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats

EARLY_CYCLE, LATE_CYCLE = 10, 100
_AT_TOP_VOLTAGE = 0.998
_TAIL_AMPS = (0.1, 0.5)  # Of Wang et al. 2024, Nature Communications 15, 4332.
_CURVE_POINTS = 1000
_FEWEST_POINTS = 10


class Curve(NamedTuple):
    """One discharge, from its end back to its start, so that the voltage rises."""

    volts: Floats
    capacity_ah: Floats


def charge_signals(
    log: Mapping[str, Floats], members: Places, charging: Floats, charged: Floats, capacity: Floats
) -> dict[str, Floats]:
    """`members` has each row's cycle, `charging` its seconds of charge and `charged` its Ah."""

    def totals(values: Floats) -> Floats:
        sums = np.bincount(members, values, len(capacity))
        return np.where(sums > 0, sums, np.nan)

    signals = {"charge_capacity_ah": totals(charged), "charge_time_s": totals(charging)}
    signals["coulombic_efficiency_pct"] = 100 * capacity / signals["charge_capacity_ah"]
    if "voltage" in log and "current" in log:
        top, amps = np.zeros(len(capacity)), np.abs(log["current"])
        np.fmax.at(top, members, log["voltage"] * (charging > 0))
        is_falling = np.diff(amps, prepend=0) < 0
        is_held = log["voltage"] >= _AT_TOP_VOLTAGE * top[members]
        # A charge that only touches its top voltage has no constant-voltage step.
        is_held &= np.bincount(members, is_held & is_falling & (charging > 0))[members] > 2
        is_tail = is_held & (_TAIL_AMPS[0] <= amps) & (amps <= _TAIL_AMPS[1])
        signals["cv_charge_time_s"] = totals(charging * is_held)
        signals["cv_tail_time_s"] = totals(charging * is_tail)
        signals["cv_tail_charge_ah"] = totals(charged * is_tail)
    return {name: values for name, values in signals.items() if not np.isnan(values).all()}


def discharge_curves(volts: Floats, discharged: Floats, numbers: Floats) -> dict[float, Curve]:
    """Of the first cycles. Which two are wanted is known only once a cell's files are joined."""
    rows = np.flatnonzero((discharged > 0) & (volts > 0) & (numbers <= numbers[0] + LATE_CYCLE))
    cycles = np.split(rows, np.flatnonzero(np.diff(numbers[rows])) + 1)
    return {
        numbers[at[0]]: Curve(np.minimum.accumulate(volts[at])[::-1], discharged[at].cumsum()[::-1])
        for at in cycles
        if len(at) >= _FEWEST_POINTS
    }


def curve_signals(curves: Mapping[float, Curve], cycles: Floats) -> dict[str, Floats]:
    """Statistics of Q(V) at cycle 100 less Q(V) at cycle 10, on the row of cycle 100.

    Severson et al. 2019, Nature Energy 4, 383, figure 2.
    """
    if not curves.keys() >= {EARLY_CYCLE, LATE_CYCLE}:
        return {}
    early, late = curves[EARLY_CYCLE], curves[LATE_CYCLE]
    lowest, highest = max(early.volts[0], late.volts[0]), max(early.volts[-1], late.volts[-1])
    volts = np.linspace(lowest, highest, _CURVE_POINTS)
    change = np.interp(volts, *late) - np.interp(volts, *early)
    scores = (change - change.mean()) / (change.std() + 1e-30)
    statistics = {
        "min_ah": change.min(),
        "mean_ah": change.mean(),
        "var_ah2": change.var(),
        "skew": np.mean(scores**3),
        "kurtosis": np.mean(scores**4),
        "at_2v_ah": change[0],  # The end of the discharge, which was 2 V in the paper.
    }
    return {
        f"dq_{LATE_CYCLE}_{EARLY_CYCLE}_{name}": np.where(cycles == LATE_CYCLE, value, np.nan)
        for name, value in statistics.items()
    }
