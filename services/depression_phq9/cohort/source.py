"""One pass over a survey file, keeping only the columns that the analysis needs."""

import re
import statistics
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.schemas import Notice
from core.tables import Table
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.subset import Condition, conditions
from services.depression_phq9.surveys.accounts import Origin
from services.depression_phq9.surveys.coding import mark_reader, read_total
from services.depression_phq9.surveys.columns import Column, Value, fill, read_value
from services.depression_phq9.surveys.layout import (
    demographic_columns,
    item_columns,
    named_column,
    total_column,
)
from services.depression_phq9.surveys.opening import Survey
from services.depression_phq9.surveys.people import is_redcap, respondent_columns

_WEIGHT = re.compile(r"wt(mec|int|saf|dr).*|.*(weights?|wgt|wght)\d*|(.*[^a-z])?wt([^a-z].*)?|pwt")
_OF_A_SURVEY = re.compile(r"^wt(mec|int|saf|dr)|sampl|survey|svy|design|rak|strat|calib|ipw|pw")
_OF_A_BODY = re.compile(r"body|birth|over|under|kg|lbs?\b|pounds|gain|los[st]| .* .* ")
_KILOGRAMS_OR_POUNDS = (25, 400)


@dataclass(frozen=True)
class Source:
    origin: Origin
    notices: list[Notice]
    row_numbers: NDArray[np.int64]
    items: list[Column[int]]
    weight: Column[float | None] | None
    strata: Column[Value] | None
    cluster: Column[Value] | None
    conditions: list[Condition]
    factors: list[Column[Value]]
    covariates: list[Column[Value]]
    references: dict[int, str]  # By the factor's column.
    person: Column[str] | None
    is_redcap: bool
    stated_total: Column[int] | None
    weight_like: list[str]


def read_source(survey: Survey, options: CohortOptions, name: str | None) -> Source:
    table = survey.table

    def column(index: int | None) -> Column[Value] | None:
        return None if index is None else Column(table, index, read_value)

    def named(name: str | None, field: str) -> int | None:
        return named_column(table, name, field) if name else None

    read_mark = mark_reader(options.answer_map)
    items = [Column(table, index, read_mark) for index in item_columns(table, options.items)]
    weighting = named(options.weight, "weight")
    weight = None if weighting is None else Column(table, weighting, Table.number)
    strata = column(named(options.strata, "strata"))
    cluster = column(named(options.cluster, "cluster"))
    subset = [condition for text in options.subset for condition in conditions(table, text)]
    measured = dict.fromkeys(named_column(table, name, "continuous") for name in options.continuous)
    chosen = [named_column(table, name, "group_by") for name in options.group_by]
    grouped = [
        at for at in dict.fromkeys(chosen or demographic_columns(table)) if at not in measured
    ]
    factors, covariates = (
        [Column(table, at, read_value) for at in part] for part in (grouped, measured)
    )
    references = dict(_reference(table, text, grouped) for text in options.reference)
    person = next((Column(table, at, Table.text) for at in respondent_columns(table)), None)
    total = None if (at := total_column(table)) is None else Column(table, at, read_total)

    wanted = [*items, weight, strata, cluster, *factors, *covariates, person, total]
    return Source(
        origin=Origin(file=name, sheet=survey.sheet, shape=survey.shape),
        notices=survey.notices,
        row_numbers=fill(table, [*wanted, *(condition.column for condition in subset)]),
        items=items,
        weight=weight,
        strata=strata,
        cluster=cluster,
        conditions=subset,
        factors=factors,
        covariates=covariates,
        references=references,
        person=person,
        is_redcap=is_redcap(table),
        stated_total=total,
        weight_like=survey_weights(table),
    )


def _reference(table: Table, text: str, factors: list[int]) -> tuple[int, str]:
    name, _, level = text.partition("=")
    if (
        not level.strip()
        or (column := named_column(table, name.strip(), "reference")) not in factors
    ):
        detail = "Write `reference` as FACTOR=LEVEL, for one of the factors that are compared."
        raise Problem(422, "invalid_reference", detail, "/reference")
    return column, level.strip()


def survey_weights(table: Table) -> list[str]:
    """The columns that look like sampling weights."""
    return [name for at, name in enumerate(table.columns) if _is_survey_weight(table, at)]


def _is_survey_weight(table: Table, column: int) -> bool:
    name = table.columns[column].lower()[:200]
    if not _WEIGHT.fullmatch(name) or _OF_A_BODY.search(name):
        return False
    if _OF_A_SURVEY.search(name):
        return True
    numbers = [n for row in table.sample if (n := read_value(table, row, column).number)]
    lightest, heaviest = _KILOGRAMS_OR_POUNDS
    return bool(numbers) and not lightest <= statistics.median(numbers) <= heaviest
