"""Items and their outcomes as blocks of lines, and the schemas that describe those lines."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import to_json

from core.batch.items import Item, Items
from core.disk import disk_full
from core.errors import Problem, ProblemDocument, internal_error
from core.results.blocks import ResultBlock
from core.schemas import Reply
from core.web.problems import SPOOL

_MOST_REMEMBERED = 20_000

# Counts an outcome so many times in the metrics.
Count = Callable[[object, int], None]

log = logging.getLogger(__name__)


class BatchLine(BaseModel):
    index: int = Field(description="The item's place in the batch, from 0.")
    id: str | None = Field(description="From the file's id column, if it has one.")
    row: int | None = Field(description="The item's row, as a spreadsheet shows it.")
    file: str | None = Field(default=None, description="Its file's name, if there are several.")
    kept: dict[str, str | None] | None = Field(default=None, description="The columns in `keep`.")
    result: Any = None
    error: ProblemDocument | None = None


class BatchEnd(Reply):
    """The last line. A stream that ends without one was cut off."""

    done: bool = Field(description="False if `error` stopped the batch early.")
    count: int = Field(description="The number of lines before this one.")
    model_version: str | None
    error: ProblemDocument | None = None


def as_problem(error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if full := disk_full(error, SPOOL):
        return full
    log.error("A batch failed.", exc_info=error)
    return internal_error()


def _text(outcome: BaseModel | Exception) -> str:
    if isinstance(outcome, Exception):
        return to_json({"error": as_problem(outcome).document()}, inf_nan_mode="null").decode()
    return f'{{"result":{outcome.model_dump_json()}}}'


def block_of(index: int, items: Sequence[Item[Any]], outcomes: Sequence[Any]) -> ResultBlock:
    labels: dict[str, list[Any]] = {
        "id": [item.id for item in items],
        "row": [item.row for item in items],
    }
    if any(item.file is not None for item in items):
        labels["file"] = [item.file for item in items]
    cells = [item.kept or {} for item in items]
    names = dict.fromkeys(name for kept in cells for name in kept)
    return ResultBlock(
        index=index,
        labels=labels,
        kept={name: [kept.get(name) for kept in cells] for name in names},
        outcomes=list(map(_text, outcomes)),
        codes=list(range(len(items))),
    )


class BlockMaker:
    """For `Items`. It holds each outcome beside its text, so that no other can take its id."""

    def __init__(self, count: Count) -> None:
        self._count = count
        self._known: dict[int, tuple[object, str]] = {}

    def make(self, index: int, items: Items, skipped: int) -> ResultBlock:
        """Without the first `skipped` lines. `index` is that of the first line that is left."""
        labels = items.labels
        places = [place for place, _ in labels.problems]
        # A malformed row's code is negative.
        malformed = range(-1, -1 - len(places), -1)

        def column(good: list[Any], others: Sequence[Any] = [None] * len(places)) -> list[Any]:
            merged, last = [], 0
            for place, other in zip(places, others, strict=True):
                merged += [*good[last:place], other]
                last = place
            return (merged + good[last:])[skipped:]

        codes = column(items.codes, malformed)
        times = Counter(codes)
        used = {code: place for place, code in enumerate(times)}
        outcomes = [items.outcomes[c] if c >= 0 else labels.problems[-1 - c][1] for c in used]
        for outcome, repeats in zip(outcomes, times.values(), strict=True):
            self._count(outcome, repeats)
        named = {"id": column(labels.ids), "row": column(labels.rows)}
        return ResultBlock(
            index=index,
            labels=named if items.file is None else named | {"file": [items.file] * len(codes)},
            kept={name: column(cells) for name, cells in labels.kept.items()},
            outcomes=list(map(self._remembered, outcomes)),
            codes=list(map(used.__getitem__, codes)),
        )

    def _remembered(self, outcome: BaseModel | Problem) -> str:
        if id(outcome) not in self._known:
            if len(self._known) >= _MOST_REMEMBERED:
                self._known.clear()
            self._known[id(outcome)] = outcome, _text(outcome)
        return self._known[id(outcome)][1]
