"""What a person should know about a finished run without opening its results."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from quartet.client.batch import Batch

_ERRORS_SHOWN = 3
_CELLS_SHOWN = 12
_URGENT_SHOWN = 20
_OUTCOME_FIELDS = ("severity", "label", "status")

Cell = tuple[str | None, dict[str, Any]]


class Overview:
    def __init__(self, service: str) -> None:
        self._service = service
        self.count = self.failed = self._self_harm = self._item_9_unread = self._warned = 0
        self._errors: list[str] = []
        self._outcomes: Counter[str] = Counter()
        self._priorities: Counter[str] = Counter()
        self._urgent: list[tuple[float, str, str | None]] = []
        self._cells: list[Cell] = []
        self._closing: list[str] = []

    def add(self, line: Mapping[str, Any], times: int = 1) -> None:
        """`times` lines have this one's outcome."""
        self.count += times
        content = line.get("error") or line["result"]
        if content.get("self_harm") or content.get("self_harm_language"):
            self._self_harm += times
        if self._service == "phq9" and content.get("self_harm") is None:
            self._item_9_unread += times
        if "error" in line:
            self.failed += times
            if len(self._errors) < _ERRORS_SHOWN:
                place = _place(line, with_row=not content["detail"].startswith("Row "))
                self._errors.append(f"{place}: {content['detail']}" if place else content["detail"])
            return
        self._warned += times * bool(content.get("warnings"))
        for name in _OUTCOME_FIELDS:
            if outcome := content.get(name):
                self._outcomes[outcome] += times
        if priority := content.get("priority"):
            self._priorities[priority] += times
        if priority == "urgent":
            crisis = content.get("crisis") or {}
            named = _place(line) + (f" ({line['id']})" if line["id"] else "")
            self._urgent.append((crisis.get("probability") or 0, named, crisis.get("kind")))
            self._urgent.sort(key=lambda one: -one[0])
            del self._urgent[_URGENT_SHOWN:]
        if "rul_cycles" in content:
            self._cells.append((line["id"], content))
            self._cells.sort(key=lambda cell: _cycles_left(cell[1]))
            del self._cells[_CELLS_SHOWN:]

    def finish(self, batch: Batch[Any]) -> None:
        self._closing = [f"Warning: {warning['message']}" for warning in batch.warnings]
        if batch.model_version:
            self._closing.append(f"Model version {batch.model_version}")

    def nearest_their_end(self) -> list[Cell]:
        return self._cells

    def describe(self) -> str:
        # Ids and column names are a file's text, which must not steer the terminal.
        return "\n".join("".join(filter(str.isprintable, line)) for line in self._lines())

    def _lines(self) -> Iterator[str]:
        if urgent := self._priorities["urgent"]:
            yield f"Urgent: {urgent:,}. A person must read these now:"
            yield from (
                f"  {name}: {kind}" if kind else f"  {name}" for _, name, kind in self._urgent
            )
            if urgent > len(self._urgent):
                yield f"  and {urgent - len(self._urgent):,} more"
        counts = f"{self.count - self.failed:,} answered, {self.failed:,} failed"
        yield f"{counts}, {self._warned:,} with warnings." if self._warned else f"{counts}."
        yield from (f"  {error}" for error in self._errors)
        if self._outcomes:
            yield _tally(self._outcomes)
        if self._priorities:
            yield f"Priority: {_tally(self._priorities)}"
        if self._self_harm:
            yield f"Flagged for self-harm: {self._self_harm:,}. A person must follow these up."
        if unread := self._item_9_unread:
            yield f"Item 9 is unanswered or could not be read in {unread:,}. That is not a no."
        if len(self._cells) > 1:
            yield "Nearest their end:"
        yield from (f"  {name or 'The cell'}: {_life(cell)}" for name, cell in self._cells)
        yield from self._closing


def _place(line: Mapping[str, Any], with_row: bool = True) -> str:
    row = f"Row {line['row']}" if with_row and line["row"] is not None else None
    return ", ".join(filter(None, (line.get("file"), row)))


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())


def _cycles_left(cell: Mapping[str, Any]) -> float:
    if cell.get("failed"):
        return -1.0
    if (cell.get("reason") or {}).get("code") == "sudden_change":  # No estimate, but not healthy.
        return 0.5
    return math.inf if cell["rul_cycles"] is None else float(cell["rul_cycles"])


def _life(cell: Mapping[str, Any]) -> str:
    if cell.get("failed"):
        return f"FAILED. {cell['reason']['message']}"
    if cell["rul_cycles"] is None:
        return f"no estimate. {cell['reason']['message']}"
    if cell["status"] == "end_of_life":
        return "has reached its end of life"
    low, high = cell["interval"]["low"], cell["interval"]["high"]
    return f"{cell['rul_cycles']:,} cycles left ({low:,} to {high:,})"
