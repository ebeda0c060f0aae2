"""JSON Lines, or one JSON array of objects. Keys are columns."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from typing import BinaryIO, cast

from pydantic_core import from_json, to_json

from core.native.cells import as_text, packets
from core.tables.apart import grid_parts, read_apart
from core.tables.grid import Grid, Record
from core.tables.limits import (
    MAX_COLUMNS,
    MAX_JSON_ARRAY_CHARACTERS,
    bad_row,
    too_large,
    unreadable,
)
from core.tables.text import read_lines

_Objects = Iterable[tuple[int, object]]
# A document is parsed whole, into thirty times its size at worst. A larger one needs a child.
_HARMLESS_BYTES = 256 * 1024


def _cell(value: object) -> str:
    if isinstance(value, list | dict):
        return to_json(value, inf_nan_mode="null").decode()
    return as_text(value)


def _each_line(lines: Iterator[str]) -> _Objects:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield (
                    number,
                    from_json(line.rstrip().removesuffix(","), cache_strings=False),
                )
            except ValueError:
                yield number, None


def _whole(lines: Iterator[str]) -> _Objects:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > MAX_JSON_ARRAY_CHARACTERS:
            raise too_large(
                "A JSON array (use JSON Lines)", MAX_JSON_ARRAY_CHARACTERS, "characters"
            )
    try:
        document = from_json("".join(parts), cache_strings=False)
    except ValueError as error:
        raise unreadable(f"The file is not valid JSON: {error}.") from None
    return list(enumerate(document if isinstance(document, list) else [document], 1))


def _grid(objects: Callable[[], _Objects]) -> Grid:
    # A key may first appear on the last line, so the columns take a pass of their own.
    keys: dict[str, None] = {}
    for _, found in objects():
        if isinstance(found, dict) and not found.keys() <= keys.keys():
            keys.update(dict.fromkeys(found))
            if len(keys) > MAX_COLUMNS:
                raise too_large("The table", MAX_COLUMNS, "columns")
    if not keys:
        raise unreadable("The file holds no JSON object. Write one object on each line.")

    def records() -> Iterator[Record]:
        for number, found in objects():
            if isinstance(found, dict):
                yield number, [_cell(found.get(key)) for key in keys]
            else:
                yield (
                    number,
                    bad_row(number, "is not a JSON object, or nests over 200 deep"),
                )

    return Grid(list(keys), records())


def read_json_lines(lines: Callable[[], Iterator[str]]) -> Grid:
    return _grid(lambda: _each_line(lines()))


def read_json_document(file: BinaryIO, encoding: str, stack: ExitStack) -> Grid:
    if file.seek(0, os.SEEK_END) <= _HARMLESS_BYTES:
        return _document(file, encoding)
    advice = "Write one object on each line (JSON Lines)."
    with closing(read_apart(_document_packets, file, encoding, advice=advice)) as messages:
        records, columns = grid_parts(messages, stack)
    return Grid(columns, records)


def _document(file: BinaryIO, encoding: str) -> Grid:
    objects = _whole(read_lines(file, encoding, MAX_JSON_ARRAY_CHARACTERS))
    return _grid(lambda: objects)


def _document_packets(file: BinaryIO, encoding: str) -> Iterator[list[str] | bytes]:
    grid = _document(file, encoding)
    yield grid.columns
    yield from packets(cast(Iterator[Record], grid.records))
