"""Reads columns whole. Surveys repeat a few values, so each distinct cell is parsed once."""

import struct
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import count
from operator import itemgetter
from typing import Any, Generic, NamedTuple, TypeVar, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from core.errors import Problem
from core.tables import Block, Row, Table

MAX_ROWS = 5_000_000

Parsed = TypeVar("Parsed")
Parse = Callable[[Table, Row, int], Parsed]


class Value(NamedTuple):
    text: str  # Empty where the cell is missing.
    number: float | None

    @property
    def key(self) -> float | str:
        """The same for 1 and 1.0, and for spellings that differ in case, spacing or a full stop."""
        return spelling(self.text) if self.number is None else self.number


def spelling(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".\0")


def read_value(table: Table, row: Row, column: int) -> Value:
    text = table.text(row, column)
    try:
        number = table.number(row, column)
    except Problem:
        return Value(text, None)
    # "None" is an answer to questions such as that about schooling.
    return Value(text if number is not None or text.lower() == "none" else "", number)


def lone_cell(number: int, column: int, cell: str) -> Row:
    """A row for `Table`'s methods, which look at one cell."""
    return Row(number, cast(list[str], {column: cell}))


class Column(Generic[Parsed]):
    """Once filled, row i has `values[codes[i]]`."""

    def __init__(self, table: Table, index: int, parse: Parse[Parsed]) -> None:
        self.name = table.columns[index]
        self.index = index
        self.values: list[Parsed] = []
        self.codes: NDArray[np.int32] = np.zeros(0, np.int32)
        self._table = table
        self._parse = parse
        self._positions: defaultdict[str, int] = defaultdict(count().__next__)
        self._parts = [self.codes]

    def extend(self, block: Block) -> None:
        cells = block.cells[self.index]
        # The fastest way from texts to an array. Of one text, itemgetter gives no tuple.
        known = self._positions
        codes = itemgetter(*cells)(known) if len(cells) > 1 else [known[cell] for cell in cells]
        self._parts.append(np.frombuffer(struct.pack(f"={len(cells)}i", *codes), np.int32))

    def finish(self, numbers: NDArray[np.int64]) -> None:
        self.codes, self._parts = np.concatenate(self._parts), []
        # Codes are given in order of appearance, so each first stands where the highest rises.
        first_rows = numbers[np.diff(np.maximum.accumulate(self.codes), prepend=-1) > 0]
        self.values = [
            self._parse(self._table, lone_cell(number, self.index, cell), self.index)
            for cell, number in zip(self._positions, first_rows.tolist(), strict=True)
        ]

    def expand(self, of_each_value: Iterable[Any], dtype: DTypeLike) -> NDArray[Any]:
        """Turn one entry for each of `values` into one for each row."""
        return np.fromiter(of_each_value, dtype)[self.codes]

    def groups(self, key: Callable[[Parsed], object]) -> NDArray[np.int64]:
        """A number for each row, shared by rows with the same key. An empty key gets -1."""
        seen: dict[object, int] = {"": -1}
        return self.expand(
            (seen.setdefault(k, len(seen) - 1) for k in map(key, self.values)), np.int64
        )

    def is_blank(self) -> NDArray[np.bool_]:
        return self.expand((cell.strip() in ("", "NA") for cell in self._positions), np.bool_)


def numbers_of(column: Column[Value]) -> NDArray[np.float64]:
    """NaN where a row has none."""
    return column.expand((np.nan if v.number is None else v.number for v in column.values), float)


def fill(table: Table, columns: Iterable[Column[Any] | None]) -> NDArray[np.int64]:
    """Read the table into the columns, and return each row's number."""
    wanted = list(filter(None, columns))
    parts, size = [], 0
    for block in table.blocks({column.index for column in wanted}):
        for _, problem in block.problems:
            raise problem
        if (size := size + len(block.numbers)) > MAX_ROWS:
            raise too_many_rows()
        parts.append(np.array(block.numbers, np.int64))
        for column in wanted:
            column.extend(block)
    if not size:
        raise Problem(422, "no_rows", "The file has a header but no rows.", "/file")
    numbers = np.concatenate(parts)
    for column in wanted:
        column.finish(numbers)
    return numbers


def column_of(table: Table, block: Block, index: int, parse: Parse[Parsed]) -> Column[Parsed]:
    """One block's part of a column, for reading in flat memory."""
    column = Column(table, index, parse)
    column.extend(block)
    column.finish(np.zeros(len(block.numbers), np.int64))
    return column


def too_many_rows() -> Problem:
    return Problem(413, "file_too_large", f"The file has over {MAX_ROWS:,} rows.", "/file")
