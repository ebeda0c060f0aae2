"""Decides which rows are analysed, and accounts for the others."""

from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

import numpy as np

from core.errors import Problem
from services.depression_phq9.cohort.design import Design, Flags, Floats, Integers, renumbered
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.source import Source
from services.depression_phq9.instrument import SELF_HARM, UNANSWERED
from services.depression_phq9.scoring import NO_TOTAL, form_totals
from services.depression_phq9.surveys.accounts import LeftOut, Reason, is_positive, leave_out
from services.depression_phq9.surveys.coding import UNREADABLE, Coding, read_answers
from services.depression_phq9.surveys.layout import instrument_of
from services.depression_phq9.surveys.people import person_key, share_within_people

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
    people: Integers  # -1 where a row names nobody.

    @cached_property
    def complete(self) -> Flags:
        return np.asarray((self.answers < UNANSWERED).all(axis=1))


def draw_sample(source: Source, options: CohortOptions) -> Sample:
    answers, coding = read_answers([source.items], source.row_numbers, options.coding)
    item_9 = answers[:, SELF_HARM]
    people = source.person.groups(person_key) if source.person else np.full(len(answers), -1)
    enrolment = _share_enrolment(source, people, (answers == UNANSWERED).all(axis=1))
    totals = form_totals(answers, instrument_of(source.items), options.missing == "prorate")
    weights, strata, clusters = _design_columns(source)
    placed = (strata >= 0) & (clusters >= 0) & ~np.isnan(weights)
    failures: dict[Reason, Flags] = {
        "no_form": enrolment,
        "outside_subset": ~np.all([condition.rows() for condition in source.conditions], axis=0),
        "no_design": ~placed,
        "zero_weight": weights == 0,
        "unreadable_answer": (answers == UNREADABLE).any(axis=1),
        "missing_items": totals == NO_TOTAL,
    }
    analysed, left_out = leave_out(failures, source.row_numbers, item_9)
    is_complex = bool(source.weight or source.strata or source.cluster)
    design = _design(weights[placed], strata[placed], clusters[placed], is_complex)
    return Sample(
        answers=np.asfortranarray(answers[analysed, : len(source.items)]),
        totals=totals[analysed],
        design=design.within(analysed[placed]),
        coding=coding,
        left_out=left_out,
        analysed=analysed,
        self_harm=is_positive(item_9),
        self_harm_unknown=(item_9 >= UNANSWERED) & ~enrolment,
        people=people,
    )


def _share_enrolment(source: Source, people: Integers, empty: Flags) -> Flags:
    """Copy what each person's enrolment says to their forms. Returns the rows that only enrol."""
    if not source.person:
        return np.zeros_like(empty)
    subset = (condition.column for condition in source.conditions)
    about = [source.weight, source.strata, source.cluster, *source.factors, *source.covariates]
    share_within_people([*about, *subset], people.astype(np.int64), empty | source.is_redcap)
    has_forms = np.bincount(people + 1, ~empty)[people + 1] > 0
    return np.asarray(empty & has_forms & (people >= 0))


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
    pairs, nested = renumbered(strata * span + clusters)
    of_cluster = pairs // span
    unclustered = len(pairs) == len(nested)
    design = Design(weights, nested, of_cluster, np.bincount(of_cluster), is_complex, unclustered)
    if is_complex and design.degrees_of_freedom < 1:
        detail = "No stratum has two clusters, so the sampling error cannot be estimated."
        raise Problem(422, "invalid_design", detail, "/cluster")
    return design
