"""What a person should know about a finished run without opening its results."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from quartet.client.batch import Batch

_ERRORS_SHOWN = 3
_CELLS_SHOWN = 12
_OUTCOME_FIELDS = ("severity", "label", "status")

Cell = tuple[str | None, dict[str, Any]]


class Overview:
    def __init__(self) -> None:
        self.count = self.failed = self._self_harm = self._warned = 0
        self._errors: list[str] = []
        self._outcomes: Counter[str] = Counter()
        self._cells: list[Cell] = []
        self._closing: list[str] = []

    def add(self, line: Mapping[str, Any]) -> None:
        self.count += 1
        content = line.get("error") or line["result"]
        self._self_harm += bool(content.get("self_harm") or content.get("self_harm_language"))
        if "error" in line:
            self.failed += 1
            if len(self._errors) < _ERRORS_SHOWN:
                detail = content["detail"]
                is_placed = line["row"] is None or detail.startswith("Row ")
                self._errors.append(detail if is_placed else f"Row {line['row']}: {detail}")
            return
        self._warned += bool(content.get("warnings"))
        self._outcomes.update(content[name] for name in _OUTCOME_FIELDS if content.get(name))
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
        counts = f"{self.count - self.failed:,} answered, {self.failed:,} failed"
        yield f"{counts}, {self._warned:,} with warnings." if self._warned else f"{counts}."
        yield from (f"  {error}" for error in self._errors)
        if self._outcomes:
            yield ", ".join(f"{name} {count:,}" for name, count in self._outcomes.most_common())
        if self._self_harm:
            yield f"Flagged for self-harm: {self._self_harm:,}. A person must follow these up."
        if len(self._cells) > 1:
            yield "Nearest their end:"
        yield from (f"  {name or 'The cell'}: {_life(cell)}" for name, cell in self._cells)
        yield from self._closing


def _cycles_left(cell: Mapping[str, Any]) -> float:
    return math.inf if cell["rul_cycles"] is None else float(cell["rul_cycles"])


def _life(cell: Mapping[str, Any]) -> str:
    if cell["rul_cycles"] is None:
        return f"no estimate. {cell['reason']['message']}"
    if cell["status"] == "end_of_life":
        return "has reached its end of life"
    low, high = cell["interval"]["low"], cell["interval"]["high"]
    return f"{cell['rul_cycles']:,} cycles left ({low:,} to {high:,})"
