"""One question to the model, and the request that is decoded into it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter
from typing import Annotated, Any, Self, cast

import msgspec
import numpy as np
from pydantic import ConfigDict, Field
from typing_extensions import TypedDict

from core.errors import Problem
from core.schemas import VERSION_PATTERN, ModelRequest, Notice, Request
from services.battery_rul.history import (
    CAPACITY,
    MAX_CYCLE,
    MAX_READINGS,
    MAX_VALUE,
    History,
    build_history,
)
from services.battery_rul.schemas import (
    EXAMPLE,
    Basis,
    Chemistry,
    EolBasis,
    EolFraction,
    NominalAh,
)
from services.battery_rul.trend import Floats

MAX_SIGNALS = 64
MAX_REFERENCES = 1_000
_SIGNAL_NAME = re.compile(r"\w{1,60}", re.ASCII)
_UNITS = re.compile("a|ah|ah2|c|h|kurtosis|ma|mah|min|mohm|mv|ohm|pct|s|skew|v|w|wh")


@dataclass(eq=False)
class Batch:
    """A caller's reference cells, by the numbers that a reply knows them by."""

    histories: dict[int, History]
    # What the model has made of them, so that a fleet's cells share the work.
    prepared: Any = field(default=None, repr=False)

    @classmethod
    def sampled(cls, histories: dict[int, History]) -> "Batch":
        """A fair sample of a large fleet, so that each of its cells costs the same."""
        order = np.random.default_rng(0).permutation(list(histories))
        return cls({at: histories[at] for at in sorted(order[:MAX_REFERENCES].tolist())})


@dataclass(frozen=True, slots=True)
class Query:
    history: History
    eol_fraction: float | None = None
    eol_relative_to: Basis = "nominal"
    batch: Batch | None = None
    number: int = -1  # Its own, if it is part of the batch.
    echo_history: bool = False
    warnings: tuple[Notice, ...] = ()
    knows_nominal: bool = True
    is_from_file: bool = False

    def threshold_of(self, history: History, usual_fraction: float) -> float:
        """As a share of nominal."""
        basis = history.first_health if self.eol_relative_to == "first" else 1
        return (self.eol_fraction or usual_fraction) * basis


_SignalValue = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)] | None


# A typed dict, as a model for each of thousands of cycles would cost more than the prediction.
class Cycle(TypedDict, extra_items=_SignalValue):  # type: ignore[call-arg]
    """Further fields are signals. Their names end in a unit, as `internal_resistance_ohm` does."""

    __pydantic_config__ = ConfigDict(strict=True, allow_inf_nan=False)  # type: ignore[misc]

    cycle: Annotated[float, Field(ge=0, le=MAX_CYCLE, description="Counted from new.")]
    discharge_capacity_ah: Annotated[float, Field(ge=0, le=MAX_VALUE)] | None


class Reference(Request):
    """Another cell of the same design and test, finished or still running."""

    nominal_capacity_ah: NominalAh
    cycles: list[Cycle] = Field(min_length=1, max_length=MAX_READINGS, fail_fast=True)
    chemistry: Chemistry | None = None


# The usual request has no signals, and these read it five times as fast as pydantic does.
class _PlainCycle(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    cycle: Annotated[float, msgspec.Meta(ge=0, le=MAX_CYCLE)]
    discharge_capacity_ah: Annotated[float, msgspec.Meta(ge=0, le=MAX_VALUE)]


class _PlainCell(msgspec.Struct, forbid_unknown_fields=True):
    nominal_capacity_ah: Annotated[float, msgspec.Meta(ge=1e-9, le=1e6)]
    cycles: Annotated[list[_PlainCycle], msgspec.Meta(min_length=1, max_length=MAX_READINGS)]
    chemistry: Annotated[str, msgspec.Meta(max_length=100)] | None = None


class _PlainRequest(_PlainCell, forbid_unknown_fields=True):
    eol_fraction: Annotated[float, msgspec.Meta(gt=0, lt=1)] | None = None
    eol_relative_to: Basis = "nominal"
    references: Annotated[list[_PlainCell], msgspec.Meta(max_length=MAX_REFERENCES)] | None = None
    model_version: Annotated[str, msgspec.Meta(pattern=VERSION_PATTERN + r"\Z")] | None = None


_DECODER = msgspec.json.Decoder(_PlainRequest)


class PredictRequest(ModelRequest, Reference):
    """A cell's history, and any cells to compare it with."""

    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    eol_fraction: EolFraction | None = None
    eol_relative_to: EolBasis = "nominal"
    references: list[Reference] | None = Field(
        default=None, max_length=MAX_REFERENCES, fail_fast=True
    )

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        """Only `query` and `model_version` may be read from the result."""
        try:
            body = _DECODER.decode(json_data)
        except (msgspec.DecodeError, UnicodeError):  # Pydantic reads signals, and words the errors.
            return super().model_validate_json(json_data, **options)
        request = cls.__new__(cls)
        vars(request).update(query=_query(body), model_version=body.model_version)
        return request

    @cached_property
    def query(self) -> Query:
        return _query(self)


def _query(body: PredictRequest | _PlainRequest) -> Query:
    history = _history(body, "")
    cells: Sequence[Reference | _PlainCell] = body.references or ()
    others = {at: _history(cell, f"/references/{at}") for at, cell in enumerate(cells)}
    return Query(
        history, body.eol_fraction, body.eol_relative_to, Batch(others) if others else None
    )


def _history(cell: Reference | _PlainCell, pointer: str) -> History:
    rows, count, signals = cell.cycles, len(cell.cycles), {}
    if isinstance(cell, _PlainCell):
        cycles, capacities = (
            np.fromiter(map(attrgetter(name), rows), float, count) for name in ("cycle", CAPACITY)
        )
    else:
        given = cast(list[dict[str, Any]], rows)
        cycles, capacities = np.array([(row["cycle"], row[CAPACITY]) for row in given], float).T
        signals = _signals(given, pointer)
    if len(broken := (cycles != np.floor(cycles)).nonzero()[0]):
        detail = "A cycle must be a whole number."
        raise Problem(422, "invalid_request", detail, f"{pointer}/cycles/{broken[0]}/cycle")
    pointers = f"{pointer}/cycles", f"{pointer}/nominal_capacity_ah"
    nominal_ah = cell.nominal_capacity_ah
    return build_history(cycles, capacities, nominal_ah, signals, cell.chemistry, pointers)


def _signals(rows: list[dict[str, Any]], pointer: str) -> dict[str, Floats]:
    names = sorted(set().union(*rows) - {"cycle", CAPACITY})
    if len(names) > MAX_SIGNALS:
        detail = f"A history may have at most {MAX_SIGNALS} signals."
        raise Problem(422, "invalid_request", detail, f"{pointer}/cycles")
    return {name: np.array([row.get(name) for row in rows], float) for name in names}


def check_signal_names(query: Query, known: Sequence[str]) -> None:
    """A request's unknown field is refused, unless it has the name of a signal."""
    others = query.batch.histories if query.batch else {}
    cells = {"": query.history} | {f"/references/{at}": one for at, one in others.items()}
    for pointer, history in cells.items():
        for name, values in history.signals.items():
            stem, _, unit = name.rpartition("_")
            if name not in known and not (_SIGNAL_NAME.fullmatch(stem) and _UNITS.fullmatch(unit)):
                field = name[:64].replace("~", "~0").replace("/", "~1")
                place = f"{pointer}/cycles/{np.isnan(values).argmin()}/{field}"
                detail = "Unknown field. A signal's name ends in its unit, as temp_avg_c does."
                raise Problem(422, "invalid_request", detail, place)
