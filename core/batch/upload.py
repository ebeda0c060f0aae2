"""What a service's `batch.py` works with."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import BinaryIO, Generic, TypeVar

from pydantic import ValidationError

from core.batch.form import EVERY_COLUMN, BatchForm
from core.batch.items import Item, Labeller
from core.batch.sources import Source
from core.departure import CallerLeft, is_caller_waiting
from core.errors import Problem
from core.schemas import Notice
from core.tables import Expect, Row, Table, open_table
from core.validation import invalid_request

ID_COLUMNS = ("id",)
_MOST_NAMES_SHOWN = 3
_MOST_WARNINGS = 50

Form = TypeVar("Form", bound=BatchForm)
Input = TypeVar("Input")


class Upload(Generic[Form]):
    """One file or, for a service that reads them together, all of a request's: see `parts`."""

    def __init__(self, form: Form, sources: Sequence[Source], stack: ExitStack) -> None:
        self.form = form
        self.name = sources[0].name
        self.file_count = len(sources)
        self.warnings: list[Notice] = []
        # The number of items, for progress bars. Set it before the first item, if it is known.
        self.total: int | None = None
        self._sources = sources
        self._stack = stack
        self._warned_parts: dict[tuple[str, str], list[str]] = {}

    @cached_property
    def file(self) -> BinaryIO:
        return self._sources[0].open(self._stack)

    def parts(self) -> Generator["Upload[Form]", None, None]:
        """Each file in turn, which is open until the next is asked for."""
        if self.file_count == 1:
            yield self
            return
        for source in self._sources:
            if not is_caller_waiting():
                raise CallerLeft
            with ExitStack() as stack:
                part = Upload(self.form, [source], stack)
                try:
                    yield part
                finally:
                    for one in part.warnings:
                        self._warned_parts.setdefault((one.code, one.message), []).append(part.name)

    def warn(self, code: str, message: str) -> None:
        """Add a warning about the whole file to the reply's last line."""
        if (notice := Notice(code=code, message=message)) not in self.warnings:
            self.warnings.append(notice)

    def all_warnings(self) -> list[Notice]:
        """Its own, and its parts' under their names."""
        of_parts = [
            Notice(code=code, message=f"{_listed(names)}: {message}")
            for (code, message), names in self._warned_parts.items()
        ]
        if (more := len(of_parts) - _MOST_WARNINGS) > 0:
            message = f"{more:,} more warnings about files are not shown. Send fewer at a time."
            of_parts[_MOST_WARNINGS:] = [Notice(code="more_warnings", message=message)]
        return self.warnings + of_parts

    @contextmanager
    def table(self, expect: Expect = ()) -> Iterator[Table]:
        """One pass over the file. Call it again for another."""
        form = self.form
        with open_table(
            self.file, expect=expect, sheet=form.sheet, encoding=form.encoding
        ) as table:
            for notice in table.notices:
                self.warn(notice.code, notice.message)
            yield table

    def id_column(self, table: Table, aliases: Sequence[str] = ()) -> int | None:
        if self.form.id_column is None:
            return table.find(*ID_COLUMNS, *aliases)
        if (column := table.find(self.form.id_column)) is None:
            raise Problem(422, "missing_column", "The file has no such column.", "/id_column")
        return column

    def labeller(self, table: Table, ids: Sequence[str] = ()) -> Labeller:
        return Labeller(self.id_column(table, ids), self._kept_columns(table))

    def keeper(self, table: Table) -> Callable[[Row], dict[str, str]]:
        """Gives a row's cells that `keep` asks for, as `Item.kept` takes them."""
        return Labeller(None, self._kept_columns(table)).kept_of

    def _kept_columns(self, table: Table) -> dict[str, int]:
        columns: list[int] = []
        for place, name in enumerate(self.form.keep):
            if name == EVERY_COLUMN:
                columns += range(len(table.columns))
            elif table.columns.count(name) == 1:
                columns.append(table.columns.index(name))
            elif (column := table.find(name)) is not None:
                columns.append(column)
            else:
                detail = f"The file has no column of the name that is number {place + 1} in `keep`."
                raise Problem(422, "missing_column", detail, f"/keep/{place}")
        kept: dict[str, int] = {}
        for column in dict.fromkeys(columns):
            name = table.columns[column][:1000]
            kept[name if name and name not in kept else f"{name} (column {column + 1})".strip()] = (
                column
            )
        return kept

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
                self.total = table.count()
        with self.table(expect) as table:
            convert, label = bind(table), self.labeller(table, ids)
            for row in table.rows_or_problems():
                if isinstance(row, Problem):
                    yield Item(None, row)
                else:
                    yield Item(
                        label.id_of(row), _attempt(convert, row), row.number, label.kept_of(row)
                    )


def _listed(names: Sequence[str]) -> str:
    shown, more = ", ".join(names[:_MOST_NAMES_SHOWN]), len(names) - _MOST_NAMES_SHOWN
    return f"{shown} and {more:,} more" if more > 0 else shown


def _attempt(convert: Callable[[Row], Input], row: Row) -> Input | Problem:
    try:
        return convert(row)
    except Problem as problem:
        return problem
    except ValidationError as error:
        first = error.errors()[0]
        return invalid_request([first], dict.fromkeys(first["loc"][:1]))
