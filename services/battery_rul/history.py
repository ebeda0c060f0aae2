"""One cell's readings, in cycle order."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem

Floats = NDArray[np.float64]

CAPACITY = "discharge_capacity_ah"
MAX_READINGS = 50_000
MAX_CYCLE = 1_000_000
MAX_VALUE = 1e12
# Mixing Ah and mAh is out by 1,000. No cell is out by this much in either direction.
_UNIT_MISMATCH = 200


@dataclass(frozen=True, slots=True)
class History:
    cycles: Floats
    health: Floats  # Discharge capacity over nominal.
    nominal_ah: float
    signals: Mapping[str, Floats] = field(default_factory=dict)  # NaN where not measured.
    chemistry: str | None = None
    empty_cycles: int = 0  # Left out because they have no discharge.
    dead_cycles: int = 0  # Those of them that came last, and measured zero.

    def until(self, cycle: float) -> "History":
        """What was known at the end of that cycle."""
        count = int(np.searchsorted(self.cycles, cycle, side="right"))
        signals = {name: values[:count] for name, values in self.signals.items()}
        return History(
            self.cycles[:count], self.health[:count], self.nominal_ah, signals, self.chemistry
        )


def build_history(
    cycles: Floats,
    capacity_ah: Floats,
    nominal_ah: float,
    signals: Mapping[str, Floats],
    chemistry: str | None = None,
    pointer: str = "/cycles",
) -> History:
    """Sort the readings, and drop repeated rows and cycles without a discharge."""
    kept = (capacity_ah > 0).nonzero()[0]
    empty_cycles = len(cycles) - len(kept)
    if not len(kept):
        detail = "No cycle has a discharge, so there is no capacity to read."
        raise Problem(422, "no_discharge", detail, pointer)
    dead_cycles = 0
    if empty_cycles or (cycles[1:] <= cycles[:-1]).any():
        kept = _in_order(cycles, capacity_ah, kept, pointer)
        dead_cycles = int(np.count_nonzero((capacity_ah == 0) & (cycles > cycles[kept[-1]])))
        cycles, capacity_ah = cycles[kept], capacity_ah[kept]
        signals = {name: values[kept] for name, values in signals.items()}
    health = capacity_ah / nominal_ah
    if health.min() > _UNIT_MISMATCH or health.max() < 1 / _UNIT_MISMATCH:
        detail = (
            "The capacities and the nominal capacity are hundreds of times apart. "
            "One of them is probably in mAh: give both in Ah."
        )
        raise Problem(422, "capacity_unit", detail, "/nominal_capacity_ah")
    return History(cycles, health, nominal_ah, signals, chemistry, empty_cycles, dead_cycles)


def _in_order(
    cycles: Floats, capacity_ah: Floats, rows: NDArray[np.intp], pointer: str
) -> NDArray[np.intp]:
    rows = rows[np.argsort(cycles[rows], kind="stable")]
    repeats = np.diff(cycles[rows]) == 0
    if (np.diff(capacity_ah[rows])[repeats] != 0).any():
        detail = (
            "A cycle number occurs twice with different capacities. "
            "Give each cell its own id, and number its cycles without restarting."
        )
        raise Problem(422, "repeated_cycle", detail, pointer)
    return np.delete(rows, np.flatnonzero(repeats) + 1)
