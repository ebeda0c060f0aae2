"""One cell's readings, in cycle order."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.trend import Floats, middle, trend_of

CAPACITY = "discharge_capacity_ah"
MAX_READINGS = 50_000
MAX_CYCLE = 1_000_000
MAX_VALUE = 1e12
# Mixing Ah and mAh is out by 1,000. No cell is out by this much in either direction.
_UNIT_MISMATCH = 200
_ODD_FIRST_READING = 0.03


@dataclass(frozen=True)
class History:
    cycles: Floats
    health: Floats  # Discharge capacity over nominal.
    nominal_ah: float
    signals: Mapping[str, Floats] = field(default_factory=dict)  # NaN where not measured.
    chemistry: str | None = None
    empty_cycles: int = 0  # Left out because they have no discharge.
    dead_cycles: int = 0  # Those of them that came last, and measured zero.
    last_cycle: float = 0  # The last of those.

    @cached_property
    def trend(self) -> Floats:
        return trend_of(self.cycles, self.health)

    @property
    def fade(self) -> float:
        return float(self.trend.max() - self.trend[-1])

    @property
    def first_health(self) -> float:
        """The first reading's, unless that was a partial or a formation cycle."""
        usual = middle(self.health[:5]) if self.cycles[:5][-1] - self.cycles[0] < 10 else None
        first = float(self.health[0])
        if usual is None:
            return max(first, float(self.trend[0]))
        return first if abs(first - usual) < _ODD_FIRST_READING else usual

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
    pointers: tuple[str, str] = ("/cycles", "/nominal_capacity_ah"),
) -> History:
    """Sort the readings, and drop repeated rows and cycles without a discharge."""
    pointer, nominal_pointer = pointers
    kept = (capacity_ah > 0).nonzero()[0]
    empty_cycles = len(cycles) - len(kept)
    if not len(kept):
        detail = "No cycle has a discharge, so there is no capacity to read."
        raise Problem(422, "no_discharge", detail, pointer)
    dead = cycles[:0]
    if empty_cycles or (cycles[1:] <= cycles[:-1]).any():
        kept = _in_order(cycles, capacity_ah, kept, pointer)
        dead = np.unique(cycles[(capacity_ah == 0) & (cycles > cycles[kept[-1]])])
        cycles, capacity_ah = cycles[kept], capacity_ah[kept]
        signals = {name: values[kept] for name, values in signals.items()}
    health = capacity_ah / nominal_ah
    if health.min() > _UNIT_MISMATCH or health.max() < 1 / _UNIT_MISMATCH:
        detail = (
            "The capacities and the nominal capacity are hundreds of times apart. "
            "One of them is probably in mAh: give both in Ah."
        )
        raise Problem(422, "capacity_unit", detail, nominal_pointer)
    last = dead[-1] if len(dead) else 0
    return History(cycles, health, nominal_ah, signals, chemistry, empty_cycles, len(dead), last)


def _in_order(
    cycles: Floats, capacity_ah: Floats, rows: NDArray[np.intp], pointer: str
) -> NDArray[np.intp]:
    rows = rows[np.argsort(cycles[rows], kind="stable")]
    repeats = np.diff(cycles[rows]) == 0
    if (np.diff(capacity_ah[rows])[repeats] != 0).any():
        detail = (
            "A cycle number occurs twice with different capacities. "
            "Name the column that tells cells apart with `id_column`, "
            "and number each cell's cycles without restarting."
        )
        raise Problem(422, "repeated_cycle", detail, pointer)
    return np.delete(rows, np.flatnonzero(repeats) + 1)
