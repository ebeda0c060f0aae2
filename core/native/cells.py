"""Typed cells as text, and rows in packets for the parent."""

import datetime
import json
import math
import pickle
from collections.abc import Iterable, Iterator

from core.refusal import Refusal

_PACKET_CHARACTERS = 100_000


class Damaged(Refusal):
    """The file cannot be read."""


class Stored(str):
    """A fraction that the file stored as a number, so its point is decimal in any locale."""

    __slots__ = ()


def as_text(value: object) -> str:
    """Spell a typed cell as a CSV export of the same data would."""
    if type(value) is str:
        return value
    if isinstance(value, float):
        if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
        return "" if math.isnan(value) else Stored(float(value))
    if value is None:
        return ""
    if isinstance(value, datetime.timedelta):
        return as_text(value.total_seconds())
    return json.dumps(value) if isinstance(value, bool) else str(value)


def packets(records: Iterable[tuple[int, list[str] | Refusal]]) -> Iterator[bytes]:
    """Pickled lists of records, which the parent can set aside without looking at them."""
    some, size = [], 0
    for record in records:
        some.append(record)
        cells = record[1]
        size += len(cells) + len("".join(cells)) if isinstance(cells, list) else 100
        if size > _PACKET_CHARACTERS:
            yield pickle.dumps(some)
            some, size = [], 0
    if some:
        yield pickle.dumps(some)
