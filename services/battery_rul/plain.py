"""Reads the usual request, which has cycles and capacities only, straight into arrays.

Building a dictionary for each of a thousand cycles takes longer than the prediction does.
Whatever this declines goes to pydantic, which reads signals and words the errors.
"""

from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np

from services.battery_rul.history import CAPACITY, MAX_CYCLE, MAX_READINGS, MAX_VALUE, Floats


class _Reading(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    cycle: Annotated[float, msgspec.Meta(ge=0, le=MAX_CYCLE)]
    discharge_capacity_ah: Annotated[float, msgspec.Meta(ge=0, le=MAX_VALUE)]


class _Body(msgspec.Struct, forbid_unknown_fields=True):
    cycles: Annotated[list[_Reading], msgspec.Meta(min_length=1, max_length=MAX_READINGS)]
    nominal_capacity_ah: float
    chemistry: str | None = None
    eol_fraction: float | None = None
    model_version: str | None = None


_DECODER = msgspec.json.Decoder(_Body)


def read_plain(content: str | bytes | bytearray) -> tuple[dict[str, Any], Floats] | None:
    """The body with its first reading only, still to be validated; and cycles over capacities."""
    try:
        body = _DECODER.decode(content)
    except (msgspec.DecodeError, UnicodeError):
        return None
    readings, body.cycles = body.cycles, body.cycles[:1]
    columns = [
        np.fromiter(map(attrgetter(name), readings), float, len(readings))
        for name in ("cycle", CAPACITY)
    ]
    return msgspec.to_builtins(body), np.array(columns)
