"""Excel workbooks. Calamine holds a whole sheet in memory, so `sheet_size` comes first."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import BinaryIO

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.errors import Problem
from core.tables.grid import Grid, Record, as_text
from core.tables.header import Expect, extent, find_header, readable, split_header
from core.tables.limits import HEAD_ROWS, unreadable
from core.tables.names import normalise


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    """A cell merged down several rows, such as an id, is given in each of them."""
    if sheet.start is None:
        return
    merged_to: dict[int, dict[int, int]] = {}
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or ():
        if bottom > top and 0 <= column - sheet.start[1] < sheet.width:
            merged_to.setdefault(top, {})[column - sheet.start[1]] = bottom
    carried: dict[int, tuple[int, str]] = {}
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    for index, values in enumerate(rows):
        cells = [
            value.value if isinstance(value, CellError) else as_text(value) for value in values
        ]
        if not extent(cells):
            continue
        for column, (bottom, text) in carried.items():
            if index <= bottom:
                cells[column] = text
        for column, bottom in merged_to.get(index, {}).items():
            carried[column] = bottom, cells[column]
        yield index + 1, cells


def read_workbook(file: BinaryIO, expect: Expect, sheet: str | None) -> Grid:
    file.seek(0)
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            return _best_sheet(book, _sheet_names(book, sheet), expect)
    except CalamineError:
        raise unreadable("The workbook is damaged or has a password.") from None


def _sheet_names(book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    names = [sheet.name for sheet in sheets if normalise(sheet.name) == normalise(wanted)]
    if not names:
        raise Problem(422, "missing_sheet", "The workbook has no sheet of that name.", "/sheet")
    return [wanted] if wanted in names else names


def _best_sheet(book: CalamineWorkbook, names: list[str], expect: Expect) -> Grid:
    """The first sheet with most of the expected columns or, if none has any, the largest."""
    best, best_score, matches = None, (-1, 0), {}
    for name in names:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        records = _records(sheet)
        if not (head := list(islice(records, HEAD_ROWS))):
            continue
        header = find_header(readable(head), expect)
        if len(head) > header.position + 1:
            matches[name] = header.matches
        size = int(name in matches) if header.matches else sheet.height * sheet.width
        if (header.matches, size) > best_score:
            best, best_score = (
                split_header(head, records, header),
                (header.matches, size),
            )
            best.sheet = name
    if best is None:
        raise unreadable("The workbook has no rows.")
    best.unread_sheets = [n for n in matches if n != best.sheet and matches[n] == best_score[0]]
    return best
