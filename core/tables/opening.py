"""Tell formats apart by their first bytes, never by the file's name."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, BinaryIO

from core.errors import Problem
from core.tables.delimited import read_delimited
from core.tables.grid import Grid
from core.tables.header import Expect
from core.tables.json_lines import read_json_document, read_json_lines
from core.tables.limits import (
    MAX_INFLATED_BYTES,
    MAX_INFLATION,
    MAX_JSON_ARRAY_CHARACTERS,
    UNCHECKED_INFLATED_BYTES,
    too_large,
    unreadable,
)
from core.tables.sheet_size import check_sheet_sizes
from core.tables.statistical import read_statistical
from core.tables.table import Table
from core.tables.text import encoding_of, read_lines
from core.tables.workbook import read_workbook

_DAMAGED = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    ValueError,  # From zipfile, for an offset that is out of range.
)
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
    source: Path | BinaryIO, *, expect: Expect = (), sheet: str | None = None
) -> Iterator[Table]:
    """Open a table for one pass. A stream must be seekable; it is read from 0 and left open.

    `expect` picks the header row and the sheet: column aliases, of which the row with the most
    wins, or a function that scores a row of names. Where nothing matches, the table's shape
    decides, and `Table.require` then says what is missing.
    """
    with ExitStack() as stack:
        file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
        try:
            grid = _read(_unpack(file, stack), expect, sheet, stack)
        except _DAMAGED:
            raise unreadable("The file is damaged or cut short.") from None
        yield Table(grid)


def first_bytes(file: BinaryIO) -> bytes:
    file.seek(0)
    start = file.read(64)
    file.seek(0)
    return start


def open_archive(file: BinaryIO) -> zipfile.ZipFile:
    """Open a zip of acceptable size. zipfile never inflates a member past what it declares."""
    archive = zipfile.ZipFile(file)
    if sum(member.file_size for member in archive.infolist()) > MAX_INFLATED_BYTES:
        raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise unreadable("The archive has a password.")
    return archive


def _unsupported() -> Problem:
    detail = "The file is not a table. Send CSV, TSV, xlsx, xls, JSON Lines, SPSS or SAS transport."
    return Problem(415, "unsupported_file", detail, "/file")


def _unpack(file: BinaryIO, stack: ExitStack) -> BinaryIO:
    """Inflate gzip, or a zip of one file (as Qualtrics sends), to an unlinked temporary file."""
    start = first_bytes(file)
    packed: IO[bytes] | gzip.GzipFile
    if start.startswith(b"\x1f\x8b"):
        packed = gzip.GzipFile(fileobj=file, mode="rb")
    elif start.startswith(b"PK\x03\x04"):
        archive = open_archive(file)
        files = [member for member in archive.infolist() if member.file_size]
        files = [m for m in files if not PurePosixPath(m.filename).name.startswith(".")]
        if len(files) != 1:
            return file
        packed = archive.open(files[0])
    else:
        return file
    plain = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    with packed:
        while block := packed.read(1 << 20):
            plain.write(block)
            if plain.tell() > MAX_INFLATED_BYTES:
                raise too_large("Unpacked, the file", MAX_INFLATED_BYTES, "bytes")
            if plain.tell() > max(UNCHECKED_INFLATED_BYTES, MAX_INFLATION * file.tell()):
                raise too_large("Unpacked, the file", MAX_INFLATION, "times its packed size")
    return plain


def _read(file: BinaryIO, expect: Expect, sheet: str | None, stack: ExitStack) -> Grid:
    start = first_bytes(file)
    if start.startswith(b"PK\x03\x04"):
        archive = open_archive(file)
        if "xl/workbook.xml" not in archive.namelist():
            raise _unsupported()
        check_sheet_sizes(archive)
        return read_workbook(file, expect, sheet)
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return read_workbook(file, expect, sheet)
    if start.startswith((b"$FL2", b"$FL3", b"HEADER RECORD*******LIB")):
        return read_statistical(file, "SPSS" if start.startswith(b"$") else "SAS", stack)
    if start.startswith(_OTHER_FORMATS):
        raise _unsupported()
    return _read_text(file, expect, stack)


def _read_text(file: BinaryIO, expect: Expect, stack: ExitStack) -> Grid:
    encoding = encoding_of(file)
    with closing(read_lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS)) as lines:
        top = "".join(line[:200] for line in islice(filter(str.strip, lines), 2)).lstrip()
    if "\0" in top[:4] or top.count("\0") > 4:
        raise _unsupported()
    if re.match(r'\{[ \t]*"', top):
        return read_json_lines(lambda: stack.enter_context(closing(read_lines(file, encoding))))
    if re.match(r'\[\s*[{\]]|\{\s*"', top):
        return read_json_document(read_lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS))
    return read_delimited(stack.enter_context(closing(read_lines(file, encoding))), expect)
