"""Decides which rows are analysed, and accounts for the others."""

from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from core.errors import Problem
from services.depression_phq9.cohort.design import Design, Flags, Floats, Integers
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import LISTED_ROWS, LeftOut, Reason
from services.depression_phq9.cohort.source import Source
from services.depression_phq9.instrument import (
    ITEMS,
    MOST_PRORATED,
    SELF_HARM,
    UNANSWERED,
)
from services.depression_phq9.scoring import prorate
from services.depression_phq9.surveys.coding import UNREADABLE, Coding, read_answers

_LARGEST_WEIGHT = 1e15
_KEY = attrgetter("key")


@dataclass(frozen=True)
class Sample:
    answers: Integers
    totals: Integers
    design: Design
    coding: Coding
    left_out: list[LeftOut]
    # These have an entry for every row of the file.
    analysed: Flags
    self_harm: Flags
    self_harm_unknown: Flags

    @property
    def complete(self) -> Flags:
        return np.asarray((self.answers < UNANSWERED).all(axis=1))


def draw_sample(source: Source, options: CohortOptions) -> Sample:
    answers, coding = read_answers(source.items, source.row_numbers, options.coding)
    answered = answers < UNANSWERED
    self_harm = answered[:, SELF_HARM] & (answers[:, SELF_HARM] > 0)
    weights, strata, clusters = _design_columns(source)
    placed = (strata >= 0) & (clusters >= 0) & ~np.isnan(weights)
    allowed = MOST_PRORATED if options.missing == "prorate" else 0
    failures: dict[Reason, Flags] = {
        "outside_subset": ~np.all([condition.rows() for condition in source.conditions], axis=0),
        "no_design": ~placed,
        "zero_weight": weights == 0,
        "unreadable_answer": (answers == UNREADABLE).any(axis=1),
        "missing_items": answered.sum(axis=1) < ITEMS - allowed,
    }
    analysed = np.ones(len(answers), bool)
    left_out = []
    for reason, failed in failures.items():
        if (rows := analysed & failed).any():
            numbers = source.row_numbers[rows][:LISTED_ROWS].tolist()
            flagged = int(self_harm[rows].sum())
            left_out.append(
                LeftOut(reason=reason, count=rows.sum(), self_harm=flagged, rows=numbers)
            )
            analysed &= ~rows
    if not analysed.any():
        reasons = ", ".join(f"{group.reason}: {group.count:,}" for group in left_out)
        detail = f"No row is left to analyse ({reasons}). Item 9 is above 0 in {self_harm.sum():,}."
        extra = {"left_out": [group.model_dump() for group in left_out]}
        raise Problem(422, "no_usable_rows", detail, "/file", extra=extra)

    is_complex = bool(source.weight or source.strata or source.cluster)
    design = _design(weights[placed], strata[placed], clusters[placed], is_complex)
    given = (answers * answered).sum(axis=1)
    return Sample(
        answers=answers[analysed],
        totals=prorate(given[analysed], answered[analysed].sum(axis=1)),
        design=design.within(analysed[placed]),
        coding=coding,
        left_out=left_out,
        analysed=analysed,
        self_harm=self_harm,
        self_harm_unknown=~answered[:, SELF_HARM],
    )


def _design_columns(source: Source) -> tuple[Floats, Integers, Integers]:
    size = len(source.row_numbers)
    weights = np.ones(size)
    if column := source.weight:
        weights = column.expand((np.nan if w is None else w for w in column.values), float)
        if (wrong := (weights < 0) | (weights > _LARGEST_WEIGHT)).any():
            row = source.row_numbers[wrong.argmax()]
            detail = f"Row {row}, column '{column.name[:80]}': the weight is negative or too large."
            raise Problem(422, "invalid_cell", detail, "/weight")
        weights[weights < 1 / _LARGEST_WEIGHT] = 0  # SAS can write 0 as 5.4e-79.
    strata = source.strata.groups(_KEY) if source.strata else np.zeros(size, np.int64)
    return weights, strata, source.cluster.groups(_KEY) if source.cluster else np.arange(size)


def _design(weights: Floats, strata: Integers, clusters: Integers, is_complex: bool) -> Design:
    # Surveys number their clusters afresh in each stratum.
    span = clusters.max() + 1
    pairs, nested = np.unique(strata * span + clusters, return_inverse=True)
    design = Design(weights, nested, pairs // span, is_complex)
    if is_complex and design.degrees_of_freedom < 1:
        detail = "No stratum has two clusters, so the sampling error cannot be estimated."
        raise Problem(422, "invalid_design", detail, "/cluster")
    return design
