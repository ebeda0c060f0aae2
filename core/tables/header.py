"""Find the header among titles and metadata, and fold in units and question rows below it."""

import re
import statistics
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, zip_longest

from core.names import normalise
from core.tables.grid import Grid, Record, Run
from core.tables.limits import HEAD_CHARACTERS, HEAD_ROWS
from core.tables.numerals import is_number

# Column names to look for, or a function that scores a row as the header (0 or False: it isn't).
Expect = Collection[str] | Callable[[list[str]], int]

_UNIT = re.compile(
    r"[\[(].{0,20}[\])]|-|%|#|[°º]?[CFK]|℃|deg ?C|sec|min|hrs?|days?|years?|cycles?|points?|"
    r"[kmµμu]?([AW][.·]?h|[AVWsgΩ]|ohms?)(/\w{1,3})?|h",
    re.IGNORECASE,
)
_RULE = re.compile(r"[-=_+:| ]*")
_LONGEST_NAME = 1000
_CELLS_JUDGED = 60


@dataclass(frozen=True)
class Header:
    position: int
    matches: int


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last that holds something."""
    size = len(cells)
    while size and not cells[size - 1].strip():
        size -= 1
    return size


def _filled(cells: Sequence[str]) -> list[str]:
    return [text for cell in cells if (text := cell.strip())]


def is_wordy(cells: Sequence[str]) -> bool:
    filled = _filled(cells)[:_CELLS_JUDGED]
    return 2 * sum(map(is_number, filled)) < len(filled)


def _by_shape(rows: Sequence[list[str]]) -> int:
    """The first row of words that is as wide as the data."""
    width = statistics.median_low(extent(cells) for cells in rows[len(rows) // 2 :])
    wide = [position for position, cells in enumerate(rows) if extent(cells) >= width]
    for position in wide:
        filled = _filled(rows[position])
        is_note = filled[0].startswith("# ") or (len(filled) <= 2 and filled[0].endswith(":"))
        if is_note or 2 * len(filled) < width or (len(filled) == 1 < width - 1):
            continue
        if is_wordy(filled):
            return position
        break
    # Rows that are wider than their header, or a header of numbers.
    return 0 if len(_filled(rows[0])) > 1 else wide[0]


def count_matches(cells: Sequence[str], expect: Expect) -> int:
    names = [cell.strip()[:_LONGEST_NAME] for cell in cells]
    if callable(expect):
        return int(expect(names))
    return len(set(map(normalise, expect)) & set(map(normalise, names))) if expect else 0


def find_header(rows: Sequence[list[str]], expect: Expect) -> Header:
    """Choose among the first rows, none of them empty."""
    shaped = _by_shape(rows)
    best = Header(shaped, count_matches(rows[shaped], expect))
    if not expect:
        return best
    width = len(_filled(rows[shaped]))
    for position, cells in enumerate(rows):
        if not is_wordy(cells) or (matches := count_matches(cells, expect)) <= best.matches:
            continue
        # One familiar word far down a table is a value, not a column's name.
        is_value = position > shaped + 5 and len(_filled(cells)) <= width
        if matches > 1 or not is_value:
            best = Header(position, matches)
    return best


def _is_units(cells: list[str], below: list[str]) -> bool:
    filled = _filled(cells)
    units = [cell for cell in filled if _UNIT.fullmatch(cell)]
    if any(map(is_number, filled)) or 2 * len(units) <= len(filled):
        return False
    over_numbers = {a.strip() for a, b in zip(cells, below, strict=False) if is_number(b)}
    # Dashes beside an id are missing values.
    return set(filled) == {"-"} or bool(over_numbers.intersection(units) - {"-"})


def _is_second_header(names: list[str], cells: list[str], below: list[str]) -> bool:
    """Qualtrics repeats names in words; SurveyMonkey names a matrix's rows under its question."""
    if any('{"ImportId"' in cell for cell in below):
        return True
    if len(names) < 2 or any(map(is_number, cells)):
        return False
    pairs = [(name, cell.strip()) for name, cell in zip_longest(names, cells, fillvalue="")]
    repeats = sum(bool(name) and normalise(name) == normalise(cell) for name, cell in pairs)
    continues = not pairs[0][1] and any(cell and not name for name, cell in pairs)
    return repeats > 1 or continues


def split_header(head: list[Record], rest: Iterator[Record | Run], header: Header) -> Grid:
    """Turn a file's first records, none of them empty, and the rest into columns and data."""
    rows = readable(head)
    names = [cell.strip() for cell in rows[header.position]]
    descriptions: list[str] = []
    taken = header.position + 1
    while taken < min(len(rows), header.position + 4):
        cells, below = rows[taken], rows[taken + 1] if taken + 1 < len(rows) else []
        second = [cell.strip() for cell in cells]
        if any('{"ImportId"' in cell for cell in cells) or _is_rule(cells):
            pass
        elif _is_units(cells, below):
            descriptions = descriptions or names
            units = [unit.strip("[]()-") for unit in second]
            names = [f"{n} ({u})" if u else n for n, u in zip_longest(names, units, fillvalue="")]
        elif not descriptions and _is_second_header(names, cells, below):
            descriptions = second
            names = [name or lower for name, lower in zip_longest(names, second, fillvalue="")]
        else:
            break
        taken += 1
    numbers = [index for index, (_, found) in enumerate(head) if isinstance(found, list)]
    data = chain(head[numbers[taken - 1] + 1 :], rest)
    above = rows[: header.position]
    return Grid(names, data, descriptions, preamble=above, skipped_rows=numbers[header.position])


def _is_rule(cells: list[str]) -> bool:
    return all(_RULE.fullmatch(cell) and len(cell) > 2 for cell in _filled(cells))


def first_records(records: Iterator[Record]) -> list[Record]:
    """Those among which the header must be."""
    first, size = [], 0
    for record in islice(records, HEAD_ROWS):
        first.append(record)
        size += sum(map(len, record[1])) if isinstance(record[1], list) else 0
        if size > HEAD_CHARACTERS and len(first) > 4:
            break
    return first


def readable(records: Sequence[Record]) -> list[list[str]]:
    return [cells for _, cells in records if isinstance(cells, list)]
