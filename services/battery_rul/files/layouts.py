"""Rewrites the exports that are not one table as one. Rows keep their numbers."""

import csv
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import BinaryIO

from core.tables import normalise, unpacked
from core.tables.text import encoding_of, read_lines

Warn = Callable[[str, str], None]

_NOVONIX = re.compile(rb"\W{0,4}Summary\]")
_NEWARE_NESTED = re.compile(rb"\W{0,4}Cycle[^\r\n]*[\r\n]+([,;\t])\W?Step")
_RESTARTED = "The test was started {} times in this file. Only the last run was read."


def as_one_table(
    file: BinaryIO, encoding: str | None, warn: Warn, stack: ExitStack
) -> BinaryIO | None:
    """The rewritten file, in UTF-8. None if it needs no rewriting."""
    plain = stack.enter_context(unpacked(file))
    plain.seek(0)
    start = plain.read(2000).replace(b"\0", b"")
    nested = _NEWARE_NESTED.match(start)
    if not nested and not _NOVONIX.match(start):
        return None

    def lines() -> Iterator[str]:
        return stack.enter_context(closing(read_lines(plain, encoding_of(plain, encoding))))

    table = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    rows = _flattened(lines(), nested[1].decode()) if nested else _last_run(lines, warn)
    table.writelines(row.encode() for row in rows)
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


def _flattened(lines: Iterator[str], separator: str) -> Iterator[str]:
    """Neware indents steps under their cycle, and records under their step."""
    rows = ([*next(csv.reader([line], delimiter=separator)), "", ""] for line in lines)
    cycles, steps, records = (next(rows, ["", ""]) for _ in range(3))
    if records[0] or records[1]:  # An export without records: the cycles' own rows are the table.
        for row in (cycles, steps, records, *rows):
            yield (separator.join(row[: len(cycles) - 2]) if row[0] else "") + "\n"
        return
    names = list(map(normalise, steps))
    kind = next((names.index(one) for one in ("steptype", "stepname") if one in names), 1)
    yield "\n\n" + separator.join(["Cycle", "Step", "Step type", *records[2:-2]]) + "\n"
    cycle, step = "", ["", ""]
    for row in rows:
        if not row[0] and not row[1]:
            yield separator.join([cycle, *step, *row[2:-2]]) + "\n" if any(row) else "\n"
            continue
        if row[0]:  # A cycle's row may end with its first step.
            cycle, row = row[0], ["", *row[len(cycles) - 2 :]]
        if len(row) > kind and row[1]:
            step = [row[1], row[kind]]
        yield "\n"
