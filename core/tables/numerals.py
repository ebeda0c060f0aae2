"""Numbers as people write them: decimal commas, thousands marks, and words for "missing"."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from core.native.cells import Stored

_MISSING = frozenset(
    ["", ".", "-", "--", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"]
)
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?")
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([., '\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)([.,])(\d+))?")
# Either a little over one, or over a thousand.
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_LONGEST = 64
# By the decimal marks in use: what each mark in such a number stands for.
_CONVENTIONS = {".": {".": ".", ",": ""}, ",": {".": "", ",": "."}, ".,": {}}


class AmbiguousNumberError(ValueError):
    """The file doesn't show whether this number's mark is decimal or groups thousands."""


def _tidy(text: str) -> str:
    if len(text := text.strip()) > _LONGEST:  # No number, and normalising is quadratic.
        return text
    return unicodedata.normalize("NFKC", text).strip().lower().replace("\u2212", "-")


def is_missing(text: str) -> bool:
    return _tidy(text) in _MISSING


def is_number(text: str) -> bool:
    if len(text) > _LONGEST:
        return False
    text = _tidy(text)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


class NumberReader:
    """Settles "1,234" and "1.234" by the other numbers in a table's first rows."""

    def __init__(self, sample: Sequence[Sequence[str]], separator: str | None) -> None:
        self._sample = sample
        self._separator = separator
        self._conventions: dict[int, Mapping[str, str]] = {}

    def read(self, cell: str, column: int) -> float | None:
        """Raises ValueError for anything but a finite number or a missing value."""
        if cell[-4:-3] != "." or type(cell) is Stored or self._has_decimal_point(column):
            try:
                value = float(cell)
            except ValueError:
                pass
            else:
                if value - value == 0 and "_" not in cell and not cell[-1].isspace():
                    return value
        return self._read_carefully(_tidy(cell), column)

    def _has_decimal_point(self, column: int) -> bool:
        return column in self._conventions and self._conventions[column].get(".") == "."

    def _read_carefully(self, text: str, column: int) -> float | None:
        if text in _MISSING:
            return None
        if either := _EITHER.fullmatch(text):
            if column not in self._conventions:
                self._conventions[column] = self._convention(column)
            if (meaning := self._conventions[column].get(either[1])) is None:
                raise AmbiguousNumberError
            value = float(text.replace(either[1], meaning))
        elif _PLAIN.fullmatch(text):
            value = float(text.replace(",", "."))
        elif grouped := _GROUPED.fullmatch(text):
            value = float(f"{grouped[1].replace(grouped[2], '')}.{grouped[4] or 0}")
        else:
            raise ValueError
        if not math.isfinite(value):
            raise ValueError
        return value

    def _convention(self, column: int) -> Mapping[str, str]:
        if own := _marks_shown(cells[column] for cells in self._sample):
            return _CONVENTIONS[own]
        others = self._marks_in_any_column
        # "1,2" in another column of a comma-separated file may be a multiple-choice answer.
        if others == "." or (others == "," and self._separator != ","):
            return _CONVENTIONS[others]
        has_decimal_commas = others == "," or self._separator == ";"
        return {".": ".", ",": "."} if has_decimal_commas else {".": "."}

    @cached_property
    def _marks_in_any_column(self) -> str:
        return _marks_shown(cell for cells in self._sample for cell in cells)


def _marks_shown(cells: Iterable[str]) -> str:
    """The decimal marks of those cells that can be read only one way."""
    shown: set[str] = set()
    for cell in cells:
        if ("." not in cell and "," not in cell) or isinstance(cell, Stored):
            continue
        if len(cell) > _LONGEST or _EITHER.fullmatch(text := _tidy(cell)):
            continue
        if _PLAIN.fullmatch(text):
            shown.update(text)
        elif grouped := _GROUPED.fullmatch(text):
            shown.add(grouped[3] or {",": ".", ".": ","}.get(grouped[2], ""))
    return "".join(mark for mark in ".," if mark in shown)
