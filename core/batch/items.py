"""What a service makes of a file: items one by one, or thousands at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from pydantic import BaseModel

from core.errors import Problem
from core.tables import Block, Row

Input = TypeVar("Input")


class Item(NamedTuple, Generic[Input]):
    """What becomes one line of the reply. A Problem as `input` fails this item alone."""

    id: str | None
    input: Input | Problem
    row: int | None = None
    kept: Mapping[str, str] | None = None
    file: str | None = None


class Labels(NamedTuple):
    """What the lines of a table's block say besides their results."""

    rows: list[int]
    ids: list[str | None]
    kept: dict[str, list[str]]
    problems: list[tuple[int, Problem]]


class Items(NamedTuple):
    """A block's good rows, already answered: row i has `outcomes[codes[i]]`.

    Give the same object for the same outcome in every block, and it is serialised once.
    """

    labels: Labels
    outcomes: Sequence[BaseModel | Problem]
    codes: list[int]
    file: str | None = None


@dataclass(frozen=True)
class Labeller:
    id_column: int | None
    kept_columns: Mapping[str, int]

    @property
    def columns(self) -> list[int]:
        """Those that a block must have."""
        return [*self.kept_columns.values(), *([] if self.id_column is None else [self.id_column])]

    def __call__(self, block: Block) -> Labels:
        ids: list[str | None] = [None] * len(block.numbers)
        if self.id_column is not None:
            ids = [cell.strip() or None for cell in block.cells[self.id_column]]
        kept = {name: block.cells[column] for name, column in self.kept_columns.items()}
        return Labels(block.numbers, ids, kept, block.problems)

    def id_of(self, row: Row) -> str | None:
        return None if self.id_column is None else row.cells[self.id_column].strip() or None

    def kept_of(self, row: Row) -> dict[str, str]:
        return {name: row.cells[column] for name, column in self.kept_columns.items()}
