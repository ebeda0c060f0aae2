"""Results as JSON Lines, CSV, TSV or a workbook, in flat memory."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO

from core.refusal import Refusal
from core.results.blocks import ResultBlock, as_json_lines
from core.results.rows import Cell, Layout, Remembered

# The blocks are read twice. The texts are the warnings about the whole batch.
Writer = Callable[[Iterable[ResultBlock], Sequence[str], BinaryIO], None]

_EXCEL_ROWS = 1_048_576
_EXCEL_CELL_CHARACTERS = 32_767
_CUT = " [cut to Excel's limit: CSV has it whole]"
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_SIGNED_NUMBER = re.compile(r"-[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
# One that Excel shows as it was written: no leading or trailing zero, and few enough digits.
_PLAIN_NUMBER = re.compile(r"(?=.{1,11}$)(0|-?[1-9][0-9]*|-?(0|[1-9][0-9]*)\.[0-9]*[1-9])")
# In cells joined by NUL, whatever may call for quotes or a guard.
_CAREFUL = re.compile(r'[",\t\r\n]|\0[\s=+\-@＝＋－＠]')


def _write_json_lines(blocks: Iterable[ResultBlock], _: Sequence[str], file: BinaryIO) -> None:
    for block in blocks:
        file.write(as_json_lines(block))


def _field(separator: str, cell: Cell) -> str:
    if not isinstance(cell, str):
        return "" if cell is None else str(cell)
    if _FORMULA.match(cell) and not _SIGNED_NUMBER.fullmatch(cell):
        cell = f"'{cell}"
    if separator in cell or '"' in cell or "\n" in cell or "\r" in cell:
        return '"' + cell.replace('"', '""') + '"'
    return cell


def _write_delimited(
    separator: str, blocks: Iterable[ResultBlock], warnings: Sequence[str], file: BinaryIO
) -> None:
    """The csv module would spell a result again for each row that has it."""
    field = partial(_field, separator)

    def line(cells: Iterable[Cell]) -> str:
        return separator.join(map(field, cells)) + "\r\n"

    def fields(cells: Sequence[Cell]) -> Iterable[str]:
        if isinstance(cells, range):
            return map(str, cells)
        texts = ["" if cell is None else f"{cell}" for cell in cells]
        is_plain = "".join(texts).isalnum() or not _CAREFUL.search("\0".join(["", *texts]))
        return texts if is_plain else map(field, cells)

    layout = Layout(blocks, warnings)
    line_ends = Remembered(lambda outcome: line(layout.outcome_cells(outcome)))
    file.write(line(layout.header()).encode())
    for block in blocks:
        labels, kept = layout.own_columns(block)
        ends = map([line_ends[one] for one in block["outcomes"]].__getitem__, block["codes"])
        rows = zip(*map(fields, labels + kept), ends, strict=True)
        file.write("".join(map(separator.join, rows)).encode())


def _write_workbook(blocks: Iterable[ResultBlock], warnings: Sequence[str], file: BinaryIO) -> None:
    import xlsxwriter

    layout = Layout(blocks, warnings)
    if layout.count >= _EXCEL_ROWS:
        raise Refusal("The results have more rows than a workbook can hold. Ask for CSV.")
    with (
        _unwrapping(xlsxwriter.exceptions.FileCreateError),
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        sheet = book.add_worksheet("Results")
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, book.add_format({"bold": True}))

        def write(row: int, cells: Iterable[Cell]) -> None:
            for column, cell in enumerate(cells):
                if isinstance(cell, str):
                    if cell:
                        sheet.write_string(row, column, _fitting_a_cell(cell))
                elif cell is not None:
                    sheet.write(row, column, cell)

        write(row := 0, layout.header())
        for block in blocks:
            labels, kept = layout.own_columns(block)
            outcomes = list(map(layout.outcome_cells, block["outcomes"]))
            typed = [map(_number_if_plain, cells) for cells in kept]
            for code, *own in zip(block["codes"], *labels, *typed, strict=True):
                write(row := row + 1, own + outcomes[code])


@contextmanager
def _unwrapping(wrapper: type[Exception]) -> Iterator[None]:
    """So that a full disk is an OSError, as it is for any other format."""
    try:
        yield
    except wrapper as error:
        raise error.args[0] from None


def _number_if_plain(cell: Cell) -> Cell:
    return float(cell) if isinstance(cell, str) and _PLAIN_NUMBER.fullmatch(cell) else cell


def _fitting_a_cell(text: str) -> str:
    if len(text) >= _EXCEL_CELL_CHARACTERS:
        return text[: _EXCEL_CELL_CHARACTERS - len(_CUT)] + _CUT
    # XlsxWriter takes a string between <r> and </r> for markup.
    return f"{text} " if text.endswith("</r>") else text


WRITERS: dict[str, Writer] = {
    "csv": partial(_write_delimited, ","),
    "tsv": partial(_write_delimited, "\t"),
    "xlsx": _write_workbook,
    "jsonl": _write_json_lines,
}
