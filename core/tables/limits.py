"""What the reader refuses, and how it says so. docs/files.md lists the same limits."""

from core.errors import Problem

MAX_INFLATED_BYTES = 1024**3
# Past this size, a file may not unpack to so many times the bytes read. Real ones stay far below.
UNCHECKED_INFLATED_BYTES = 128 * 1024**2
MAX_INFLATION = 300
MAX_JSON_ARRAY_CHARACTERS = 64_000_000
MAX_ARCHIVE_ENTRIES = 100_000
MAX_LINES = 20_000_000
MAX_COLUMNS = 5_000
MAX_ROW_CHARACTERS = 2_000_000
# The header must lie within this many rows of the top.
HEAD_ROWS = 400
HEAD_CHARACTERS = 500_000


def too_large(what: str, limit: int, unit: str) -> Problem:
    return Problem(413, "file_too_large", f"{what} is over the limit of {limit:,} {unit}.", "/file")


def unreadable(detail: str) -> Problem:
    return Problem(422, "unreadable_file", detail, "/file")


def bad_row(number: int, cause: str) -> Problem:
    return Problem(422, "invalid_row", f"Row {number} {cause}.", "/file")
