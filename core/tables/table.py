"""A table's columns, its stream of rows, and its cells as numbers or JSON."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from typing import Any, NamedTuple

from pydantic_core import from_json

from core.errors import Problem
from core.names import normalise
from core.schemas import Notice
from core.tables import numerals
from core.tables.grid import Grid, Record, Run
from core.tables.header import extent
from core.tables.limits import HEAD_ROWS, MAX_COLUMNS, bad_row, too_large
from core.tables.text import BLOCK_CHARACTERS, encoding_notice

_BLOCK_ROWS = 10_000
_BLOCK_CELLS = 500_000
_HELD_CHARACTERS = 4_000_000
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


class Block(NamedTuple):
    """Some thousands of rows, by column."""

    numbers: list[int]
    cells: dict[int, list[str]]
    # Each malformed row, with how many of the block's good rows come before it.
    problems: list[tuple[int, Problem]]


def _without_total(records: Iterator[Record | Run]) -> Iterator[Record | Run]:
    """Leave out a last row that sums the columns."""
    held = None
    for record in records:
        if held:
            yield held
            held = None
        if isinstance(record, Run) and record.cells[-record.width] in _TOTALS:
            if record.height > 1:
                yield record._replace(cells=record.cells[: -record.width])
            record = record.first + record.height - 1, record.cells[-record.width :]
        if isinstance(record, Run) or isinstance(cells := record[1], Problem):
            yield record
        elif cells[0] in _TOTALS and _are_sums(cells[1:]):
            held = record
        else:
            yield record


def _notices(grid: Grid) -> Iterator[Notice]:
    if grid.assumed_encoding:
        yield encoding_notice(grid.assumed_encoding)
    if count := grid.skipped_rows:
        rows = "1 row above the header was" if count == 1 else f"{count} rows above the header were"
        yield Notice(code="rows_skipped", message=f"{rows} skipped.")
    if grid.unread_sheets:
        read = (
            f"Only sheet '{grid.sheet}' was read, and {len(grid.unread_sheets)} more fit as well."
        )
        yield Notice(code="sheets_not_read", message=f"{read} Choose one with `sheet`.")


def _are_sums(cells: list[str]) -> bool:
    return extent(cells) > 0 and all(numerals.is_number(cell) for cell in cells if cell.strip())


_Part = Row | Problem | Run


def _size(part: _Part) -> int:
    if isinstance(part, Run):  # Only its last row can be longer than a block of text.
        return BLOCK_CHARACTERS + len("".join(part.cells[-part.width :]))
    return len("".join(part.cells)) if isinstance(part, Row) else 0


def _first_parts(parts: Iterator[_Part]) -> list[_Part]:
    first, rows, size = [], 0, 0
    for part in parts:
        first.append(part)
        rows += part.height if isinstance(part, Run) else 1
        size += _size(part)
        if rows >= HEAD_ROWS or size > _HELD_CHARACTERS:
            break
    return first


def _rows(parts: Iterable[_Part]) -> Iterator[Row | Problem]:
    for part in parts:
        if isinstance(part, Run):
            yield from map(Row._make, part.records())
        else:
            yield part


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
        self.sheets = grid.sheets
        # Other sheets that fit `expect` as well as this one.
        self.unread_sheets = grid.unread_sheets
        # What was assumed or left out. Callers pass these on as warnings.
        self.notices = list(_notices(grid))
        parts = self._shape(grid)
        first = _first_parts(parts)
        # The first rows, for a look at the data that doesn't use up the stream.
        self.sample = [row for row in islice(_rows(first), HEAD_ROWS) if isinstance(row, Row)]
        self._parts = chain(first, parts)
        self._rows = _rows(self._parts)
        self._numbers = numerals.NumberReader([row.cells for row in self.sample], grid.separator)

    def _shape(self, grid: Grid) -> Iterator[_Part]:
        width = len(self.columns)
        header = self.columns if width > 1 else None
        for part in _without_total(grid.records):
            if isinstance(part, Run) and self._is_all_data(part):
                yield part
                continue
            for number, cells in part.records() if isinstance(part, Run) else [part]:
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

    def _is_all_data(self, run: Run) -> bool:
        """False if it may repeat the header."""
        name = max(self.columns, key=len)
        return run.width == len(self.columns) and name not in run.column(self.columns.index(name))

    def rows_or_problems(self) -> Iterator[Row | Problem]:
        """The rows, with a Problem in the place of each that is malformed."""
        return self._rows

    def count(self) -> int:
        """How many `rows_or_problems` would give. It uses up the stream."""
        return sum(part.height if isinstance(part, Run) else 1 for part in self._parts)

    def blocks(self, columns: Iterable[int]) -> Iterator[Block]:
        """These columns' cells, with no work for each row of a clean file. Or else iterate rows."""
        wanted = list(dict.fromkeys(columns))
        most = min(_BLOCK_ROWS, _BLOCK_CELLS // max(1, len(wanted)))
        block, size = Block([], {column: [] for column in wanted}, []), 0
        for part in self._parts:
            if isinstance(part, Problem):
                block.problems.append((len(block.numbers), part))
            elif isinstance(part, Row):
                block.numbers.append(part.number)
                for column, cells in block.cells.items():
                    cells.append(part.cells[column])
            else:
                block.numbers.extend(range(part.first, part.first + part.height))
                for column, cells in block.cells.items():
                    cells += part.column(column)
            size += _size(part)
            if len(block.numbers) + len(block.problems) >= most or size > _HELD_CHARACTERS:
                yield block
                block, size = Block([], {column: [] for column in wanted}, []), 0
        if block.numbers or block.problems:
            yield block

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows:
            if isinstance(row, Problem):
                raise row
            yield row

    @cached_property
    def _plain_names(self) -> list[list[str]]:
        return [list(map(normalise, names)) for names in (self.columns, self.descriptions)]

    def find(self, *aliases: str) -> int | None:
        """The column of the first alias that names one, or else that describes one."""
        for names, plain in zip((self.columns, self.descriptions), self._plain_names, strict=True):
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
