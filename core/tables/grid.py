"""What each format hands to `Table`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from core.errors import Problem

# A row's number as the user's editor shows it, with its cells or the reason it can't be read.
Record = tuple[int, list[str] | Problem]


class Run(NamedTuple):
    """Records that follow one another, of one width and none empty. They need no work each."""

    first: int
    rows: list[list[str]]


@dataclass
class Grid:
    columns: list[str]
    records: Iterator[Record | Run]
    descriptions: list[str] = field(default_factory=list)
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)
    preamble: list[list[str]] = field(default_factory=list)
    # None where the format stores numbers as numbers.
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    unread_sheets: list[str] = field(default_factory=list)
    # Those that hold something, above the header.
    skipped_rows: int = 0
    assumed_encoding: str | None = None
