"""Conditions such as `age>=20` or `site=North,East`. They are matched, never evaluated as code."""

import operator
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import Table
from services.depression_phq9.surveys.columns import Column, Value, read_value
from services.depression_phq9.surveys.layout import named_column

_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SYMBOL = re.compile(r"(.+?)(==|!=|<=|>=|=|<|>)(.+)", re.DOTALL)
_WORD = re.compile(r"(.+?) (not in|in) (.+)", re.DOTALL)
_AND = re.compile(r" and |&&?|;", re.IGNORECASE)
_SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d")  # ISO dates, and NHANES cycles.
_TRUE = ("1", "true", "yes")
_FALSE = ("0", "false", "no")


@dataclass(frozen=True)
class Condition:
    column: Column[Value]
    relation: str
    operand: str

    def rows(self) -> NDArray[np.bool_]:
        """The rows that meet it. One whose cell is missing never does."""
        if self.relation in _ORDERINGS:
            met = [bool(value.text) and self._in_order(value) for value in self.column.values]
        elif self.relation:
            wanted = self.relation not in ("!=", "not in")
            listed = zip(self.column.values, self._listed(), strict=True)
            met = [bool(value.text) and found == wanted for value, found in listed]
        else:
            met = [self._is_true(value) for value in self.column.values]
        return self.column.expand(met, np.bool_)

    def _in_order(self, value: Value) -> bool:
        compare, bound = _ORDERINGS[self.relation], _bare(self.operand)
        if (number := _number(bound)) is not None and value.number is not None:
            return bool(compare(value.number, number))
        if _SORTS_AS_TEXT.match(bound) and _SORTS_AS_TEXT.match(value.text):
            return bool(compare(value.text[: len(bound)], bound))
        raise self._problem("needs numbers, or dates that start with the year, on both sides")

    def _listed(self) -> list[bool]:
        values = self.column.values
        known = {key for value in values for key in (value.text.casefold(), value.number)} - {None}
        listed = [_bare(self.operand)]
        if listed[0] not in known:
            listed = [_bare(part) for part in re.split(r"[,|]", self.operand.strip(" ()[]"))]
        wanted = [{text, _number(text)} & known for text in listed]
        if not all(wanted):
            raise self._problem("lists a value that no row has")
        keys = set().union(*wanted)
        return [value.text.casefold() in keys or value.number in keys for value in values]

    def _is_true(self, value: Value) -> bool:
        text = value.text.casefold() if value.number is None else f"{value.number:g}"
        if text not in (*_TRUE, *_FALSE, ""):
            raise self._problem("needs a comparison, since the column is not all 0 or 1")
        return text in _TRUE

    def _problem(self, cause: str) -> Problem:
        detail = f"The condition on '{self.column.name[:80]}' {cause}."
        return Problem(422, "invalid_subset", detail, "/subset")


def conditions(table: Table, text: str) -> list[Condition]:
    """A column's name alone keeps the rows where it is 1, true or yes."""
    parts = [_SYMBOL.fullmatch(part) or _WORD.fullmatch(part) for part in _AND.split(text)]
    if not all(parts):  # Then "and" belongs to a name or a value.
        parts = [_SYMBOL.fullmatch(text) or _WORD.fullmatch(text)]
    return [
        Condition(Column(table, named_column(table, name.strip(), "subset"), read_value), *rest)
        for name, *rest in (part.groups() if part else (text, "", "") for part in parts)
    ]


def _bare(text: str) -> str:
    return text.strip().strip("'\"").casefold()


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)", text) else None
