"""Training cells: histories from per-cycle tables, and facts from tables with a row a cell."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.errors import Problem
from core.tables import Table, open_table
from core.tables.numerals import is_missing, is_number
from services.battery_rul.files.cells import read_cell
from services.battery_rul.files.columns import Columns, find_columns, score_header, signal_name
from services.battery_rul.files.sheets import Sheet
from services.battery_rul.history import Floats, History
from services.battery_rul.queries import MAX_SIGNALS
from trainer.recipes.battery_rul.lives import find_life, is_usable
from trainer.recipes.battery_rul.options import LifeOptions

_LABELS = ("life", "rul", "eol_threshold")
_TELLS_THE_FUTURE = re.compile(r"(^|_)(rul|eol|life|lifetime|remaining|censored|label|target)(_|$)")
# Severson's discharge-curve features. The first number is the cycle at which one is known.
_CURVE_FEATURE = re.compile(r"dq_(\d+)_\d+_\w+")


@dataclass(frozen=True)
class Cell:
    id: str
    group: str
    history: History
    life: float | None  # None if the test stopped early: the life is only known to be longer.


@dataclass
class _Facts:
    texts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


def read_cells(files: Sequence[Path], options: LifeOptions) -> tuple[list[Cell], int]:
    """The cells to learn from, and how many were left out."""
    paths = [one for path in files for one in (sorted(path.iterdir()) if path.is_dir() else [path])]
    facts: dict[str, _Facts] = {}
    sheets = []
    for path in filter(Path.is_file, paths):
        with open_table(path, expect=score_header) as table:
            columns = find_columns(table)
            if "id" in columns and not columns.keys() & {"cycle", "time", "discharge_capacity"}:
                _read_facts(table, columns, facts)
            else:
                sheet = Sheet(table, columns, _signal_columns(table, columns), _LABELS)
                sheets.append((path.name.partition(".")[0], sheet))
    found = [cell for name, sheet in sheets for cell in _cells_of(sheet, name, facts, options)]
    cells = [cell for cell in found if cell]
    if len({cell.id for cell in cells}) < len(cells):
        detail = "Two files hold a cell with the same id. It could land on both sides of a split."
        raise Problem(422, "repeated_cell", detail, "/file")
    return cells, len(found) - len(cells)


def _signal_columns(table: Table, columns: Columns) -> dict[str, int]:
    taken = {column.place for name, column in columns.items() if name not in ("current", "voltage")}
    signals = {}
    for place, name in enumerate(map(signal_name, table.columns)):
        cells = [row.cells[place] for row in table.sample if not is_missing(row.cells[place])]
        is_numeric = bool(cells) and all(map(is_number, cells))
        if name and is_numeric and place not in taken and not _TELLS_THE_FUTURE.search(name):
            signals[name] = place
    return dict(list(signals.items())[:MAX_SIGNALS])


def _read_facts(table: Table, columns: Columns, facts: dict[str, _Facts]) -> None:
    places = {
        name: columns[name]
        for name in ("nominal_capacity", "life", "eol_threshold")
        if name in columns
    }
    curve_features = {
        name: (place, 1.0)
        for place, name in enumerate(map(signal_name, table.columns))
        if _CURVE_FEATURE.fullmatch(name)
    }
    for row in table:
        known = facts.setdefault(table.text(row, columns["id"].place), _Facts())
        for name in columns.keys() & {"chemistry", "dataset", "note"}:
            known.texts[name] = table.text(row, columns[name].place)
        for name, (place, factor) in (places | curve_features).items():
            if (value := table.number(row, place)) is not None:
                known.numbers[name] = value * factor


def _cells_of(
    sheet: Sheet, file_name: str, facts: dict[str, _Facts], options: LifeOptions
) -> Iterator[Cell | None]:
    if sheet.malformed_rows:
        raise sheet.malformed_rows[0]
    unwanted = [word for part in options.leave_out.lower().split(",") if (word := part.strip())]
    for rows in sheet.cells:
        name = rows.id or file_name
        known = facts.get(name, _Facts())
        texts = rows.texts | known.texts
        if any(word in texts.get("note", "").lower() for word in unwanted):
            yield None
            continue
        nominal = known.numbers.get("nominal_capacity", options.nominal_capacity_ah)
        try:
            history = read_cell(sheet, rows, nominal).history(texts.get("chemistry") or None)
        except Problem as problem:
            detail = f"The cell that starts at row {rows.first_row}: {problem.detail}"
            raise Problem(422, problem.code, detail, "/file") from None
        if not is_usable(history, options.eol_fraction):
            yield None
            continue
        stated = _stated_labels(sheet.numbers(rows)[0]) | known.numbers
        life = find_life(history, stated.get("life"), stated.get("eol_threshold"), options)
        # Without a `dataset` column, cells of one nominal capacity count as one design.
        group = texts.get("dataset") or f"{history.nominal_ah:.2g} Ah"
        yield Cell(name, group, _with_curve_features(history, known.numbers), life)


def _stated_labels(fields: dict[str, Floats]) -> dict[str, float]:
    if "rul" in fields:
        fields.setdefault(
            "life", np.where(fields["rul"] > 0, fields["cycle"] + fields["rul"], np.nan)
        )
    given = {name: fields[name][~np.isnan(fields[name])] for name in _LABELS if name in fields}
    return {name: float(np.median(values)) for name, values in given.items() if len(values)}


def _with_curve_features(history: History, numbers: dict[str, float]) -> History:
    signals = dict(history.signals)
    for name, value in numbers.items():
        if match := _CURVE_FEATURE.fullmatch(name):
            signals[name] = np.where(history.cycles == int(match[1]), value, np.nan)
    return replace(history, signals=signals)
