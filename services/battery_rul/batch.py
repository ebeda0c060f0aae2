"""A fleet's table or a cycler's export, as one question for each cell."""

from collections.abc import Collection, Generator
from functools import partial
from typing import Annotated

from pydantic import Field, PrivateAttr

from core.batch import BatchForm, Item, Upload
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
from services.battery_rul.files.sheets import Rows, Sheet
from services.battery_rul.queries import Query
from services.battery_rul.schemas import Chemistry, EolFraction, NominalAh


class FleetForm(BatchForm):
    nominal_capacity_ah: NominalAh | None = Field(
        default=None, description="The rated capacity in Ah, for cells whose rows give none."
    )
    chemistry: Chemistry | None = None
    eol_fraction: EolFraction | None = None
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
    form = upload.form
    with upload.table(partial(score_header, mapping=form.columns)) as table:
        columns = find_columns(table, form.columns)
        if form.id_column and (place := upload.id_column(table)) is not None:
            columns["id"] = Column(place, 1)
        names = map(signal_name, table.columns)
        sheet = Sheet(table, columns, {n: at for at, n in enumerate(names) if form.wants(n)})
        is_workbook = table.sheet is not None
    summary = _summary(upload) if is_workbook and sheet.is_log and len(sheet.cells) == 1 else None
    upload.total = len(sheet.cells) + len(sheet.malformed_rows)
    for rows in sheet.cells:
        try:
            query: Query | Problem = _query(form, sheet, rows, summary)
        except Problem as problem:
            query = problem
        yield Item(rows.id, query, rows.first_row)
    for malformed in sheet.malformed_rows:
        yield Item(None, malformed)


def _query(form: FleetForm, sheet: Sheet, rows: Rows, summary: Readings | None) -> Query:
    readings = read_cell(sheet, rows, form.nominal_capacity_ah)
    if summary:
        readings.notices += compare_with_summary(readings, summary)
    return Query(
        readings.history(rows.texts.get("chemistry") or form.chemistry),
        form.eol_fraction,
        echo_history=form.history,
        warnings=tuple(readings.notices),
        knows_nominal=readings.nominal_ah is not None,
    )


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
