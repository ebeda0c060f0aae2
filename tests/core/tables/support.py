import io

import pytest
import xlsxwriter

from core.errors import Problem
from core.tables import open_table


def opened(data, **options):
    return open_table(io.BytesIO(data.encode() if isinstance(data, str) else data), **options)


def read(data, **options):
    """The header, then every row."""
    with opened(data, **options) as table:
        return [table.columns, *(row.cells for row in table)]


def refusal(data, **options):
    with pytest.raises(Problem) as caught:
        read(data, **options)
    return caught.value


def workbook(**sheets):
    """Each sheet is a list of rows, or a function that writes it."""
    saved = io.BytesIO()
    with xlsxwriter.Workbook(saved, {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if callable(rows):
                rows(sheet, book)
                continue
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return saved.getvalue()
