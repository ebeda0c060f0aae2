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
    width: int
    # Row after row.
    cells: list[str]

    @property
    def height(self) -> int:
        return len(self.cells) // self.width

    def column(self, place: int) -> list[str]:
        return self.cells[place :: self.width]

    def records(self) -> Iterator[tuple[int, list[str]]]:
        cells, width = self.cells, self.width
        return enumerate([cells[at : at + width] for at in range(0, len(cells), width)], self.first)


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
