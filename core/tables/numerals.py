"""Numbers as people write them: decimal commas, thousands marks, and words for "missing"."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from core.tables.grid import Stored

_MISSING = frozenset(
    ["", ".", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"]
)
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
# Either a little over one, or over a thousand.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_LONGEST = 64


class AmbiguousNumberError(ValueError):
    """The file doesn't show whether this number's mark is decimal or groups thousands."""


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip().lower().replace("\u2212", "-")


def is_missing(text: str) -> bool:
    return _tidy(text) in _MISSING


def is_number(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    text = _tidy(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def parse(text: str, decimal_marks: str) -> float | None:
    """Read a number. `decimal_marks` settles "1,234" and "1.234": see `column_marks`."""
    text = _tidy(text)
    if text in _MISSING:
        return None
    if either := _EITHER.fullmatch(text):
        mark = either[1]
        if decimal_marks == ".," or (not decimal_marks and mark == ","):
            raise AmbiguousNumberError
        is_decimal = mark == (decimal_marks or ".")
        return float(text.replace(mark, "." if is_decimal else ""))
    if _PLAIN.fullmatch(text):
        value = float(text.replace(",", "."))
    elif grouped := _GROUPED.fullmatch(text):
        value = float(f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or 0}")
    else:
        raise ValueError
    if not math.isfinite(value):
        raise ValueError
    return value


def _marks_shown(cells: Iterable[str]) -> str:
    """The decimal marks of those cells that can be read only one way."""
    shown = set()
    for cell in cells:
        if (
            isinstance(cell, Stored)
            or len(cell) > _LONGEST
            or _EITHER.fullmatch(text := _tidy(cell))
        ):
            continue
        if _PLAIN.fullmatch(text):
            shown.update(text)
        elif grouped := _GROUPED.fullmatch(text):
            shown.add(grouped[3] or {",": ".", ".": ","}.get(grouped[2], ""))
    return "".join(mark for mark in ".," if mark in shown)


def column_marks(sample: Sequence[Sequence[str]], column: int, separator: str | None) -> str:
    """A column's decimal mark: "." or ",", ".," if the file uses both, or "" if it shows none."""
    if own := _marks_shown(cells[column] for cells in sample):
        return own
    others = _marks_shown(cell for cells in sample for cell in cells)
    if others == "." or (others == "," and separator != ","):
        return others
    # "1,2" in another column of a comma-separated file may be a multiple-choice answer.
    points = any("." in cells[column] for cells in sample)
    if others:
        return "" if points else ","
    return "," if separator == ";" and not points else ""
