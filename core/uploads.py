"""What a service's `batch.py` works with: the uploaded file, and the items it makes of it."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, Generic, NamedTuple, TypeVar

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from core.errors import Problem
from core.schemas import VERSION_PATTERN, Notice
from core.tables import Expect, Row, Table, open_table
from core.validation import invalid_request

ID_COLUMNS = ("id",)


class BatchForm(BaseModel):
    """Subclass this to add a service's options. Form fields arrive as text, so it isn't strict."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    file: UploadFile
    id_column: str | None = Field(
        default=None, max_length=200, description="The column that names each item."
    )
    sheet: str | None = Field(
        default=None, max_length=200, description="A workbook's sheet, if not the best fit."
    )
    start: int = Field(
        default=0, ge=0, le=10**9, description="Skip the items before this index, to resume."
    )
    model_version: str | None = Field(
        default=None,
        pattern=VERSION_PATTERN,
        description="Answer with this version. To resume, send the first run's `X-Model-Version`.",
    )


Form = TypeVar("Form", bound=BatchForm)
Input = TypeVar("Input")


class Item(NamedTuple, Generic[Input]):
    """What becomes one line of the reply. A Problem as `input` fails this item alone."""

    id: str | None
    input: Input | Problem
    row: int | None = None


class Upload(Generic[Form]):
    def __init__(self, form: Form) -> None:
        self.form = form
        self.warnings: list[Notice] = []
        # The number of items, for progress bars. Set it before the first item, if it is known.
        self.total: int | None = None

    @property
    def file(self) -> BinaryIO:
        return self.form.file.file

    def warn(self, code: str, message: str) -> None:
        """Add a warning about the whole file to the reply's last line."""
        if (notice := Notice(code=code, message=message)) not in self.warnings:
            self.warnings.append(notice)

    @contextmanager
    def table(self, expect: Expect = ()) -> Iterator[Table]:
        """One pass over the file. Call it again for another."""
        with open_table(self.file, expect=expect, sheet=self.form.sheet) as table:
            if table.unread_sheets:
                others = len(table.unread_sheets)
                message = f"Only sheet '{table.sheet}' was read, and {others} more fit as well."
                self.warn("sheets_not_read", f"{message} Choose one with `sheet`.")
            yield table

    def id_column(self, table: Table, aliases: Sequence[str] = ()) -> int | None:
        if self.form.id_column is None:
            return table.find(*ID_COLUMNS, *aliases)
        if (column := table.find(self.form.id_column)) is None:
            raise Problem(422, "missing_column", "The file has no such column.", "/id_column")
        return column

    def rows(
        self,
        bind: Callable[[Table], Callable[[Row], Input]],
        *,
        expect: Expect = (),
        ids: Sequence[str] = (),
    ) -> Generator[Item[Input], None, None]:
        """An item for each row. `bind` finds its columns and returns what converts one row."""
        if self.total is None:
            with self.table(expect) as table:
                self.total = sum(1 for _ in table.rows_or_problems())
        with self.table(expect) as table:
            convert = bind(table)
            id_column = self.id_column(table, ids)
            for row in table.rows_or_problems():
                if isinstance(row, Problem):
                    yield Item(None, row)
                    continue
                name = None if id_column is None else row.cells[id_column].strip() or None
                yield Item(name, _attempt(convert, row), row.number)


def _attempt(convert: Callable[[Row], Input], row: Row) -> Input | Problem:
    try:
        return convert(row)
    except Problem as problem:
        return problem
    except ValidationError as error:
        first = error.errors()[0]
        return invalid_request([first], dict.fromkeys(first["loc"][:1]))
