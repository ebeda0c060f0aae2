"""Turns one cell's rows into its history."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from math import isclose

import numpy as np

from core.errors import Problem
from core.schemas import Notice
from services.battery_rul.files.log_signals import Curve, curve_signals
from services.battery_rul.files.logs import reduce_log
from services.battery_rul.files.sheets import CAPACITIES, CellRows, Sheet
from services.battery_rul.history import MAX_READINGS, History, build_history
from services.battery_rul.trend import Floats, middle

_SUMMARY_TOLERANCE = 0.005
_FEW_CYCLES = 10

_RUNNING_TOTAL = "The capacity column is a running total. Each cycle's share of it was used."
_CUT = "The log ends during a discharge. That cycle is left out if it is short of the one before."
_DOUBTFUL_TIME = (
    "The log's rows are hours apart, so its time may not be in the unit that its header says. "
    "The capacities, which come from time and current, are then wrong by the same factor."
)
_CROWDED = "Cycles with more than one discharge, of which the fullest was used: {}."
_TWO_NOMINALS = (
    "The file and the option `nominal_capacity_ah` differ. The file's was used, "
    "and is in this result."
)
_FROM_SOH = "The nominal capacity was worked out from the capacity and SOH columns."
_SOH_ONLY = "The file has SOH and no capacity, so capacities are shares of nominal, not Ah."


@dataclass
class Readings:
    """One row for each cycle."""

    cycles: Floats
    capacity_ah: Floats
    nominal_ah: float | None
    signals: Mapping[str, Floats]
    notices: list[Notice] = field(default_factory=list)
    curves: Mapping[float, Curve] = field(default_factory=dict)
    started: str = ""

    def note(self, code: str, message: str) -> None:
        self.notices.append(Notice(code=code, message=message))

    def history(self, chemistry: str | None, *, needs_nominal: bool = True) -> History:
        """A first look at a few cycles can do without a nominal capacity."""
        signals = {**self.signals, **curve_signals(self.curves, self.cycles)}
        nominal = self.nominal_ah or float(np.nan_to_num(self.capacity_ah[:5]).max(initial=0))
        nominal = nominal or float(np.nan_to_num(self.capacity_ah).max(initial=0))
        pointers = "/file", "/nominal_capacity_ah"
        history = build_history(
            self.cycles, self.capacity_ah, nominal, signals, chemistry, pointers
        )
        if len(history.cycles) > MAX_READINGS:
            detail = f"A cell may have at most {MAX_READINGS:,} cycles."
            raise Problem(422, "too_many_cycles", detail, "/file")
        if needs_nominal and self.nominal_ah is None and len(history.cycles) >= _FEW_CYCLES:
            detail = "Give the nominal capacity: as a column, or as `nominal_capacity_ah`."
            raise Problem(422, "missing_nominal", detail, "/nominal_capacity_ah")
        return history


def read_cell(sheet: Sheet, rows: CellRows, default_nominal_ah: float | None) -> Readings:
    if rows.problem:
        raise rows.problem
    fields, signals = sheet.numbers(rows)
    nominal = _stated_nominal(fields.pop("nominal_capacity", None)) or default_nominal_ah
    if sheet.is_log:
        readings = _from_log(_complete_rows(fields, sheet.optional), nominal)
    else:
        readings = _from_table(fields, signals, nominal)
    if nominal and default_nominal_ah and not isclose(nominal, default_nominal_ah):
        readings.note("nominal_differs", _TWO_NOMINALS)
    readings.started = rows.started
    return readings


def _from_log(fields: dict[str, Floats], nominal: float | None) -> Readings:
    log = reduce_log(fields)
    readings = Readings(log.cycles, log.capacity_ah, nominal, log.signals, curves=log.curves)
    if log.ends_in_discharge:
        readings.note("unfinished_cycle", _CUT)
    if log.has_doubtful_time:
        readings.note("doubtful_time_unit", _DOUBTFUL_TIME)
    if log.crowded_cycles:
        readings.note("several_discharges", _CROWDED.format(log.crowded_cycles))
    return readings


def _from_table(
    fields: dict[str, Floats], signals: dict[str, Floats], nominal: float | None
) -> Readings:
    health = fields.get("soh")
    if health is not None and np.nan_to_num(health).max() > 2:
        health = health / 100
    capacity = next((fields[name] for name in CAPACITIES if name in fields), None)
    readings = Readings(fields["cycle"], np.empty(0), nominal, signals)
    if capacity is None:
        assert health is not None  # The sheet has one or the other.
        if nominal is None:
            readings.note("no_capacity", _SOH_ONLY)
        readings.nominal_ah = nominal or 1.0
        capacity = health * readings.nominal_ah
    elif not (capacity > 0).any():  # Some cyclers count a discharge as negative.
        capacity = -capacity
    if (np.isnan(readings.cycles) & (capacity > 0)).any():
        raise Problem(422, "missing_cycle", "A row has a capacity but no cycle.", "/file")
    if (capacity < 0).any():
        raise Problem(422, "invalid_cell", "Some capacities are negative and some not.", "/file")
    readings.capacity_ah = capacity
    if _is_running_total(readings.cycles, capacity):
        readings.capacity_ah = np.diff(capacity, prepend=0)
        readings.note("running_total", _RUNNING_TOTAL)
    if (
        readings.nominal_ah is None
        and health is not None
        and (both := (health > 0) & (capacity > 0)).any()
    ):
        readings.nominal_ah = float(f"{middle(readings.capacity_ah[both] / health[both]):.5g}")
        readings.note("nominal_inferred", _FROM_SOH)
    return readings


def compare_with_summary(log: Readings, summary: Readings) -> Iterator[Notice]:
    _, ours, theirs = np.intersect1d(log.cycles, summary.cycles, return_indices=True)
    finished = log.capacity_ah[ours] > 0
    difference = np.abs(log.capacity_ah[ours] - summary.capacity_ah[theirs])[finished]
    differing = np.count_nonzero(difference > _SUMMARY_TOLERANCE * np.nanmax(log.capacity_ah))
    if differing:
        message = (
            f"The log and the cycler's summary differ in {differing} of {len(difference)} cycles."
        )
        yield Notice(code="summary_differs", message=f"{message} The log was used.")
    if summary.cycles.max() > log.cycles.max():
        message = "The cycler's summary has later cycles than the log. Read it with `sheet`."
        yield Notice(code="summary_is_longer", message=message)


def _stated_nominal(column: Floats | None) -> float | None:
    if column is None or not len(stated := column[~np.isnan(column)]):
        return None
    if stated.min() != stated.max() or stated[0] < 1e-9:
        detail = "A cell needs one nominal capacity, above zero, on all its rows."
        raise Problem(422, "invalid_nominal", detail, "/file")
    return float(stated[0])


def _complete_rows(fields: dict[str, Floats], optional: Collection[str]) -> dict[str, Floats]:
    filled = {name: values for name, values in fields.items() if not np.isnan(values).all()}
    # Some exports leave a counter empty while the current runs the other way.
    for name in filled.keys() & {"discharge_capacity", "charge_capacity"}:
        counter = filled[name]
        latest = np.maximum.accumulate(np.arange(len(counter)) * ~np.isnan(counter))
        filled[name] = np.nan_to_num(counter[latest])
    needed = fields.keys() - {"cycle", "step", *optional}
    complete = ~np.isnan(sum((filled[name] for name in filled.keys() - optional), np.zeros(1)))
    if not needed <= filled.keys() or not complete.any():
        raise Problem(422, "no_discharge", "The log has no complete readings.", "/file")
    return {name: values[complete] for name, values in filled.items()}


def _is_running_total(cycles: Floats, capacity: Floats) -> bool:
    if len(capacity) < 3 or not capacity[-1] > 2 * capacity[0]:
        return False
    steps, elapsed = np.diff(capacity), np.diff(cycles)
    return bool((steps > 0).all() and (elapsed == 1).all() and capacity[0] < 1.5 * middle(steps))
