"""A report as a workbook: a sheet for each section, with figures as numbers."""

import io
import re
import textwrap
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import xlsxwriter

from core.errors import Problem
from core.reports import Group, Picture, Report, ReportTable, Text
from services.depression_phq9.documents.numbers import Printed, number

_MOST_ROWS = 1_048_576
_LINE_CHARACTERS = 110
_ROWS_PER_INCH = 4.8
_WIDEST, _WIDEST_NAME = 45, 26
_FILTERED_FROM = 30  # Rows.


def workbook(report: Report) -> bytes:
    file = io.BytesIO()
    # Otherwise XlsxWriter puts the cells in temporary files that have names.
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"title": report.title})
        style = cache(lambda **properties: book.add_format(properties))
        sheet = _Sheet(book.add_worksheet("Summary"), style, report.title)
        for part in report.parts:
            if isinstance(part, Text) and part.level == 2:
                name = re.sub(r"[][:*?/\\]", "", part.text)[:31]
                sheet = _Sheet(book.add_worksheet(name), style, part.text)
            elif isinstance(part, Text):
                sheet.add_text(part.text, bold=part.kind != "paragraph")
            elif isinstance(part, Picture):
                sheet.add_picture(part)
            else:
                sheet.add_table(part)
    return file.getvalue()


class _Sheet:
    def __init__(self, sheet: Any, style: Any, title: str) -> None:
        self._sheet, self._style, self._row = sheet, style, 0
        self._widths: dict[int, int] = {}
        sheet.hide_gridlines(2)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        self.add_text(title, bold=True, font_size=14)

    def add_text(self, text: str, gap: int = 1, **look: Any) -> None:
        for line in textwrap.wrap(text, _LINE_CHARACTERS):
            self._write(0, line, self._style(**look))
            self._row += 1
        self._row += gap

    def add_picture(self, part: Picture) -> None:
        self.add_text(part.caption, gap=0, bold=True)
        options = {"image_data": io.BytesIO(part.image), "description": part.caption}
        self._sheet.insert_image(self._row, 0, "figure.png", options | {"object_position": 2})
        self._row += round(part.height * _ROWS_PER_INCH) + 2

    def add_table(self, part: ReportTable) -> None:
        if self._row + len(part.rows) + 20 > _MOST_ROWS:
            detail = "The result has more rows than a workbook can hold. Ask for JSON."
            raise Problem(413, "file_too_large", detail, "/format")
        self.add_text(part.caption, gap=0, bold=True)
        header, *rows = _with_intervals_apart(part)
        words = ReportTable(header, rows, "", "").word_columns
        sides = ["left" if at in words else "right" for at in range(len(header))]
        if len(rows) >= _FILTERED_FROM and not part.is_grouped:
            self._sheet.autofilter(self._row, 0, self._row + len(rows), len(header) - 1)
        for at, name in enumerate(header):
            look = self._style(bold=True, top=1, bottom=1, text_wrap=True, align=sides[at])
            self._write(at, name, look)
            longest = max(map(len, [name[:_WIDEST_NAME], *(row[at] for row in rows)]), default=0)
            self._widths[at] = max(self._widths.get(at, 11), min(longest + 3, _WIDEST))
            self._sheet.set_column(at, at, self._widths[at])
        grouped = part.is_grouped
        for position, cells in enumerate(rows, start=1):
            self._row += 1
            for at, cell in enumerate(cells):
                look = self._style(
                    align=sides[at],
                    bottom=int(position == len(rows)),
                    bold=isinstance(cell, Group),
                    indent=int(grouped and not at and not isinstance(cell, Group)),
                    num_format=_number_format(cell),
                    text_wrap=len(cell) > _WIDEST and at < len(cells) - 1,
                )
                self._write(at, cell, look)
        self._row += 1
        self.add_text(part.note, italic=True)

    def _write(self, column: int, cell: str, look: Any) -> None:
        if isinstance(cell, Printed) and cell.values[0] is not None:
            self._sheet.write_number(self._row, column, cell.values[0], look)
        elif cell:
            # Never `write`, which makes formulas. And text in <r> and </r> is taken for markup.
            text = f"{cell} " if cell.endswith("</r>") else cell
            self._sheet.write_string(self._row, column, text, look)
        else:
            self._sheet.write_blank(self._row, column, None, look)


def _number_format(cell: str) -> str:
    if not isinstance(cell, Printed):
        return "General"
    return '[<0.001]"<0.001";0.000' if cell[0] == "<" else f"#,##0.{'0' * cell.digits}".rstrip(".")


def _with_intervals_apart(part: ReportTable) -> Iterator[list[str]]:
    """The header, then the rows. An interval's ends get columns of their own."""
    split = {at for row in part.rows for at, cell in enumerate(row) if _is_interval(cell)}

    def spread(cells: Sequence[str], ends: Sequence[str]) -> Iterator[str]:
        for at, cell in enumerate(cells):
            if isinstance(cell, Printed) and _is_interval(cell):
                yield from (number(value, cell.digits) for value in cell.values)
            else:
                yield from (cell, *ends) if at in split else (cell,)

    names = [name.removesuffix(" (95% CI)") for name in part.header]
    yield list(spread(names, ("95% CI from", "95% CI to")))
    yield from (list(spread(row, ("", ""))) for row in part.rows) if split else part.rows


def _is_interval(cell: str) -> bool:
    return isinstance(cell, Printed) and len(cell.values) > 1
