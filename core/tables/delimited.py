"""CSV and its relatives."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat

from core.errors import Problem
from core.tables.grid import Grid, Record, Run
from core.tables.header import (
    Expect,
    extent,
    find_header,
    first_records,
    is_wordy,
    readable,
    split_header,
)
from core.tables.limits import (
    HEAD_CHARACTERS,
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
_MAX_REREAD_LINES = 100_000

csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))


class _Lines:
    """Feeds the csv module, and keeps the current row's lines in case its quotes are broken."""

    def __init__(self, head: list[str], blocks: Iterable[list[str]] = ()) -> None:
        self.blocks = iter(blocks)
        self.pending = deque(head)
        self.current: list[str] = []
        self.rows_read = 0
        self._reread = 0

    def __iter__(self) -> Iterator[str]:
        current, pending, size = self.current, self.pending, 0
        while True:
            if not pending:
                pending.extend(next(self.blocks, ()))
                if not pending:
                    return
            line = pending.popleft()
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
        self.pending.extendleft(reversed(self.current[1:]))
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


def _records(lines: _Lines, separator: str, is_padded: bool = False) -> Iterator[Record]:
    current, gap = lines.current, f"{separator} "
    while True:
        try:
            for cells in _parse(lines, separator):
                lines.rows_read += 1
                if not is_padded and (len(current) > 1 or gap in separator + current[0]):
                    cells = _with_leading_spaces(cells, current, separator)
                current.clear()
                if len(cells) == 1 and _FENCE.fullmatch(cells[0]):
                    continue
                if cells and (cells[0].strip() or extent(cells)):
                    yield lines.rows_read, cells
            return
        except csv.Error:
            lines.rows_read += 1
            mended = _mend(lines, separator, lines.rows_read)
            current.clear()
            if isinstance(mended, Problem) or extent(mended):
                yield lines.rows_read, mended


def _as_run(first: int, block: list[str], separator: str, is_padded: bool) -> Run | None:
    """The block's rows, unless any needs the care of `_records`."""
    text = "".join(block)
    if "```" in text or (' "' in text and not is_padded and _has_padded_quote(text, separator)):
        return None
    if is_padded or '"' in text:
        try:
            rows = list(
                csv.reader(block, delimiter=separator, skipinitialspace=is_padded, strict=True)
            )
        except csv.Error:
            return None
        widths, cells = set(map(len, rows)), list(chain.from_iterable(rows))
    else:  # Splitting is four times as fast, as it makes no list for each row.
        widths = {count + 1 for count in set(map(str.count, block, repeat(separator)))}
        text = text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        cells = text.replace("\n", separator).split(separator)
    if len(widths) > 1 or not cells:
        return None
    run = Run(first, widths.pop(), cells)
    is_filled = all(map(str.strip, run.column(0))) or all(extent(row) for _, row in run.records())
    return run if is_filled else None


def _has_padded_quote(text: str, separator: str) -> bool:
    return bool(re.search(rf'[\r\n{re.escape(separator)}] +"', f"\n{text}"))


def _in_runs(
    lines: _Lines, records: Iterator[Record], separator: str, is_padded: bool
) -> Iterator[Record | Run]:
    """The same as `records`, with each clean block as a whole."""
    while True:
        while not lines.pending and (block := next(lines.blocks, None)):
            if run := _as_run(lines.rows_read + 1, block, separator, is_padded):
                yield run
                lines.rows_read += run.height
            else:
                lines.pending.extend(block)
        if (record := next(records, None)) is None:
            return
        yield record


def _head_rows(head: list[str], separator: str) -> list[list[str]]:
    return readable(list(islice(_records(_Lines(head), separator), HEAD_ROWS)))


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


def _head(lines: list[str], blocks: Iterator[list[str]]) -> list[str]:
    """Enough of the top to judge by. `lines` gets these, and the rest of their blocks."""
    head: list[str] = []
    size = filled = 0
    for block in blocks:
        lines += block
        for line in block:
            head.append(line)
            size += len(line)
            filled += not line.isspace()
            if filled > 2 * HEAD_ROWS or (size > HEAD_CHARACTERS and len(head) > 2):
                return head
    return head


def read_delimited(blocks: Iterator[list[str]], expect: Expect) -> Grid:
    taken: list[str] = []
    head = _head(taken, blocks)
    if declared := re.fullmatch(r'"?sep=([^"\s]|\t)"?\s*', head[0] if head else "", re.IGNORECASE):
        separator = declared[1]
        head[0] = taken[0] = "\n"
    else:
        present = [mark for mark in _SEPARATORS if any(mark in line for line in head)]
        separator = max([*present, _NONE], key=lambda mark: _judge(head, mark, expect))
    lines, is_padded = _Lines(taken, blocks), _is_padded(head, separator, expect)
    records = _records(lines, separator, is_padded)
    first = first_records(records)
    if not (rows := readable(first)):
        raise unreadable("The file has no rows.")
    header = find_header(rows, expect)
    grid = split_header(first, _in_runs(lines, records, separator, is_padded), header)
    grid.separator = separator
    return grid
