"""Nested results as the rows of a table."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from core.results.blocks import ResultBlock

Cell = str | float | bool | None
Made = TypeVar("Made")

_CURVES = ("forecast", "history")  # Hundreds of numbers, of no use in one cell.
_STANDARD = ("type", "title", "status", "code", "detail", "errors")
_SPANS = ("spans", "unread")
_FIRST = "priority"
_LAST = ("warnings", "error_code", "error")
_REMEMBERED_CHARACTERS = 2_000_000


class Remembered(dict[str, Made], Generic[Made]):
    """What was made of each recent outcome. Unlike a global cache, it ends with its table."""

    def __init__(self, make: Callable[[str], Made]) -> None:
        self._make = make
        self._size = 0

    def __missing__(self, outcome: str) -> Made:
        self._size += len(outcome)
        if self._size > _REMEMBERED_CHARACTERS:
            self.clear()
            self._size = 0
        made = self[outcome] = self._make(outcome)
        return made


def _flatten(text: str) -> dict[str, Cell]:
    outcome = json.loads(text)
    if error := outcome.get("error"):
        # What a service adds to a refusal, such as `self_harm`, must not be lost.
        content = {name: value for name, value in error.items() if name not in _STANDARD}
        content |= {"error_code": error["code"], "error": error["detail"]}
    else:
        content = {name: value for name, value in outcome["result"].items() if name not in _CURVES}
        content["warnings"] = " ".join(one["message"] for one in content.get("warnings", []))
    return dict(_cells(content))


def _cells(content: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Cell]]:
    for name, value in content.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        elif name in _SPANS and isinstance(value, list):
            yield prefix + name, "; ".join(f"{one['start']}-{one['end']}" for one in value)
        elif isinstance(value, list):
            yield prefix + name, json.dumps(value, ensure_ascii=False) if value else None
        else:
            yield prefix + name, value


class Layout:
    """The columns, which are known only after the last line: an item's own, then its outcome's."""

    def __init__(self, blocks: Iterable[ResultBlock], warnings: Sequence[str]) -> None:
        self._flat = Remembered(_flatten)
        self._labels = dict.fromkeys(["id", "row"])
        self._kept: dict[str, None] = {}
        self.count = 0
        answered: dict[str, Cell] = {}
        refused: dict[str, Cell] = {}  # Apart, so that a failed first row leaves the order alone.
        for block in blocks:
            self.count += len(block["codes"])
            self._labels |= dict.fromkeys(block["labels"])
            self._kept |= dict.fromkeys(block["kept"])
            for cells in map(self._flat.__getitem__, block["outcomes"]):
                (refused if "error_code" in cells else answered).update(cells)
        names = answered | refused
        parents = {name.rpartition(".")[0] for name in names}
        self._fields = [name for name in names if name not in parents and name not in _LAST]
        self._fields.sort(key=lambda name: name != _FIRST)
        self._fields += _LAST
        # On every row, so that no sorting or filtering hides them.
        self._of_batch = {"batch_warnings": " ".join(warnings)} if warnings else {}

    def header(self) -> list[str]:
        own, results = ["index", *self._labels], [*self._fields, *self._of_batch]
        taken = {*own, *results}
        kept = [f"input.{name}" if name in taken else name for name in self._kept]
        return [*own, *kept, *results]

    def own_columns(self, block: ResultBlock) -> tuple[list[Sequence[Cell]], list[Sequence[Cell]]]:
        """The labels, and the cells kept from the input."""
        empty = [None] * len(block["codes"])
        indexes = range(block["index"], block["index"] + len(empty))
        labels = [block["labels"].get(name, empty) for name in self._labels]
        return [indexes, *labels], [block["kept"].get(name, empty) for name in self._kept]

    def outcome_cells(self, outcome: str) -> list[Cell]:
        return [*map(self._flat[outcome].get, self._fields), *self._of_batch.values()]
