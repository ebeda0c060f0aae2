"""One pass over a file of repeated forms, which gives an array entry for each form."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.schemas import Notice
from core.tables import Row, Table
from services.depression_phq9.cohort.subset import conditions
from services.depression_phq9.instrument import SELF_HARM, TOP_TOTAL, UNANSWERED
from services.depression_phq9.outcomes.options import OutcomesOptions
from services.depression_phq9.outcomes.results import OutcomeColumns
from services.depression_phq9.outcomes.visits import (
    Visit,
    care_columns,
    find_visits,
    names_phq9,
    scale_column,
)
from services.depression_phq9.schemas import Instrument
from services.depression_phq9.scoring import NO_TOTAL, form_totals
from services.depression_phq9.surveys.accounts import Origin
from services.depression_phq9.surveys.coding import (
    NOT_A_TOTAL,
    NOT_STATED,
    UNREADABLE,
    Coding,
    mark_reader,
    read_answers,
    read_total,
)
from services.depression_phq9.surveys.columns import Column, Value, fill, read_value
from services.depression_phq9.surveys.dates import NO_DAY, DateOrder, Moments, read_moments
from services.depression_phq9.surveys.layout import instrument_of, named_column
from services.depression_phq9.surveys.opening import Survey
from services.depression_phq9.surveys.people import (
    event_column,
    is_redcap,
    person_key,
    respondent_columns,
    share_within_people,
)

Flags = NDArray[np.bool_]
Integers = NDArray[np.int64]

_ARM = re.compile(r"arm[ _](\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    origin: Origin
    notices: list[Notice]
    columns: OutcomeColumns
    instrument: Instrument
    coding: Coding
    names: list[str]  # Each patient's, as first written.
    # For each row of the file.
    row_numbers: Integers
    groups: list[Column[Value]]
    in_subset: Flags
    # For each form: every row's first visit, then every row's second, and so on.
    rows: Integers
    patients: Integers  # -1 where the row names nobody.
    moments: Moments
    totals: Integers
    item_9: NDArray[np.int8]
    empty: Flags
    unreadable: Flags
    mismatched: Flags


def read_source(survey: Survey, options: OutcomesOptions, name: str | None) -> Source:
    table, is_fhir = survey.table, survey.shape == "fhir"
    visits = find_visits(table, options.items, [] if is_fhir else options.date, options.total)
    person = Column(table, _patient_column(table, None if is_fhir else options.patient), Table.text)
    read_mark = mark_reader(options.answer_map)

    def column(index: int | None, parse: Any) -> Column[Any] | None:
        return None if index is None else Column(table, index, parse)

    items = [[column(at, read_mark) for at in visit.items] for visit in visits]
    totals = [column(visit.total, read_total) for visit in visits]
    dates = [column(visit.date, Table.text) for visit in visits]
    scale = None if visits[0].has_items else column(scale_column(table), Table.text)
    groups = _group_columns(table, options.group_by)
    subset = [condition for text in options.subset for condition in conditions(table, text)]
    about = [*groups, *(condition.column for condition in subset)]
    every_item = [item for own in items for item in own]
    numbers = fill(table, [person, scale, *every_item, *totals, *dates, *about])

    size, instrument = len(numbers), instrument_of(visits[0].items)
    answers, coding = read_answers(items, numbers, options.coding)
    stated = np.concatenate(
        [c.expand(c.values, np.int64) if c else np.full(size, NOT_STATED) for c in totals]
    )
    if scale:
        is_ours = (not name or names_phq9(name) for name in scale.values)
        others = np.tile(~scale.expand(is_ours, bool), len(visits))
        stated[others], answers[others] = NOT_STATED, UNANSWERED
    summed = form_totals(answers, instrument, options.missing == "prorate")
    blank = (answers[:, :SELF_HARM] == UNANSWERED).all(axis=1)
    is_complete = (answers[:, : len(visits[0].items)] < UNANSWERED).all(axis=1)
    compared = is_complete & (stated != NOT_STATED)
    mismatched = compared & (stated != summed)
    if 2 * mismatched.sum() > compared.sum():
        stated[blank] = NOT_STATED  # It is the total of something else.
    elif visits[0].has_items and not is_fhir:
        stated[blank & (stated == 0)] = NOT_STATED  # What a formula makes of a blank form.
    unreadable = np.where(blank, stated == NOT_A_TOTAL, (answers == UNREADABLE).any(axis=1))
    empty = blank & (answers[:, SELF_HARM] == UNANSWERED) & (stated == NOT_STATED)

    patients = person.groups(str if is_fhir else person_key)  # FHIR's ids differ by case.
    share_within_people(about, patients, empty.reshape(-1, size).all(axis=0) | is_redcap(table))
    names, merged = _names(person, patients)
    moments = _moments(visits, dates, size, options.date_order)
    _refuse_undated(dates, moments, ~empty, numbers)
    if _are_many(nameless := ~empty & np.tile(patients < 0, len(visits)), ~empty):
        detail = (
            f"Forms with no patient: {nameless.sum():,}, the first in row "
            f"{numbers[nameless.argmax() % size]}. Fill in '{person.name[:80]}' on every row."
        )
        raise Problem(422, "missing_patients", detail, "/patient")
    return Source(
        origin=Origin(
            file=name, sheet=survey.sheet, shape="side_by_side" if len(visits) > 1 else survey.shape
        ),
        notices=survey.notices + merged,
        columns=OutcomeColumns(
            patient=person.name,
            date=[one.name for one in dates if one],
            items=[one.name for one in every_item if one],
            total=[one.name for one in totals if one],
            group_by=[one.name for one in groups],
        ),
        instrument=instrument,
        coding=coding,
        names=names,
        row_numbers=numbers,
        groups=groups,
        in_subset=np.all([np.ones(size, bool), *(one.rows() for one in subset)], axis=0),
        rows=np.tile(np.arange(size), len(visits)),
        patients=np.tile(patients, len(visits)),
        moments=moments,
        totals=np.select([unreadable, blank & (stated <= TOP_TOTAL)], [NO_TOTAL, stated], summed),
        item_9=answers[:, SELF_HARM],
        empty=empty,
        unreadable=unreadable,
        mismatched=mismatched,
    )


def _patient_column(table: Table, name: str | None) -> int:
    if name:
        return named_column(table, name, "patient")
    if found := respondent_columns(table):
        return found[0]
    detail = "Name the column that says whose form it is, with `patient`."
    raise Problem(422, "missing_column", detail, "/patient")


def _group_columns(table: Table, names: list[str]) -> list[Column[Value]]:
    """REDCap has the arm in its events' names."""
    events = event_column(table) if table.find("arm") is None else None
    arms = set() if events is None else {_arm(table, row, events) for row in table.sample}
    by_arm = any(name.lower() == "arm" for name in names) if names else len(arms) > 1
    by_arm = by_arm and any(arm.text for arm in arms)
    chosen = [named_column(table, n, "group_by") for n in names if not by_arm or n.lower() != "arm"]
    indices = dict.fromkeys(chosen if names else care_columns(table))
    columns = [Column(table, at, read_value) for at in indices]
    if by_arm and events is not None:
        columns.append(Column(table, events, _arm))
        columns[-1].name = "arm"
    return columns


def _arm(table: Table, row: Row, column: int) -> Value:
    found = _ARM.search(table.text(row, column))
    return Value(found[1], float(found[1])) if found else Value("", None)


def _names(person: Column[str], patients: Integers) -> tuple[list[str], list[Notice]]:
    first = np.full(patients.max() + 2, len(person.values))
    np.minimum.at(first, patients, person.codes.astype(np.int64))
    names = [person.values[code] for code in first[:-1].tolist()]
    if (spellings := len({text for text in person.values if person_key(text)})) <= len(names):
        return names, []
    message = (
        f"Ids in '{person.name[:80]}' that differ from another only in case or a final .0, "
        f"and were taken for the same patient: {spellings - len(names):,}."
    )
    return names, [Notice(code="ids_merged", message=message)]


def _moments(
    visits: list[Visit], dates: list[Column[str] | None], size: int, order: DateOrder | None
) -> Moments:
    texts: list[str] = []
    codes = []
    for visit, column in zip(visits, dates, strict=True):
        codes.append(len(texts) + (column.codes if column else np.zeros(size, np.int32)))
        texts += column.values if column else [visit.name]
    found, at = read_moments(texts, order, dates[0].name if dates[0] else ""), np.concatenate(codes)
    return Moments(found.days[at], found.seconds[at], found.relative)


def _are_many(lost: Flags, is_form: Flags) -> bool:
    """So many are no slips, and rates over the rest would mislead."""
    forms = int(is_form.sum())
    return forms > 0 and int(lost.sum()) > min(max(4, forms / 10), forms - 1)


def _refuse_undated(
    dates: list[Column[str] | None], moments: Moments, is_form: Flags, numbers: Integers
) -> None:
    undated = is_form & (moments.days == NO_DAY)
    if _are_many(undated, is_form):
        visit, row = divmod(int(undated.argmax()), len(numbers))
        column = dates[visit]
        detail = (
            f"Forms with no date that can be read: {undated.sum():,}, the first in row "
            f"{numbers[row]}, column '{column.name[:80] if column else ''}'. Write a date as "
            "2026-03-02, 2 March 2026 or 02/03/2026, or name the visit, as in 'week 12'."
        )
        raise Problem(422, "unreadable_dates", detail, "/date")
