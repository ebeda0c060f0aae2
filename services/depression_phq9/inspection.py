"""What a file holds, so that a form can offer its sheets, columns and levels as choices."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO, Literal

import numpy as np
from pydantic import BaseModel, Field

from core.errors import Problem
from core.schemas import Notice, Reply
from core.tables import Table
from services.depression_phq9.cohort.source import survey_weights
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.outcomes.visits import care_columns, find_visits
from services.depression_phq9.schemas import Instrument
from services.depression_phq9.surveys.accounts import Origin
from services.depression_phq9.surveys.coding import (
    MARKS,
    UNREADABLE,
    Coding,
    mark_reader,
    settle_coding,
)
from services.depression_phq9.surveys.columns import lone_cell, read_value
from services.depression_phq9.surveys.dates import date_columns
from services.depression_phq9.surveys.layout import demographic_columns, instrument_of
from services.depression_phq9.surveys.opening import open_survey
from services.depression_phq9.surveys.options import FileOptions
from services.depression_phq9.surveys.people import respondent_columns

MOST_LEVELS = 50
_MOST_DISTINCT = 500  # Past this many, a column is no longer counted.
_LONGEST_LEVEL = 200


class Level(BaseModel):
    value: str
    count: int


class ColumnFacts(BaseModel):
    name: str
    description: str = Field(description="Its question or label, if the file has one.")
    kind: Literal["number", "date", "text", "empty"]
    levels: list[Level] | None = Field(description=f"Null if it has over {MOST_LEVELS}.")


class Suggestions(BaseModel):
    """Columns that look right for the fields of these names."""

    patient: list[str]
    date: list[str]
    total: list[str]
    weight: list[str]
    group_by: list[str]


class InspectReply(Reply):
    source: Origin
    sheets: list[str]
    rows: int
    columns: list[ColumnFacts]
    items: list[str] = Field(description="In the form's order. Empty if they were not recognised.")
    visits: list[list[str]] = Field(description="Each visit's items, where they are side by side.")
    instrument: Instrument | None
    coding: Coding | None = Field(description="Null if it is in doubt.")
    unknown_answers: list[Level] = Field(description="The commonest, for `answer_map`.")
    suggested: Suggestions


def inspect_file(file: Path | BinaryIO, options: FileOptions, name: str | None) -> InspectReply:
    """What would refuse an analysis is a warning here, with the refusal's code."""
    with open_survey(file, options, options.sheet, options.encoding) as survey:
        table, warnings = survey.table, list(survey.notices)
        try:
            visits = find_visits(table, options.items, dates=None)
        except Problem as problem:
            visits = []
            warnings.append(Notice(code=problem.code, message=problem.detail))
        rows, tallies, malformed = _tally(table)
    warnings += malformed[:1]
    sets = [[at for at in visit.items if at is not None] for visit in visits if visit.has_items]
    counts, unknown = _answers(table, sets, tallies, options)
    coding = None
    try:
        coding = settle_coding(counts, options.coding) if sets else None
    except Problem as problem:
        warnings.append(Notice(code=problem.code, message=problem.detail))
    dates = date_columns(table)

    def names(columns: list[int]) -> list[str]:
        return [table.columns[at] for at in columns]

    return InspectReply(
        source=Origin(
            file=name, sheet=survey.sheet, shape="side_by_side" if len(visits) > 1 else survey.shape
        ),
        sheets=survey.sheets,
        rows=rows,
        columns=[_facts(table, at, tally, at in dates) for at, tally in enumerate(tallies)],
        items=names(sets[0]) if sets else [],
        visits=list(map(names, sets)) if len(sets) > 1 else [],
        instrument=instrument_of(sets[0]) if sets else None,
        coding=coding,
        unknown_answers=[Level(value=v, count=n) for v, n in unknown.most_common(MOST_LEVELS)],
        suggested=Suggestions(
            patient=names(respondent_columns(table)),
            date=names(dates),
            total=names([visit.total for visit in visits if visit.total is not None]),
            weight=survey_weights(table),
            group_by=names([*demographic_columns(table), *care_columns(table)]),
        ),
        warnings=warnings,
    )


def _tally(table: Table) -> tuple[int, list[Counter[str]], list[Notice]]:
    rows, malformed = 0, []
    tallies: list[Counter[str]] = [Counter() for _ in table.columns]
    for block in table.blocks(range(len(tallies))):
        rows += len(block.numbers)
        malformed += [Notice(code=one.code, message=one.detail) for _, one in block.problems[:1]]
        for at, tally in enumerate(tallies):
            if len(tally) <= _MOST_DISTINCT:
                tally.update(block.cells[at][: _MOST_DISTINCT + 1])
            if len(tally) <= _MOST_DISTINCT:
                tally.update(block.cells[at][_MOST_DISTINCT + 1 :])
    return rows, tallies, malformed


def _facts(table: Table, at: int, tally: Counter[str], is_date: bool) -> ColumnFacts:
    values = {cell: read_value(table, lone_cell(0, at, cell), at) for cell in tally}
    levels: dict[float | str, Level] = {}
    for cell, value in values.items():
        if value.text:
            level = Level(value=value.text[:_LONGEST_LEVEL], count=0)
            levels.setdefault(value.key, level).count += tally[cell]
    kind: Literal["number", "date", "text", "empty"] = "date" if is_date else "text"
    if not levels:
        kind = "empty"
    elif not is_date and not any(isinstance(key, str) for key in levels):
        kind = "number"
    ordered = [levels[key] for key in sorted(levels, key=lambda key: (isinstance(key, str), key))]
    return ColumnFacts(
        name=table.columns[at],
        description=table.descriptions[at],
        kind=kind,
        levels=ordered if len(levels) <= MOST_LEVELS and len(tally) <= _MOST_DISTINCT else None,
    )


def _answers(
    table: Table, sets: list[list[int]], tallies: list[Counter[str]], options: FileOptions
) -> tuple[np.typing.NDArray[np.int64], Counter[str]]:
    counts, read_mark = np.zeros((ITEMS, MARKS), np.int64), mark_reader(options.answer_map)
    unknown: Counter[str] = Counter()
    for item, at in (pair for items in sets for pair in enumerate(items)):
        for cell, times in tallies[at].items():
            counts[item, mark := read_mark(table, lone_cell(0, at, cell), at)] += times
            if mark == UNREADABLE:
                unknown[table.text(lone_cell(0, at, cell), at)[:_LONGEST_LEVEL]] += times
    return counts, unknown
