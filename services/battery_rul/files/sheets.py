"""Gathers a table's rows by cell, at eight bytes a number. Rows may come in any order."""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from math import nan

import numpy as np

from core.errors import Problem
from core.tables import Row, Table
from services.battery_rul.files.columns import OPTIONAL, Column, Columns, unreadable_columns
from services.battery_rul.files.logs import direction_of
from services.battery_rul.history import MAX_CYCLE, MAX_VALUE
from services.battery_rul.trend import Floats

MAX_CELLS = 200_000
_MAX_MALFORMED_ROWS = 100
CAPACITIES = ("discharge_capacity", "net_capacity", "capacity")
_TEXTS = ("chemistry", "dataset", "note", "date")
_DURATION = re.compile(r"(?:(\d{1,6})d )?\s*(\d{1,9}):(\d\d):(\d\d(?:\.\d+)?)")


@dataclass(slots=True)
class CellRows:
    """What a table holds about one cell. `problem` is the first thing wrong with it."""

    id: str | None
    first_row: int
    texts: dict[str, str]
    kept: Mapping[str, str]
    values: array[float] = field(default_factory=lambda: array("d"))
    problem: Problem | None = None

    @property
    def started(self) -> str:
        """The first row's date, if it is written year first and so cannot be misread."""
        try:
            return datetime.fromisoformat(self.texts.get("date", "")).isoformat()
        except ValueError:
            return ""


class Sheet:
    """`signals` maps names to columns, and `extras` names further fields to read."""

    def __init__(
        self,
        table: Table,
        columns: Columns,
        signals: Mapping[str, int],
        extras: Collection[str] = (),
        keep: Callable[[Row], Mapping[str, str]] = lambda _: {},
    ) -> None:
        self.is_log = _is_log(table, columns)
        capacity = [name for name in CAPACITIES if name in columns][:1]
        if self.is_log:
            fields = ["cycle", *capacity, "current", "step", "time", "voltage", "charge_capacity"]
        elif "cycle" in columns and (capacity or "soh" in columns):
            fields = ["cycle", *capacity, "soh"]
        else:
            raise unreadable_columns(table, columns)
        fields += ["nominal_capacity", *extras]
        self.optional = {*OPTIONAL, "time" if capacity else "step"}
        self._table, self._keep = table, keep
        self._columns = columns
        self._numbers = {name: columns[name] for name in fields if name in columns}
        self._signals = {} if self.is_log else dict(signals)
        self._state = columns.get("state") if self.is_log else None
        self.malformed_rows: list[Problem] = []
        self.nameless_rows: list[tuple[int, Problem]] = []
        self.cells = self._gather()

    def numbers(self, rows: CellRows) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """The cell's fields, in Ah, A and seconds, and its signals. NaN where empty."""
        fields = [*self._numbers, *["state"] * bool(self._state)]
        values = np.frombuffer(rows.values).reshape(-1, len(fields) + len(self._signals)).T
        factors = [column.factor for column in self._numbers.values()] + [1.0]
        scaled = {name: values[at] * factors[at] for at, name in enumerate(fields)}
        return scaled, dict(zip(self._signals, values[len(fields) :].copy(), strict=True))

    def _gather(self) -> list[CellRows]:
        table, id_column = self._table, self._columns.get("id")
        cells: dict[str | None, CellRows] = {}
        name, before = None, None
        named = (table.text(row, id_column and id_column.place) for row in table.sample)
        runs = [name for name, _ in groupby(filter(None, named))]
        is_interleaved = len(set(runs)) < len(runs)
        for row in table.rows_or_problems():
            if isinstance(row, Problem):
                self.malformed_rows.append(row)
                if len(self.malformed_rows) > _MAX_MALFORMED_ROWS:
                    raise self.malformed_rows[0]
                continue
            if id_column and (given := row.cells[id_column.place].strip()):
                is_interleaved = is_interleaved or (given != name and given in cells)
                name = given
            # Spreadsheets often name a cell on its first row only.
            elif id_column and runs and (is_interleaved or not self._follows(before, row)):
                problem = table.problem(row, id_column.place, "is empty, so its cell is not known")
                self.nameless_rows.append((row.number, problem))
                if len(self.nameless_rows) > MAX_CELLS:
                    raise problem
                continue
            before = row
            if (cell := cells.get(name)) is None:
                if len(cells) == MAX_CELLS:
                    detail = f"The file has over {MAX_CELLS:,} cells. Split it."
                    raise Problem(413, "too_many_cells", detail, "/file")
                cell = cells[name] = CellRows(name, row.number, self._texts(row), self._keep(row))
            if cell.problem is None:
                try:
                    cell.values.extend(self._values(row))
                except Problem as problem:
                    cell.problem = problem.with_traceback(None)
        return list(cells.values())

    def _follows(self, before: Row | None, row: Row) -> bool:
        """Whether it goes on from the row before, as the same cell would."""
        if before is None or "cycle" not in self._columns:
            return before is not None
        earlier, later = (self._or_nan(one, self._columns["cycle"].place) for one in (before, row))
        return not (later < earlier or (later == earlier and not self.is_log))

    def _or_nan(self, row: Row, place: int) -> float:
        try:
            value = self._table.number(row, place)
        except Problem:
            return nan
        return nan if value is None or abs(value) > MAX_VALUE else value

    def _texts(self, row: Row) -> dict[str, str]:
        present = self._columns.keys() & _TEXTS
        return {name: self._table.text(row, self._columns[name].place)[:200] for name in present}

    def _values(self, row: Row) -> list[float]:
        table, values = self._table, []
        for name, (place, factor) in self._numbers.items():
            if name == "time" and (clock := _DURATION.fullmatch(row.cells[place].strip())):
                days, hours, minutes, seconds = map(float, clock.groups("0"))
                values.append((((days * 24 + hours) * 60 + minutes) * 60 + seconds) / factor)
                continue
            value = self._or_nan(row, place) if name in self.optional else table.number(row, place)
            if value is None:
                value = nan
            elif name == "cycle" and not (value.is_integer() and 0 <= value <= MAX_CYCLE):
                raise table.problem(row, place, f"is not a whole number from 0 to {MAX_CYCLE:,}")
            elif abs(value) > MAX_VALUE:
                raise table.problem(row, place, "is too large")
            values.append(value)
        if self._state:
            values.append(direction_of(row.cells[self._state.place]))
        for place in self._signals.values():
            value = table.number(row, place)
            values.append(nan if value is None else value)
        return values


def _is_log(table: Table, columns: Columns) -> bool:
    """Whether rows are moments within cycles, and not whole cycles."""
    has_counter = bool(columns.keys() & CAPACITIES)
    has_direction = "current" in columns or "state" in columns
    if not (has_counter and has_direction) and not columns.keys() >= {"time", "current"}:
        return False
    if "cycle" not in columns:
        return "time" in columns
    keys: list[Column] = [columns[name] for name in ("id", "cycle") if name in columns]
    cycles = {tuple(row.cells[place] for place, _ in keys) for row in table.sample}
    return 2 * len(cycles) < len(table.sample)
