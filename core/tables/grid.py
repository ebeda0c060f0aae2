"""What each format hands to `Table`."""

import datetime
import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from pydantic_core import to_json

from core.errors import Problem

# A row's number as the user's editor shows it, with its cells or the reason it can't be read.
Record = tuple[int, list[str] | Problem]


@dataclass
class Grid:
    columns: list[str]
    records: Iterator[Record]
    descriptions: list[str] = field(default_factory=list)
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    preamble: list[list[str]] = field(default_factory=list)
    # None where the format stores numbers as numbers.
    separator: str | None = None
    sheet: str | None = None
    unread_sheets: list[str] = field(default_factory=list)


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
    if isinstance(value, bool | list | dict):
        return to_json(value, inf_nan_mode="null").decode()
    return str(value)
