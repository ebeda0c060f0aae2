"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from core.errors import Problem
from core.tables.grid import Grid, Record
from core.tables.header import (
    Expect,
    extent,
    find_header,
    is_wordy,
    readable,
    split_header,
)
from core.tables.limits import (
    HEAD_ROWS,
    MAX_ROW_CHARACTERS,
    bad_row,
    too_large,
    unreadable,
)

# Stands in for the separator of a file with one column.
_NONE = "\x1f"
_SEPARATORS = "\t;,|"
_FENCE = re.compile(r"```(csv|tsv|text)?")  # Around a table that was copied from Markdown.
_HEAD_CHARACTERS = 500_000
_MAX_REREAD_LINES = 100_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class _Lines:
    """Feeds the csv module, and keeps the current row's lines in case its quotes are broken."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self._again: deque[str] = deque()
        self._reread = 0
        self.current: list[str] = []

    def __iter__(self) -> Iterator[str]:
        current, again, size = self.current, self._again, 0
        while line := again.popleft() if again else next(self._lines, ""):
            size = size + len(line) if current else len(line)
            if size > MAX_ROW_CHARACTERS:
                what = "A row (is a closing quote missing?)"
                raise too_large(what, MAX_ROW_CHARACTERS, "characters")
            current.append(line)
            yield line

    def keep_first(self) -> str:
        """Give up on a quoted cell: its later lines are rows of their own."""
        self._reread += len(self.current) - 1
        if self._reread > _MAX_REREAD_LINES:
            raise unreadable("Too many quotes in the file are never closed.")
        self._again.extendleft(reversed(self.current[1:]))
        return self.current[0].rstrip("\r\n")


def _parse(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)


def _mend(lines: _Lines, separator: str, number: int) -> list[str] | Problem:
    padding = re.compile(rf'" +(?={re.escape(separator)}|\r|$)')
    try:
        return next(_parse([padding.sub('"', line) for line in lines.current], separator))
    except csv.Error:
        line = lines.keep_first()
    if separator in ("\t", _NONE):  # Such files are often written without any quoting.
        return line.split(separator)
    return bad_row(number, "has a quote that is not closed, or not doubled inside a quoted cell")


def _with_leading_spaces(cells: list[str], lines: list[str], separator: str) -> list[str]:
    """`_parse` skips spaces to reach a quote. In an unquoted cell they are part of the text."""
    written = next(csv.reader(lines, delimiter=separator))
    if len(written) != len(cells):
        return cells
    pairs = zip(written, cells, strict=True)
    return [whole if whole.lstrip(" ") == cell else cell for whole, cell in pairs]


def _records(source: Iterator[str], separator: str, is_padded: bool = False) -> Iterator[Record]:
    lines = _Lines(source)
    current, number, gap = lines.current, 0, f"{separator} "
    while True:
        try:
            for cells in _parse(lines, separator):
                number += 1
                if not is_padded and (len(current) > 1 or gap in separator + current[0]):
                    cells = _with_leading_spaces(cells, current, separator)
                current.clear()
                if len(cells) == 1 and _FENCE.fullmatch(cells[0]):
                    continue
                if cells and (cells[0].strip() or extent(cells)):
                    yield number, cells
            return
        except csv.Error:
            number += 1
            mended = _mend(lines, separator, number)
            current.clear()
            if isinstance(mended, Problem) or extent(mended):
                yield number, mended


def _head_rows(head: list[str], separator: str) -> list[list[str]]:
    return readable(list(islice(_records(iter(head), separator), HEAD_ROWS)))


def _is_padded(head: list[str], separator: str, expect: Expect) -> bool:
    """Whether a space follows the separator as a matter of style, which the header shows."""
    rows = _head_rows(head, separator) if any(f"{separator} " in line for line in head) else []
    names = rows[find_header(rows, expect).position] if rows else []
    return any(name.startswith(" ") for name in names[1:])


def _judge(head: list[str], separator: str, expect: Expect) -> tuple[int, int, int]:
    """How well a separator explains the top of the file: more is better."""
    if not (rows := _head_rows(head, separator)):
        return -1, 0, 0
    header = find_header(rows, expect)
    names, table = rows[header.position], rows[header.position :]
    if separator == _NONE:
        return header.matches, 0, 1
    exact = sum(len(cells) == len(names) for cells in table)
    fitting = sum(len(cells) > 1 and extent(cells) <= len(names) for cells in table)
    convincing = header.matches or (is_wordy(names) and fitting >= 0.9 * len(table))
    if len(names) < 2 or (header.position and not convincing):
        return -1, 0, 0
    return header.matches, fitting, exact


def read_delimited(lines: Iterator[str], expect: Expect) -> Grid:
    head: list[str] = []
    size = filled = 0
    for line in lines:
        head.append(line)
        size += len(line)
        filled += not line.isspace()
        if filled > 2 * HEAD_ROWS or (size > _HEAD_CHARACTERS and len(head) > 2):
            break
    if declared := re.fullmatch(r'"?sep=([^"\s]|\t)"?\s*', head[0] if head else "", re.IGNORECASE):
        separator, head[0] = declared[1], "\n"
    else:
        present = [mark for mark in _SEPARATORS if any(mark in line for line in head)]
        separator = max([*present, _NONE], key=lambda mark: _judge(head, mark, expect))
    records = _records(chain(head, lines), separator, _is_padded(head, separator, expect))
    first = _first_records(records)
    if not (rows := readable(first)):
        raise unreadable("The file has no rows.")
    header = find_header(rows, expect)
    grid = split_header(first, records, header)
    grid.separator = separator
    return grid


def _first_records(records: Iterator[Record]) -> list[Record]:
    first, size = [], 0
    for record in islice(records, HEAD_ROWS):
        first.append(record)
        size += sum(map(len, record[1])) if isinstance(record[1], list) else 0
        if size > _HEAD_CHARACTERS and len(first) > 4:
            break
    return first
