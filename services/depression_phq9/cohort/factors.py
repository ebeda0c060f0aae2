"""Turns a column into the levels that groups are compared by."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from core.errors import Problem
from core.tables import normalise
from services.depression_phq9.cohort.design import Flags, Floats, Integers
from services.depression_phq9.cohort.notation import words
from services.depression_phq9.demographics import (
    AGE,
    LEVELS,
    NHANES_COLUMNS,
    OLDEST,
    age_group,
    nhanes_level,
)
from services.depression_phq9.surveys.columns import Column, Value, numbers_of, spelling
from services.depression_phq9.words import is_no_answer

MAX_LEVELS = 30
_LARGEST = 1e15
_FEW_NUMBERS = 8  # Up to this many are codes for groups, even in a column of ages.
_AGE_COLUMNS = {normalise(name) for name in AGE.columns}

Level = tuple[float, str]  # Its place in the order, and its name.


@dataclass(frozen=True)
class Factor:
    name: str
    levels: list[str]
    codes: Integers  # -1 where a row has no level.
    in_quartiles: bool = False
    chosen_reference: str | None = None

    @property
    def known(self) -> Flags:
        return self.codes >= 0

    @property
    def reference(self) -> str:
        return self.chosen_reference or self.levels[0]

    @property
    def contrasts(self) -> list[tuple[str | None, str | None]]:
        """Each of its coefficients' level and reference."""
        return [(level, self.reference) for level in self.levels if level != self.reference]

    def within(self, rows: Flags) -> Self:
        """The factor over some rows, without the levels that none of them has."""
        codes = self.codes[rows]
        present = np.bincount(codes + 1, minlength=len(self.levels) + 1)[1:] > 0
        renumbered = np.append(np.cumsum(present) - 1, -1)
        levels = [level for level, found in zip(self.levels, present, strict=True) if found]
        return replace(self, levels=levels, codes=codes if present.all() else renumbered[codes])


@dataclass(frozen=True)
class Covariate:
    name: str
    values: Floats  # NaN where a row has none.

    @property
    def known(self) -> Flags:
        return ~np.isnan(self.values)

    @property
    def contrasts(self) -> list[tuple[str | None, str | None]]:
        return [(None, None)] if len(self.values) and np.ptp(self.values) else []

    def within(self, rows: Flags) -> Self:
        return replace(self, values=self.values[rows])


def has_known_codes(column: str) -> bool:
    """Whether its codes for no answer are recognised."""
    return column.lower() in NHANES_COLUMNS or normalise(column) in _AGE_COLUMNS


def make_covariate(column: Column[Value], rows: Flags, numbers: Integers) -> Covariate:
    is_words = (
        v.number is None and bool(v.text) and not is_no_answer(v.text) for v in column.values
    )
    values = numbers_of(column)
    if (wrong := (column.expand(is_words, bool) | (abs(values) > _LARGEST)) & rows).any():
        place = f"Row {numbers[wrong.argmax()]}, column '{column.name[:80]}'"
        detail = f"{place}: a continuous covariate needs a number, of {_LARGEST:g} at most."
        raise Problem(422, "invalid_cell", detail, "/continuous")
    if normalise(column.name) in _AGE_COLUMNS:
        values[(values < 0) | (values > OLDEST)] = np.nan  # Codes such as 999.
    return Covariate(column.name, values[rows])


def with_reference(factor: Factor, column: Column[Value], rows: Flags, wanted: str) -> Factor:
    """`wanted` is a level's name, or a cell that falls in it."""
    key = spelling(wanted.strip("'\""))
    named = [level for level in factor.levels if key in map(spelling, (level, words(level)))]
    is_wanted = (
        key in (spelling(v.text), v.number is not None and f"{v.number:g}") for v in column.values
    )
    codes = factor.codes[column.expand(is_wanted, bool)[rows] & factor.known]
    if not named and not len(codes):
        detail = f"No row that is analysed has that level of '{factor.name[:80]}'."
        raise Problem(422, "invalid_reference", detail, "/reference")
    return replace(factor, chosen_reference=named[0] if named else factor.levels[codes[0]])


def make_factor(column: Column[Value], rows: Flags, cut: bool = True) -> Factor:
    """Unless `cut`, numbers other than ages are names, however many they are."""
    values = column.values
    if all(v.number is not None or not v.text or is_no_answer(v.text) for v in values):
        values = [value if value.number is not None else Value("", None) for value in values]
    numbers = {value.number for value in values if value.text}
    measured = None not in numbers and len(numbers) > _FEW_NUMBERS
    fractional = any(number % 1 for number in numbers if number)
    in_quartiles = False
    if column.name.lower() in NHANES_COLUMNS and None not in numbers:
        levels = _ranked([_nhanes_level(column.name, value.number) for value in values])
    elif measured and normalise(column.name) in _AGE_COLUMNS:
        levels = _ranked([None if v.number is None else age_group(v.number) for v in values])
    elif cut and measured and (fractional or len(numbers) > MAX_LEVELS):
        levels, in_quartiles = _quartiles(column, rows), True
    else:
        levels = _as_written(values)
    ordered = sorted({level for level in levels if level})
    position = {level: code for code, level in enumerate(ordered)}
    codes = column.expand((position[level] if level else -1 for level in levels), np.int32)
    return Factor(column.name, [name for _, name in ordered], codes, in_quartiles).within(rows)


def _nhanes_level(column: str, code: float | None) -> str | None:
    return None if code is None else nhanes_level(column, code)


def _ranked(names: Sequence[str | None]) -> list[Level | None]:
    return [(LEVELS.index(name), name) if name else None for name in names]


def _quartiles(column: Column[Value], rows: Flags) -> list[Level | None]:
    numbers = np.array([value.number for value in column.values], float)
    analysed = column.expand(numbers, float)[rows]
    if np.isnan(analysed).all():
        return [None] * len(numbers)
    cuts = np.unique(np.nanquantile(analysed, [0.25, 0.5, 0.75]))
    names = [f"up to {cuts[0]:g}", *(f"over {low:g}" for low in cuts)]
    names[1:-1] = [f"{name} to {high:g}" for name, high in zip(names[1:-1], cuts[1:], strict=True)]
    return [
        (quartile, names[quartile]) if value.number is not None else None
        for value, quartile in zip(column.values, np.searchsorted(cuts, numbers), strict=True)
    ]


def _as_written(values: Sequence[Value]) -> list[Level | None]:
    """Numbers in their order, then words. A level is named by its first spelling."""
    first: dict[float | str, Level] = {}
    return [
        first.setdefault(v.key, (np.inf if v.number is None else v.number, v.text))
        if v.text
        else None
        for v in values
    ]
