"""Reads columns whole. Surveys repeat a few values, so each distinct cell is parsed once."""

import unicodedata
from array import array
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from core.errors import Problem
from core.tables import Row, Table

MAX_ROWS = 5_000_000
_CHUNK_ROWS = 2_000

Parsed = TypeVar("Parsed")


class Value(NamedTuple):
    text: str  # Empty where the cell is missing.
    number: float | None

    @property
    def key(self) -> float | str:
        """The same for 1 and 1.0, and for spellings that differ in case, spacing or a full stop."""
        if self.number is not None:
            return self.number
        return " ".join(unicodedata.normalize("NFKC", self.text).casefold().split()).rstrip(".\0")


def read_value(table: Table, row: Row, column: int) -> Value:
    text = table.text(row, column)
    try:
        number = table.number(row, column)
    except Problem:
        return Value(text, None)
    # "None" is an answer to questions such as that about schooling.
    return Value(text if number is not None or text.lower() == "none" else "", number)


class Column(Generic[Parsed]):
    def __init__(
        self, table: Table, index: int, parse: Callable[[Table, Row, int], Parsed]
    ) -> None:
        self.name = table.columns[index]
        self.index = index
        self.values: list[Parsed] = []
        self._table = table
        self._parse = parse
        self._positions: dict[str, int] = {}
        self._codes = array("i")

    def extend(self, rows: list[Row]) -> None:
        index, positions = self.index, self._positions
        cells = [row.cells[index] for row in rows]
        if not positions.keys() >= set(cells):
            for cell, row in zip(cells, rows, strict=True):
                if cell not in positions:
                    positions[cell] = len(self.values)
                    self.values.append(self._parse(self._table, row, index))
        self._codes.extend(map(positions.__getitem__, cells))

    def expand(self, of_each_value: Iterable[Any], dtype: DTypeLike) -> NDArray[Any]:
        """Turn one entry for each of `values` into one for each row."""
        return np.fromiter(of_each_value, dtype)[np.frombuffer(self._codes, np.intc)]

    def groups(self, key: Callable[[Parsed], object]) -> NDArray[np.int64]:
        """A number for each row, shared by rows with the same key. An empty key gets -1."""
        seen: dict[object, int] = {"": -1}
        return self.expand(
            (seen.setdefault(k, len(seen) - 1) for k in map(key, self.values)), np.int64
        )


def fill(table: Table, columns: Iterable[Column[Any]]) -> NDArray[np.int64]:
    """Read the table into the columns, and return each row's number."""
    columns = list(columns)
    numbers = array("q")
    rows = iter(table)
    while chunk := list(islice(rows, _CHUNK_ROWS)):
        numbers.extend([row.number for row in chunk])
        if len(numbers) > MAX_ROWS:
            raise Problem(413, "file_too_large", f"The file has over {MAX_ROWS:,} rows.", "/file")
        for column in columns:
            column.extend(chunk)
    if not numbers:
        raise Problem(422, "no_rows", "The file has a header but no rows.", "/file")
    return np.frombuffer(numbers, np.int64)
