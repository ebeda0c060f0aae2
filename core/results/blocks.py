"""Many lines of a batch, by column. A result that recurs is spelled, sent and parsed only once."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from json.encoder import encode_basestring
from typing import Any, TypedDict


class ResultBlock(TypedDict):
    index: int
    # `id`, `row` and, where there are several files, `file`.
    labels: dict[str, list[Any]]
    kept: dict[str, list[str | None]]
    # Each is JSON text: {"result": ...} or {"error": ...}. Line i has `outcomes[codes[i]]`.
    outcomes: list[str]
    codes: list[int]


def as_json(block: ResultBlock) -> bytes:
    return json.dumps(block, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"


def as_json_lines(block: ResultBlock) -> bytes:
    """A line for each item."""
    start, codes = block["index"], block["codes"]
    columns: list[Iterable[str]] = [[f'{{"index":{at}' for at in range(start, start + len(codes))]]
    columns += (_members(name, values) for name, values in block["labels"].items())
    if block["kept"]:
        kept = zip(*(_members(*column) for column in block["kept"].items()), strict=True)
        columns.append([f'"kept":{{{",".join(members)}}}' for members in kept])
    ends = [f"{outcome[1:]}\n" for outcome in block["outcomes"]]
    columns.append(map(ends.__getitem__, codes))
    return "".join(map(",".join, zip(*columns, strict=True))).encode()


def _members(name: str, values: Iterable[Any]) -> list[str]:
    key, quoted = encode_basestring(name), encode_basestring
    return [
        f"{key}:{quoted(one) if isinstance(one, str) else 'null' if one is None else one}"
        for one in values
    ]


def distinct_lines(
    block: ResultBlock, parse: Callable[[str], Any] = json.loads
) -> Iterator[tuple[dict[str, Any], int]]:
    """The first line with each outcome, less its kept cells, and how many lines have that one."""
    codes = block["codes"]
    first = dict(zip(reversed(codes), reversed(range(len(codes))), strict=True))
    for code, times in Counter(codes).items():
        labels = {name: values[first[code]] for name, values in block["labels"].items()}
        outcome = parse(block["outcomes"][code])
        yield {"index": block["index"] + first[code], **labels, **outcome}, times
