"""Tell formats apart by their first bytes, never by the file's name."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from core.errors import Problem
from core.tables.archives import ZIP_START, first_bytes, open_archive, refusing_damage, unpacked
from core.tables.delimited import read_delimited
from core.tables.grid import Grid
from core.tables.header import Expect
from core.tables.json_lines import read_json_document, read_json_lines
from core.tables.limits import MAX_JSON_ARRAY_CHARACTERS
from core.tables.statistical import read_statistical
from core.tables.table import Table
from core.tables.text import assumed_encoding, encoding_of, read_blocks, read_lines
from core.tables.workbook import read_workbook

__all__ = ["first_bytes", "open_archive", "open_table"]

_OTHER_FORMATS = (
    b"%PDF",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"PAR1",
    b"SQLite format",
    b"\x1f\x8b",
    b"7z\xbc",
)


@contextmanager
def open_table(
    source: Path | BinaryIO,
    *,
    expect: Expect = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> Iterator[Table]:
    """Open a table for one pass. A stream must be seekable; it is read from 0 and left open.

    `expect` picks the header row and the sheet: column aliases, of which the row with the most
    wins, or a function that scores a row of names. Where nothing matches, the table's shape
    decides, and `Table.require` then says what is missing.
    """
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        file = stack.enter_context(unpacked(file))
        with refusing_damage():
            grid = _read(file, expect, sheet, encoding, stack)
        yield Table(grid)


def _unsupported() -> Problem:
    detail = "The file is not a table. Send CSV, TSV, xlsx, xls, JSON Lines, SPSS or SAS transport."
    return Problem(415, "unsupported_file", detail, "/file")


def _read(
    file: BinaryIO, expect: Expect, sheet: str | None, encoding: str | None, stack: ExitStack
) -> Grid:
    start = first_bytes(file)
    if start.startswith(ZIP_START):
        if "xl/workbook.xml" not in open_archive(file).namelist():
            raise _unsupported()
        return read_workbook(file, expect, sheet, stack)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(file, expect, sheet, stack)
    if start.startswith((b"$FL2", b"$FL3", b"HEADER RECORD*******LIB")):
        return read_statistical(file, "SPSS" if start.startswith(b"$") else "SAS", encoding, stack)
    if start.startswith(_OTHER_FORMATS):
        raise _unsupported()
    found = encoding_of(file, encoding)
    grid = _read_text(file, found, expect, stack)
    grid.assumed_encoding = assumed_encoding(found, encoding)
    return grid


def _read_text(file: BinaryIO, encoding: str, expect: Expect, stack: ExitStack) -> Grid:
    with closing(read_lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS)) as lines:
        top = "".join(line[:200] for line in islice(filter(str.strip, lines), 2)).lstrip()
    if "\0" in top[:4] or top.count("\0") > 4:
        raise _unsupported()
    if re.match(r'\{[ \t]*"', top):
        return read_json_lines(lambda: stack.enter_context(closing(read_lines(file, encoding))))
    if re.match(r'\[\s*[{\]]|\{\s*"', top):
        return read_json_document(file, encoding, stack)
    return read_delimited(stack.enter_context(closing(read_blocks(file, encoding))), expect)
