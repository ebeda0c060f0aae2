"""JSON Lines, or one JSON array of objects. Keys are columns."""

from collections.abc import Callable, Iterable, Iterator

from pydantic_core import from_json

from core.tables.grid import Grid, Record, as_text
from core.tables.limits import (
    MAX_COLUMNS,
    MAX_JSON_ARRAY_CHARACTERS,
    bad_row,
    too_large,
    unreadable,
)

_Objects = Iterable[tuple[int, object]]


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
                yield number, [as_text(found.get(key)) for key in keys]
            else:
                yield (
                    number,
                    bad_row(number, "is not a JSON object, or nests over 200 deep"),
                )

    return Grid(list(keys), records())


def read_json_lines(lines: Callable[[], Iterator[str]]) -> Grid:
    return _grid(lambda: _each_line(lines()))


def read_json_document(lines: Iterator[str]) -> Grid:
    objects = _whole(lines)
    return _grid(lambda: objects)
