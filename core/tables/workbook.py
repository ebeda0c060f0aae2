"""Which of a workbook's sheets is the table."""

from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import Any, BinaryIO

from core.errors import Problem
from core.native import workbook
from core.tables.apart import Spool, read_apart
from core.tables.grid import Grid
from core.tables.header import Expect, find_header, first_records, readable, split_header
from core.tables.limits import unreadable

_ADVICE = (
    "A stray cell far from the table can do that: delete the rows and columns beyond it. "
    "Or choose one `sheet`, or save it as CSV."
)


def read_workbook(file: BinaryIO, expect: Expect, sheet: str | None, stack: ExitStack) -> Grid:
    """The first sheet with most of the expected columns or, if none has any, the largest."""
    best, best_score, matches, is_any = None, (-1, 0), {}, False
    with closing(read_apart(workbook.sheets, file, sheet, advice=_ADVICE)) as messages:
        names = next(messages)
        for (name, cells), spool in _spooled(messages, stack):
            is_any, records = True, iter(spool)
            if head := first_records(records):
                header = find_header(readable(head), expect)
                if len(head) > header.position + 1:
                    matches[name] = header.matches
                score = header.matches, int(name in matches) if header.matches else cells
                if score > best_score:
                    best, best_score = split_header(head, records, header), score
                    best.sheet, best.sheets = name, names
                    continue
            spool.close()
    if sheet is not None and not is_any:
        raise Problem(422, "missing_sheet", "The workbook has no sheet of that name.", "/sheet")
    if best is None:
        raise unreadable("The workbook has no rows.")
    best.unread_sheets = [n for n in matches if n != best.sheet and matches[n] == best_score[0]]
    return best


def _spooled(messages: Iterator[Any], stack: ExitStack) -> Iterator[tuple[workbook.Sheet, Spool]]:
    message = next(messages, None)
    while sheet := message:
        spool = Spool(stack)
        while isinstance(message := next(messages, None), bytes):
            spool.add(message)
        yield sheet, spool
