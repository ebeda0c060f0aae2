"""What a reader should know before trusting a cohort's figures."""

from collections.abc import Iterator

import numpy as np

from core.schemas import Notice
from services.depression_phq9.cohort.sample import Sample
from services.depression_phq9.cohort.source import Source

SMALL_SAMPLE = 30
_HEAVY_LOSS = 0.2


def cautions(source: Source, sample: Sample) -> list[Notice]:
    found = (*_about_rows(source, sample), *_about_design(source, sample))
    return [Notice(code=code, message=message) for code, message in found]


def _about_rows(source: Source, sample: Sample) -> Iterator[tuple[str, str]]:
    n = sample.design.size
    if flagged := sample.self_harm.sum():
        yield (
            "self_harm",
            f"Item 9 (thoughts of death or self-harm) is above 0 in {flagged:,} of the rows, "
            f"{(sample.self_harm & ~sample.analysed).sum():,} of them left out of the analysis.",
        )
    lost = {group.reason: group.count for group in sample.left_out}
    if unreadable := lost.get("unreadable_answer", 0):
        yield (
            "unreadable_answers",
            f"Rows left out for a cell that is not a PHQ-9 answer: {unreadable:,}.",
        )
    if unplaced := lost.get("no_design", 0):
        yield "no_design", f"Rows left out for want of a weight, stratum or cluster: {unplaced:,}."
    if (incomplete := lost.get("missing_items", 0)) > _HEAVY_LOSS * (n + incomplete):
        yield (
            "many_incomplete",
            f"{incomplete / (n + incomplete):.0%} of the forms are too incomplete to use. "
            "Those who skip questions may differ from the rest.",
        )
    if n < SMALL_SAMPLE:
        yield "small_sample", f"With fewer than {SMALL_SAMPLE} people, the figures are rough."
    if column := source.stated_total:
        numbers = (np.nan if value.number is None else value.number for value in column.values)
        stated = column.expand(numbers, float)[sample.analysed]
        if differing := (sample.complete & (abs(stated - sample.totals) > 0.5)).sum():
            yield (
                "total_mismatch",
                f"In {differing:,} of the rows, '{column.name}' is not the sum of the items. "
                "The sum was used.",
            )
    if source.unread_sheets:
        names = ", ".join(source.unread_sheets)
        yield (
            "sheets_not_read",
            f"These sheets fit as well and were not read: {names}. See `sheet`.",
        )


def _about_design(source: Source, sample: Sample) -> Iterator[tuple[str, str]]:
    if source.weight_like and not source.weight:
        yield (
            "weight_not_used",
            f"'{source.weight_like[0]}' looks like a survey weight and was not used, so the "
            "figures describe this sample and not a population. To use it, set `weight`.",
        )
    if source.weight and not source.cluster:
        yield (
            "no_clusters",
            "No `cluster` is set. If the survey sampled clusters, the intervals are too narrow.",
        )
    if lonely := np.count_nonzero(np.bincount(sample.design.stratum_of_cluster) == 1):
        yield (
            "single_cluster_strata",
            f"Strata with a single cluster: {lonely:,}. Each is compared with the overall mean, "
            "which tends to widen the intervals.",
        )
    for column in source.identifiers:
        people = column.groups(str.casefold)[sample.analysed]
        if repeated := np.count_nonzero(np.bincount(people[people >= 0]) > 1):
            clustered = source.cluster and source.cluster.index == column.index
            remedy = (
                "The intervals allow for that, but every row counts in the estimates."
                if clustered
                else "Each row counts as a person, so the intervals are too narrow. Keep one "
                "visit with `subset`, or set `cluster` to that column."
            )
            yield (
                "repeated_respondents",
                f"Respondents with more than one row, by '{column.name}': {repeated:,}. {remedy}",
            )
