"""One table of the column names and units that labs and cyclers use."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core.errors import Problem
from core.tables import Table, normalise
from core.tables.numerals import is_number

# Names and units are matched without case, spaces or punctuation. Earlier names win.
_CHARGE = {"ah": 1.0, "amperehour": 1.0, "ahr": 1.0, "mah": 1e-3, "mahr": 1e-3, "uah": 1e-6}
_CHARGE |= {"μah": 1e-6}
_CURRENT = {"a": 1.0, "ampere": 1.0, "ma": 1e-3, "ua": 1e-6, "μa": 1e-6}
_TIME = {"s": 1.0, "sec": 1.0, "second": 1.0, "min": 60.0, "h": 3600.0, "hr": 3600.0}
_TIME |= {"hminsms": 1.0}
_FIELDS: dict[str, tuple[str, dict[str, float]]] = {
    "id": ("cell_id, battery_id, cell, battery, cell name, battery name, barcode, serial, "
           "serial number, id, sample, sample id, channel, channel id, channel number", {}),
    "cycle": ("cycle, cycle index, cycle number, cycle count, cycle count 1, cycle no, cycle num, "
              "cycle id, cyc, cycles, cycle c, total cycle, total of cycle", {}),
    "discharge_capacity": ("discharge capacity, discharging capacity, dchg cap, dchg capacity, "
                           "capacity dchg, cap dchg, q discharge, discharge cap, "
                           "capacity discharge, capacity of discharge, qd", _CHARGE),
    "charge_capacity": ("charge capacity, charging capacity, chg cap, q charge", _CHARGE),
    # In a cycler's log this counts charge and discharge alike, from the start of each step.
    "capacity": ("capacity, amp-hr, cap, bct", _CHARGE),
    "net_capacity": ("net capacity", _CHARGE),  # It rises on charge and falls on discharge.
    "nominal_capacity": ("nominal capacity, rated capacity, design capacity, nominal", _CHARGE),
    "soh": ("soh, state of health", {"percent": 1.0, "pct": 1.0}),
    "chemistry": ("chemistry, cathode", {}),
    "time": ("test time, test, total time, cumulative time, elapsed time, run time, time, "
             "relative time", _TIME),
    "date": ("date time, absolute time, date and time, date, dpt time, start time", {}),
    "current": ("current, amps, cur, i", _CURRENT),
    "step": ("step index, step, step id, step count, step number, ns", {}),
    "state": ("state, step type, step name, md, status", {}),
    "voltage": ("voltage, volts, potential, ecell, ewe", {"v": 1.0, "volt": 1.0, "mv": 1e-3}),
    # For training only.
    "life": ("cycle life, life, eol cycle, lifetime", {"cycles": 1.0}),
    "rul": ("rul, remaining cycles, remaining life, remaining useful life", {"cycles": 1.0}),
    "eol_threshold": ("eol threshold", _CHARGE),
    "dataset": ("dataset", {}),
    "note": ("note, notes", {}),
}  # fmt: skip
_KNOWN = {
    normalise(name) + unit: (field, rank, factor)
    for field, (names, units) in _FIELDS.items()
    for rank, name in enumerate(names.split(", "))
    for unit, factor in {"": 1.0, **units}.items()
}
_KNOWN |= {"mamphr": ("capacity", 1, 1e-3), "mamps": ("current", 1, 1e-3)}  # Maccor's.
_LOG_FIELDS = {"step", "state"}
# A log's signals come from these. Nothing wrong with them may cost a cell its answer.
OPTIONAL = ("voltage", "charge_capacity", "date")
_MAX_LISTED = 40


class Column(NamedTuple):
    place: int
    factor: float  # To Ah, A or seconds.


Columns = dict[str, Column]


def signal_name(header: str) -> str:
    """As the API spells it: "Internal_Resistance (Ohm)" is internal_resistance_ohm."""
    return "_".join(re.findall(r"[^\W_]+", header.casefold()))


def _rename(names: Sequence[str], mapping: Sequence[str]) -> dict[int, str]:
    """Entries such as `discharge_capacity_mah=Q out` give a column a name that is known."""
    plain = [normalise(name) for name in names]
    renamed = {}
    for entry in mapping:
        wanted, _, header = (normalise(part) for part in entry.partition("="))
        if header and header in plain:
            place = plain.index(header)
            last_word = signal_name(names[place].replace(".", "")).rpartition("_")[2]
            renamed[place] = wanted + last_word if wanted + last_word in _KNOWN else wanted
    return renamed


def _match(names: Sequence[str], mapping: Sequence[str]) -> dict[str, list[tuple[int, Column]]]:
    renamed = _rename(names, mapping)
    matches: dict[str, list[tuple[int, Column]]] = {}
    for place, name in enumerate(names):
        if known := _KNOWN.get(renamed.get(place) or normalise(name)):
            field, rank, factor = known
            rank = -1 if place in renamed else rank
            matches.setdefault(field, []).append((rank, Column(place, factor)))
    return {field: sorted(found) for field, found in matches.items()}


def score_header(names: Sequence[str], mapping: Sequence[str] = ()) -> int:
    fields = _match(names, mapping)
    return len(fields) + 2 * ("current" in fields)  # A log, and not the summary of its steps.


def score_summary_header(names: Sequence[str]) -> int:
    """Picks the cycler's own per-cycle sheet out of a workbook."""
    fields = _match(names, ()).keys()
    return 2 * (fields >= {"cycle", "discharge_capacity"} and not fields & _LOG_FIELDS)


def find_columns(table: Table, mapping: Sequence[str] = ()) -> Columns:
    renamed = _rename(table.columns, mapping)
    if len(renamed) < len(mapping) or not set(renamed.values()) <= _KNOWN.keys():
        detail = "Each entry must be FIELD=HEADER, with a header that the file has."
        raise Problem(422, "invalid_mapping", f"{detail} {_advice(table)}", "/columns")
    columns = {}
    for field, found in _match(table.columns, mapping).items():
        (rank, first), *others = found
        if (
            field not in OPTIONAL
            and others
            and (others[0][0], others[0][1].factor) == (rank, first.factor)
        ):
            detail = (
                f"Columns {first.place + 1} and {others[0][1].place + 1} could both be "
                f"'{field}'. Rename one, or choose with `columns`."
            )
            raise Problem(422, "duplicate_column", detail, "/file")
        columns[field] = first
    return columns


def unreadable_columns(table: Table, columns: Columns) -> Problem:
    has_capacity = columns.keys() & {"discharge_capacity", "capacity", "soh"}
    missing = ["cycle"] * ("cycle" not in columns) + ["discharge capacity"] * (not has_capacity)
    detail = f"The file has no column for {' or '.join(missing)}. {_advice(table)}"
    return Problem(422, "missing_column", detail, "/file")


def _advice(table: Table) -> str:
    # A file without a header has readings in that row, and errors repeat no values.
    is_header = not any(map(is_number, table.columns))
    names = [f"'{name[:40]}'" for name in table.columns[:_MAX_LISTED] if name and is_header]
    return (
        f"Its columns are: {', '.join(names) or 'unnamed'}. Map them with `columns`, as in "
        "'cycle=N' and 'discharge_capacity_mah=Q out'. The fields are id, cycle, "
        "discharge_capacity_ah (or _mah), nominal_capacity_ah and chemistry, "
        "or for a cycler's log time_s and current_a (negative on discharge)."
    )
