"""Training cells: histories from per-cycle tables, and facts from tables with a row a cell."""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from core.errors import Problem
from core.schemas import Notice
from core.tables import Table, open_table
from core.tables.numerals import is_missing, is_number
from services.battery_rul.files.cells import read_cell
from services.battery_rul.files.columns import Columns, find_columns, score_header, signal_name
from services.battery_rul.files.layouts import as_one_table
from services.battery_rul.files.sheets import Sheet
from services.battery_rul.history import History
from services.battery_rul.queries import MAX_SIGNALS
from services.battery_rul.screening import is_sound_reference
from services.battery_rul.trend import Floats, crossings
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.rows import Rows

_STATED_TOLERANCE = 0.02
SPENT = 0.03  # A second-life cell may start this far above the threshold.
_MEASURED = ("current", "voltage", "charge_capacity")
_LABELS = ("life", "rul", "eol_threshold")
_TELLS_THE_FUTURE = re.compile(r"(^|_)(rul|eol|life|lifetime|remaining|censored|label|target)(_|$)")
# Severson's discharge-curve features. The first number is the cycle at which one is known.
_CURVE_FEATURE = re.compile(r"dq_(\d+)_\d+_\w+")


@dataclass(frozen=True)
class Cell:
    id: str
    campaign: str
    history: History
    life: float | None  # None if the test stopped early: the life is only known to be longer.


@dataclass
class _Facts:
    texts: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)


def read_cells(files: Sequence[Path], options: LifeOptions, rows: Rows) -> list[Cell]:
    paths = [one for path in files for one in (sorted(path.iterdir()) if path.is_dir() else [path])]
    facts: dict[str, _Facts] = {}
    sheets = []

    def warn(code: str, message: str) -> None:
        rows.warnings.append(Notice(code=code, message=message))

    for path in filter(Path.is_file, paths):
        with ExitStack() as stack:
            file = as_one_table(stack.enter_context(path.open("rb")), None, warn, stack)
            table = stack.enter_context(open_table(file or path, expect=score_header))
            rows.warnings += table.notices
            columns = find_columns(table)
            if "id" in columns and not columns.keys() & {"cycle", "time", "discharge_capacity"}:
                _read_facts(table, columns, facts)
            else:
                sheet = Sheet(table, columns, _signal_columns(table, columns), _LABELS)
                sheets.append((path.name.partition(".")[0], sheet))
    cells = [
        cell for name, sheet in sheets for cell in _cells_of(sheet, name, facts, options, rows)
    ]
    if len({cell.id for cell in cells}) < len(cells):
        detail = "Two files hold a cell with the same id. It could land on both sides of a split."
        raise Problem(422, "repeated_cell", detail, "/file")
    return cells


def _signal_columns(table: Table, columns: Columns) -> dict[str, int]:
    taken = {column.place for name, column in columns.items() if name not in _MEASURED}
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
    sheet: Sheet, file_name: str, facts: dict[str, _Facts], options: LifeOptions, counts: Rows
) -> Iterator[Cell]:
    for problem in (*sheet.malformed_rows, *(problem for _, problem in sheet.nameless_rows)):
        raise problem
    unwanted = [word for part in options.leave_out.lower().split(",") if (word := part.strip())]
    for rows in sheet.cells:
        name = rows.id or file_name
        known = facts.get(name, _Facts())
        texts, fields = rows.texts | known.texts, sheet.numbers(rows)[0]
        counts.read += (size := len(next(iter(fields.values()))))
        if any(
            re.search(rf"\b{re.escape(word)}\b", texts.get("note", "").lower()) for word in unwanted
        ):
            counts.dropped["of a cell whose note is in leave_out"] += size
            continue
        nominal = known.numbers.get("nominal_capacity", options.nominal_capacity_ah)
        try:
            readings = read_cell(sheet, rows, nominal)
            history = readings.history(texts.get("chemistry") or None)
        except Problem as problem:
            detail = f"The cell that starts at row {rows.first_row}: {problem.detail}"
            raise Problem(422, problem.code, detail, "/file") from None
        if readings.nominal_ah is None:
            counts.dropped["of a cell without a nominal capacity"] += size
        elif not is_sound_reference(history, options.lowest_fraction):
            counts.dropped["of a cell that is too short, erratic, failed or spent"] += size
        else:
            life = _life(history, _stated_labels(fields) | known.numbers, options)
            counts.labels["finished" if life else "unfinished"] += size
            # Without a `dataset` column, cells of one nominal capacity count as one campaign.
            campaign = texts.get("dataset") or f"{history.nominal_ah:.2g} Ah"
            yield Cell(name, campaign, _with_curve_features(history, known.numbers), life)


def _life(history: History, stated: dict[str, float], options: LifeOptions) -> float | None:
    """As stated, if that counts to the threshold; or as the capacity shows it."""
    cycles, trend, threshold = history.cycles, history.trend, options.eol_fraction
    if history.trend.max() < threshold + SPENT or not is_sound_reference(history, threshold):
        return None
    if life := stated.get("life"):
        counts_to = stated.get("eol_threshold", 0) / history.nominal_ah
        counts_to = counts_to or float(np.interp(life, cycles, trend))
        if options.stated_lives == "trust" or abs(counts_to - threshold) <= _STATED_TOLERANCE:
            return life
    life = float(crossings(cycles, trend, np.array([threshold]))[0])
    return life if life > 0 else None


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
