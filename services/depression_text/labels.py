"""A column of yes-or-no labels, as a team writes them: for training, and for `quartet evaluate`."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from core.tables import normalise
from core.tables.table import Row, Table

_YES, _NO = ("true", "yes", "y"), ("false", "no", "n", "control", "normal")
_NEGATIONS = ("no", "non", "not", "without")
_ALIKE = 0.8  # Of their letters, as in "at risk" and "at riks".


class LabelScheme(NamedTuple):
    names: tuple[str, str]  # Of the classes 0 and 1.
    columns: tuple[str, ...]
    words: tuple[str, ...]  # For class 1. After a negation they mean class 0.


SIGNS_LABELS = LabelScheme(
    ("no signs", "signs"),
    ("label", "is_depression", "depression", "depressed", "class", "target"),
    ("signs", "depression", "depressed"),
)
CRISIS_LABELS = LabelScheme(
    ("no crisis", "a crisis"),
    ("label", "crisis", "suicidal", "class", "target"),
    ("crisis", "suicide", "suicidal", "urgent"),
)


class LabelColumn:
    def __init__(
        self, table: Table, labels: LabelScheme, chosen: str | None, positive: Sequence[str]
    ) -> None:
        self._table = table
        self._column = table.require(chosen) if chosen else table.require(*labels.columns)
        self._positive = [name.strip().casefold() for name in positive]
        denied = [normalise(f"{no} {word}") for no in _NEGATIONS for word in labels.words]
        self._spellings = dict.fromkeys((*_NO, *denied), 0) | dict.fromkeys(_YES + labels.words, 1)

    def read(self, row: Row) -> int:
        if not (cell := self._table.text(row, self._column).casefold()):
            raise self._table.problem(row, self._column, "is empty")
        if not self._positive:
            return self._binary(row, cell)
        if cell not in self._positive and any(_alike(cell, name) for name in self._positive):
            cause = "looks like one of `positive_labels` but is not in it. Add it, or respell it"
            raise self._table.problem(row, self._column, cause)
        return int(cell in self._positive)

    def _binary(self, row: Row, cell: str) -> int:
        # A number is compared as one: folding its punctuation would turn -1 and 0.1 into 1.
        if cell[0].isalpha():
            value: float | None = self._spellings.get(normalise(cell))
        else:
            value = self._table.number(row, self._column)
        if value not in (0, 1):
            cause = "is not 1 or 0, yes or no. Or list those that mean yes in `positive_labels`"
            raise self._table.problem(row, self._column, cause)
        return int(value)


def _alike(label: str, listed: str) -> bool:
    """Another spelling of the same label, as opposed to its negation or another level."""
    if not (label[0].isalpha() and listed[:1].isalpha()):
        return label.removesuffix(".0") == listed.removesuffix(".0")
    one, other = normalise(label), normalise(listed)
    if one == other:
        return True
    # A negation starts otherwise ("not at risk"), and levels differ in a digit or a last letter.
    is_level = one[:-1] == other[:-1] and (len(label.split()[-1]) == 1 or one[-1].isdigit())
    return (
        one[:2] == other[:2]
        and not is_level
        and SequenceMatcher(None, one, other).ratio() >= _ALIKE
    )
