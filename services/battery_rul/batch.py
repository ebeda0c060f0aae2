"""Fleets' tables and cyclers' exports, as one question for each cell."""

from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Annotated

from pydantic import Field, PrivateAttr

from core.batch import BatchForm, Item, Upload
from core.batch.reading import empty_file
from core.errors import Problem
from core.tables import open_table
from services.battery_rul.files.cells import Readings, compare_with_summary, read_cell
from services.battery_rul.files.columns import (
    Column,
    find_columns,
    score_header,
    score_summary_header,
    signal_name,
)
from services.battery_rul.files.joining import join
from services.battery_rul.files.layouts import as_one_table
from services.battery_rul.files.sheets import Sheet
from services.battery_rul.queries import Batch, Query
from services.battery_rul.schemas import Chemistry, EolBasis, EolFraction, NominalAh

_NOT_JOINED = "Each file was taken for a cell of its own. If they are of one cell, set `join`."

# One file's part of a cell, and the chemistry that it states.
_Part = tuple[Item[Readings], str | None]


class FleetForm(BatchForm):
    nominal_capacity_ah: NominalAh | None = Field(
        default=None, description="The rated capacity in Ah, for cells whose rows give none."
    )
    chemistry: Chemistry | None = None
    eol_fraction: EolFraction | None = None
    eol_relative_to: EolBasis = "nominal"
    same_batch: bool = Field(
        default=False, description="The cells are of one design and test: each informs the others."
    )
    join: bool = Field(
        default=False, description="Files without a cell id are parts of one cell's test."
    )
    columns: list[Annotated[str, Field(max_length=300)]] = Field(
        default=[],
        max_length=20,
        description="FIELD=HEADER for an unknown header, as in `discharge_capacity_mah=Q`.",
    )
    history: bool = Field(default=False, description="Add each cell's capacity by cycle.")

    _signals: Collection[str] = PrivateAttr(default=())

    def want_signals(self, names: Collection[str]) -> None:
        """Other columns are not parsed, so nothing in them can fail a cell."""
        self._signals = names

    def wants(self, signal: str) -> bool:
        return signal in self._signals


def read(upload: Upload[FleetForm]) -> Generator[Item[Query], None, None]:
    if upload.file_count == 1:
        cells: Iterable[Sequence[_Part]] = ([part] for part in _read_file(upload))
    else:
        cells = _by_cell(upload)
    items = (_item(upload.form, parts) for parts in cells)
    yield from _as_one_batch(list(items)) if upload.form.same_batch else items


def _by_cell(upload: Upload[FleetForm]) -> list[list[_Part]]:
    """Among several files, one that cannot be read gets a line that says why."""
    cells: dict[object, list[_Part]] = {}
    nameless = 0
    with closing(upload.parts()) as files:
        for file in files:
            try:
                parts = list(_read_file(file)) or [(Item(None, empty_file()), None)]
            except Problem as problem:
                parts = [(Item(None, problem), None)]
            for item, chemistry in parts:
                is_nameless = item.id is None and len(parts) == 1
                nameless += is_nameless
                key = item.id or (None if is_nameless and upload.form.join else len(cells))
                cells.setdefault(key, []).append((item._replace(file=file.name), chemistry))
    if nameless > 1 and not upload.form.join:
        upload.warn("files_not_joined", _NOT_JOINED)
    upload.total = len(cells)
    return list(cells.values())


def _read_file(upload: Upload[FleetForm]) -> Iterator[_Part]:
    form = upload.form
    expect = partial(score_header, mapping=form.columns)
    with ExitStack() as stack:
        rewritten = as_one_table(upload.file, form.encoding, upload.warn, stack)
        table = stack.enter_context(
            open_table(rewritten, expect=expect) if rewritten else upload.table(expect)
        )
        columns = find_columns(table, form.columns)
        if form.id_column and (place := upload.id_column(table)) is not None:
            columns["id"] = Column(place, 1)
        signals = {n: at for at, n in enumerate(map(signal_name, table.columns)) if form.wants(n)}
        sheet = Sheet(table, columns, signals, keep=upload.keeper(table))
        is_workbook = table.sheet is not None
    summary = _summary(upload) if is_workbook and sheet.is_log and len(sheet.cells) == 1 else None
    for malformed in sheet.malformed_rows:
        upload.warn("row_left_out", f"{malformed.detail} It was left out.")
    upload.total = len(sheet.cells) + len(sheet.nameless_rows)
    for rows in sheet.cells:
        try:
            found: Readings | Problem = read_cell(sheet, rows, form.nominal_capacity_ah)
        except Problem as problem:
            found = problem
        if summary and isinstance(found, Readings):
            found.notices += compare_with_summary(found, summary)
        yield Item(rows.id, found, rows.first_row, rows.kept), rows.texts.get("chemistry")
    for row, refusal in sheet.nameless_rows:
        yield Item(None, refusal, row), None


def _item(form: FleetForm, parts: Sequence[_Part]) -> Item[Query]:
    """A cell with a part that cannot be read fails, as its later cycles would be misnumbered."""
    (first, chemistry), found = parts[0], []
    for item, _ in parts:
        if isinstance(item.input, Problem):
            return Item(item.id, item.input, item.row, item.kept, item.file)
        found.append(item.input)
    try:
        readings = join(found)
        needs_nominal = form.eol_relative_to == "nominal"
        query: Query | Problem = Query(
            readings.history(chemistry or form.chemistry, needs_nominal=needs_nominal),
            form.eol_fraction,
            form.eol_relative_to,
            echo_history=form.history,
            warnings=tuple(readings.notices),
            knows_nominal=readings.nominal_ah is not None,
            is_from_file=True,
        )
    except Problem as problem:
        query = problem
    return Item(first.id, query, first.row, first.kept, first.file)


def _as_one_batch(items: Sequence[Item[Query]]) -> Iterator[Item[Query]]:
    histories = {
        at: item.input.history
        for at, item in enumerate(items)
        if isinstance(item.input, Query)
        and (item.input.knows_nominal or item.input.eol_relative_to == "first")
    }
    batch = Batch.sampled(histories)
    for at, item in enumerate(items):
        if isinstance(item.input, Query):
            item = item._replace(input=replace(item.input, batch=batch, number=at))
        yield item


def _summary(upload: Upload[FleetForm]) -> Readings | None:
    """The cycler's own per-cycle sheet, if the workbook has one that can be read."""
    try:
        with open_table(upload.file, expect=score_summary_header) as table:
            if not score_summary_header(table.columns):
                return None
            sheet = Sheet(table, find_columns(table), {})
        return read_cell(sheet, sheet.cells[0], None) if sheet.cells else None
    except Problem:
        upload.warn("summary_not_read", "The cycler's summary sheet could not be read.")
        return None
