"""A table's columns, its stream of rows, and its cells as numbers or JSON."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from pydantic_core import from_json

from core.errors import Problem
from core.tables import numerals
from core.tables.grid import Grid, Record
from core.tables.header import extent
from core.tables.limits import HEAD_ROWS, MAX_COLUMNS, bad_row, too_large
from core.tables.names import normalise

_TOTALS = frozenset(
    case(f"{word}{colon}")
    for word in ("total", "totals", "grand total", "sum")
    for colon in ("", ":")
    for case in (str.lower, str.upper, str.title, str.capitalize)
)


class Row(NamedTuple):
    # As a spreadsheet would show it: titles, the header and empty rows count.
    number: int
    # One for each column, as text. Empty is "", and a JSON list or object is its JSON text.
    cells: list[str]


def _without_total(records: Iterator[Record]) -> Iterator[Record]:
    """Leave out a last row that sums the columns."""
    held = None
    for record in records:
        if held:
            yield held
            held = None
        cells = record[1]
        if isinstance(cells, list) and cells[0] in _TOTALS and _are_sums(cells[1:]):
            held = record
        else:
            yield record


def _are_sums(cells: list[str]) -> bool:
    return extent(cells) > 0 and all(numerals.is_number(cell) for cell in cells if cell.strip())


class Table:
    def __init__(self, grid: Grid) -> None:
        if extent(grid.columns) > MAX_COLUMNS:
            raise too_large("The table", MAX_COLUMNS, "columns")
        self.columns = grid.columns[:MAX_COLUMNS]
        width = len(self.columns)
        # A second name for each column: a survey's question, an SPSS label, a name less its unit.
        self.descriptions = (grid.descriptions + [""] * width)[:width]
        self.value_labels = grid.value_labels
        self.preamble = grid.preamble
        self.sheet = grid.sheet
        # Other sheets that fit `expect` as well as this one. Callers warn about them.
        self.unread_sheets = grid.unread_sheets
        rows = self._shape(grid)
        first = list(islice(rows, HEAD_ROWS))
        # The first rows, for a look at the data that doesn't use up the stream.
        self.sample = [row for row in first if isinstance(row, Row)]
        self._rows = chain(first, rows)
        self._numbers = numerals.NumberReader([row.cells for row in self.sample], grid.separator)

    def _shape(self, grid: Grid) -> Iterator[Row | Problem]:
        width = len(self.columns)
        header = self.columns if width > 1 else None
        for number, cells in _without_total(grid.records):
            if not isinstance(cells, list):
                yield cells
            elif len(cells) == width:
                if cells != header:  # Joined files repeat their header.
                    yield Row(number, cells)
            elif extent(cells) <= width:
                yield Row(number, cells[:width] + [""] * (width - len(cells)))
            else:
                cause = f"has {extent(cells)} cells but the header has {width}"
                yield bad_row(number, f"{cause}. Quote any cell that holds the separator")

    def rows_or_problems(self) -> Iterator[Row | Problem]:
        """The rows, with a Problem in the place of each that is malformed."""
        return self._rows

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows:
            if isinstance(row, Problem):
                raise row
            yield row

    def find(self, *aliases: str) -> int | None:
        """The column of the first alias that names one, or else that describes one."""
        for names in (self.columns, self.descriptions):
            plain = [normalise(name) for name in names]
            for alias in aliases:
                wanted = normalise(alias)
                found = [index for index, name in enumerate(plain) if name and name == wanted]
                if len(found) > 1:
                    found = [index for index in found if names[index] == alias] or found
                if len(found) > 1:
                    which = f"Columns {found[0] + 1} and {found[1] + 1}"
                    detail = f"{which} are both named '{alias}'. Rename one."
                    raise Problem(422, "duplicate_column", detail, "/file")
                if found:
                    return found[0]
        return None

    def require(self, *aliases: str) -> int:
        column = self.find(*aliases)
        if column is None:
            # The file's own names stay out: without a header they would be someone's data.
            names = " or ".join(f"'{alias}'" for alias in aliases[:6])
            raise Problem(422, "missing_column", f"The file has no column named {names}.", "/file")
        return column

    def text(self, row: Row, column: int | None) -> str:
        """The cell without padding, or its SPSS value label. "" if there is no such column."""
        if column is None:
            return ""
        cell = row.cells[column].strip()
        labels = self.value_labels.get(column)
        return labels.get(cell, cell) if labels else cell

    def number(self, row: Row, column: int | None) -> float | None:
        """The cell as a finite number. None if it is empty or "NA", or there is no such column."""
        if column is None or not (cell := row.cells[column]):
            return None
        try:
            return self._numbers.read(cell, column)
        except numerals.AmbiguousNumberError:
            cause = "could be a decimal or thousands. Save numbers with no thousands mark"
            raise self.problem(row, column, f"{cause} and a decimal point") from None
        except ValueError:
            raise self.problem(row, column, "is not a number") from None

    def json(self, row: Row, column: int | None) -> Any:
        """The cell as a JSON value, such as a list. None if it is empty."""
        if column is None or not row.cells[column].strip():
            return None
        try:
            return from_json(row.cells[column], cache_strings=False)
        except ValueError:
            raise self.problem(row, column, "is not valid JSON") from None

    def problem(self, row: Row, column: int, cause: str) -> Problem:
        """An error about a cell. `cause` follows "the value", and must not repeat it."""
        name = f"'{self.columns[column][:60]}'" if self.columns[column] else column + 1
        detail = f"Row {row.number}, column {name}: the value {cause}."
        return Problem(422, "invalid_cell", detail, "/file")
