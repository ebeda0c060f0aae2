"""One question to the model, from a request or from a file."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from core.errors import Problem
from core.schemas import Notice
from services.battery_rul.history import CAPACITY, History, build_history
from services.battery_rul.schemas import PredictRequest

MAX_SIGNALS = 64
_ENDS_IN_A_UNIT = re.compile(
    r"\w{1,60}_(a|ah|ah2|c|h|kurtosis|ma|mah|min|mohm|mv|ohm|s|skew|v|w|wh)", re.ASCII
)


@dataclass(frozen=True, slots=True)
class Query:
    history: History
    eol_fraction: float | None = None
    echo_history: bool = False
    warnings: tuple[Notice, ...] = ()
    knows_nominal: bool = True


def read_request(request: PredictRequest, model_signals: Collection[str]) -> Query:
    rows = cast(list[dict[str, Any]], request.cycles)
    cycles, capacities = request.cycles_and_capacities()
    if len(broken := (cycles != np.floor(cycles)).nonzero()[0]):
        detail = "A cycle must be a whole number."
        raise Problem(422, "invalid_request", detail, f"/cycles/{broken[0]}/cycle")
    signals = {}
    for name in _signal_names(rows, model_signals):
        # The others are only named in a warning.
        values = [row.get(name) for row in rows] if name in model_signals else [None] * len(rows)
        signals[name] = np.array(values, dtype=float)
    history = build_history(
        cycles, capacities, request.nominal_capacity_ah, signals, request.chemistry
    )
    return Query(history, request.eol_fraction)


def _signal_names(rows: list[dict[str, Any]], model_signals: Collection[str]) -> list[str]:
    if sum(map(len, rows)) == 2 * len(rows):
        return []
    names = sorted(set().union(*rows) - {"cycle", CAPACITY})
    if len(names) > MAX_SIGNALS:
        detail = f"A history may have at most {MAX_SIGNALS} signals."
        raise Problem(422, "invalid_request", detail, "/cycles")
    for name in names:
        if name not in model_signals and not _ENDS_IN_A_UNIT.fullmatch(name):
            row = next(number for number, row in enumerate(rows) if name in row)
            field = name[:64].replace("~", "~0").replace("/", "~1")
            detail = "Unknown field. A signal's name ends in its unit, as temp_avg_c does."
            raise Problem(422, "invalid_request", detail, f"/cycles/{row}/{field}")
    return names
