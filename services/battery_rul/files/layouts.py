"""Rewrites the exports that are not one table as one. Rows keep their numbers."""

import codecs
import csv
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, islice, repeat
from typing import BinaryIO

from core.tables import normalise, unpacked
from core.tables.text import encoding_of, read_lines

Warn = Callable[[str, str], None]

_NOVONIX = re.compile(rb"\W{0,4}Summary\]")
_NEWARE_NESTED = re.compile(
    rb'(?:^|[\r\n])\W{0,4}Cycle[^\r\n]*[\r\n](?:[^\w\r\n]*+[\r\n])*+[ "]*([,;\t])[ "]*Step', re.I
)
_RESTARTED = "The test was started {} times in this file. Only the last run was read."


def as_one_table(
    file: BinaryIO, encoding: str | None, warn: Warn, stack: ExitStack
) -> BinaryIO | None:
    """The rewritten file, in UTF-8. None if it needs no rewriting."""
    plain = stack.enter_context(unpacked(file))
    plain.seek(0)
    start = plain.read(2000).replace(b"\0", b"")
    nested = _NEWARE_NESTED.search(start)
    if not nested and not _NOVONIX.match(start):
        return None

    def lines() -> Iterator[str]:
        return stack.enter_context(closing(read_lines(plain, encoding_of(plain, encoding))))

    table = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    text = codecs.getwriter("utf-8")(table)
    if nested:
        separator = nested[1].decode()
        csv.writer(text, delimiter=separator).writerows(_flattened(lines(), separator))
    else:
        for line in _last_run(lines, warn):
            text.write(line)
    return table


def _last_run(lines: Callable[[], Iterator[str]], warn: Warn) -> Iterator[str]:
    """Novonix writes its summary, protocol and `[Data]` again whenever a test is started anew."""
    starts = [at for at, line in enumerate(lines()) if line.startswith("[Data]")]
    if len(starts) > 1:
        warn("test_restarted", _RESTARTED.format(len(starts)))
    first = starts[-1] + 1 if starts else 0
    yield "\n" * first
    data = islice(lines(), first, None)
    yield next(data, "").replace("Capacity", "Net capacity", 1)
    yield from data


def _flattened(lines: Iterator[str], separator: str) -> Iterator[list[str]]:
    """Neware indents steps under their cycle, and records under their step."""
    parsed = (
        next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines
    )
    rows = ([*map(str.strip, cells), "", ""] for cells in parsed)
    cycles = steps = records = ["", ""]
    above = 0
    for row in rows:
        if any(row):
            cycles, steps, records = steps, records, row
        if normalise(cycles[0]).startswith("cycle") and not steps[0]:
            break
        above += 1
    width = max((at for at, name in enumerate(cycles, 1) if name), default=0)
    if records[0] or records[1]:  # An export without records: the cycles' own rows are the table.
        yield from repeat([], above - 1)
        yield from (row[:width] if row[0] else [] for row in chain([cycles, records], rows))
        return
    names = list(map(normalise, steps))
    kind = next((names.index(one) for one in ("steptype", "stepname") if one in names), 1)
    yield from repeat([], above)
    yield ["Cycle", "Step", "Step type", *records[2:-2]]
    cycle, step = "", ["", ""]
    for row in rows:
        if not row[0] and not row[1]:
            yield [cycle, *step, *row[2:-2]] if any(row) else []
            continue
        if row[0]:  # A cycle's row may end with its first step.
            cycle, row = row[0], ["", *row[width:]]
        if len(row) > kind and row[1]:
            step = [row[1], row[kind]]
        yield []
