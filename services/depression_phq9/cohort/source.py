"""One pass over a survey file, keeping only the columns that the analysis needs."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from core.tables import Table, normalise
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.subset import Condition, conditions
from services.depression_phq9.demographics import TRAITS
from services.depression_phq9.recognition import is_total
from services.depression_phq9.surveys.coding import read_mark
from services.depression_phq9.surveys.columns import Column, Value, fill, read_value
from services.depression_phq9.surveys.layout import item_columns, named_column, respondent_columns

_WEIGHT = re.compile(r"wt(mec|int|saf|dr).*|.*(weights?|wgt|wght)\d*|(.*[^a-z])?wt([^a-z].*)?|pwt")
_BODY_WEIGHT = re.compile(r"body|birth|over|under|kg|lbs?\b|pounds|gain|los[st]| .* .* ")


@dataclass(frozen=True)
class Source:
    row_numbers: NDArray[np.int64]
    items: list[Column[int]]
    weight: Column[float | None] | None
    strata: Column[Value] | None
    cluster: Column[Value] | None
    conditions: list[Condition]
    factors: list[Column[Value]]
    identifiers: list[Column[str]]
    stated_total: Column[Value] | None
    weight_like: list[str]
    unread_sheets: list[str]


def read_source(table: Table, options: CohortOptions) -> Source:
    def named(name: str | None, field: str) -> Column[Value] | None:
        return Column(table, named_column(table, name, field), read_value) if name else None

    items = [Column(table, index, read_mark) for index in item_columns(table, options.items)]
    weight = None
    if options.weight:
        weight = Column(table, named_column(table, options.weight, "weight"), Table.number)
    strata, cluster = named(options.strata, "strata"), named(options.cluster, "cluster")
    subset = [condition for text in options.subset for condition in conditions(table, text)]
    chosen = [named_column(table, name, "group_by") for name in options.group_by]
    factors = [Column(table, i, read_value) for i in dict.fromkeys(chosen or _demographics(table))]
    identifiers = [Column(table, index, Table.text) for index in respondent_columns(table)[:2]]
    total = next(
        (Column(table, i, read_value) for i, name in enumerate(table.columns) if is_total(name)),
        None,
    )

    wanted = [*items, weight, strata, cluster, *factors, *identifiers, total]
    return Source(
        row_numbers=fill(table, [*filter(None, wanted), *(c.column for c in subset)]),
        items=items,
        weight=weight,
        strata=strata,
        cluster=cluster,
        conditions=subset,
        factors=factors,
        identifiers=identifiers,
        stated_total=total,
        weight_like=[name for name in table.columns if _is_weight(name.lower()[:200])],
        unread_sheets=table.unread_sheets,
    )


def _is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(name)) and not _BODY_WEIGHT.search(name)


def _demographics(table: Table) -> list[int]:
    """The first column for each of the paper's factors, also if it is put as a question."""
    plain = [
        {normalise(re.sub(r"(?i)what( is|'s) your|\(.*\)", "", text[:200])) for text in texts}
        for texts in zip(table.columns, table.descriptions, strict=True)
    ]
    found = (
        [i for i, names in enumerate(plain) if not names.isdisjoint(map(normalise, trait.columns))]
        for trait in TRAITS
    )
    return [columns[0] for columns in found if columns]
