"""Excel workbooks. Calamine holds a whole sheet, from its first filled cell to its last."""

from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from core.names import normalise
from core.native.cells import Damaged, as_text, packets


class Sheet(NamedTuple):
    name: str
    cells: int


def sheets(file: BinaryIO, wanted: str | None) -> Iterator[list[str] | Sheet | bytes]:
    """The visible sheets' names, and then each sheet that may be the one, with its packets."""
    try:
        with CalamineWorkbook.from_filelike(file) as book:
            every = [one for one in book.sheets_metadata if one.typ == SheetTypeEnum.WorkSheet]
            names = [one.name for one in every if one.visible == SheetVisibleEnum.Visible]
            yield names
            if wanted is not None:
                names = [one.name for one in every if normalise(one.name) == normalise(wanted)]
            for name in [wanted] if wanted in names else names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=True)
                yield Sheet(name, sheet.height * sheet.width)
                yield from packets(_records(sheet))
                del sheet  # Before the next is loaded.
    except CalamineError as error:
        if str(error).startswith("Cell limit"):
            raise MemoryError from None
        raise Damaged("The workbook is damaged or has a password.") from None


def _records(sheet: CalamineSheet) -> Iterator[tuple[int, list[str]]]:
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
        if values.count("") == len(values):
            continue
        cells = [
            value.value if isinstance(value, CellError) else as_text(value) for value in values
        ]
        if not any(map(str.strip, cells)):
            continue
        for column, (bottom, text) in carried.items():
            if index <= bottom:
                cells[column] = text
        for column, bottom in merged_to.get(index, {}).items():
            carried[column] = bottom, cells[column]
        yield index + 1, cells
