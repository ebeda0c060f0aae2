"""SPSS (.sav, .zsav) and SAS transport (.xpt) files."""

from contextlib import ExitStack, closing
from typing import BinaryIO

from core.native.statistical import variables
from core.tables.apart import grid_parts, read_apart
from core.tables.grid import Grid

_CHUNK_CELLS = 2_000_000


def read_statistical(file: BinaryIO, kind: str, encoding: str | None, stack: ExitStack) -> Grid:
    messages = read_apart(
        variables,
        file,
        kind,
        encoding,
        _CHUNK_CELLS,
        advice="Save it as CSV.",
        preload=["pyreadstat"],
    )
    with closing(messages):
        records, described = grid_parts(messages, stack)
    return Grid(records=records, **described)
