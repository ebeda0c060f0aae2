"""What a reader should know before trusting a cohort's figures."""

import re
from collections.abc import Iterator

import numpy as np

from core.schemas import Notice
from services.depression_phq9.cohort.factors import has_known_codes
from services.depression_phq9.cohort.sample import Sample
from services.depression_phq9.cohort.source import Source
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.surveys.coding import NOT_STATED
from services.depression_phq9.surveys.layout import PHQ8_MESSAGE

SMALL_SAMPLE = 30
_HEAVY_LOSS = 0.2
_LIKE_A_CODE = re.compile(r"-\d|-?([789])\1*|-?9+[78]")


def cautions(source: Source, sample: Sample) -> list[Notice]:
    found = (*_about_rows(source, sample), *_about_design(source, sample), *_about_codes(source))
    return [Notice(code=code, message=message) for code, message in found] + source.notices


def _about_rows(source: Source, sample: Sample) -> Iterator[tuple[str, str]]:
    n = sample.design.size
    unread = sample.self_harm_unknown.sum()
    if len(source.items) < ITEMS:
        yield "phq8", PHQ8_MESSAGE
    elif flagged := sample.self_harm.sum():
        yield (
            "self_harm",
            f"Item 9 (thoughts of death or self-harm) is above 0 in {flagged:,} of the rows, "
            f"{(sample.self_harm & ~sample.analysed).sum():,} of them left out of the analysis. "
            f"It is unanswered or could not be read in {unread:,}.",
        )
    elif unread:
        yield (
            "item_9_unanswered",
            "Item 9 (thoughts of death or self-harm) is above 0 in none of the rows, but it is "
            f"unanswered or could not be read in {unread:,}, which is not a no.",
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
        stated = column.expand(column.values, np.int8)[sample.analysed]
        if differing := (
            sample.complete & (stated != NOT_STATED) & (stated != sample.totals)
        ).sum():
            yield (
                "total_mismatch",
                f"In {differing:,} of the rows, '{column.name}' is not the sum of the items. "
                "The sum was used.",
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
    if lonely := np.count_nonzero(sample.design.stratum_sizes == 1):
        yield (
            "single_cluster_strata",
            f"Strata with a single cluster: {lonely:,}. Each is compared with the overall mean, "
            "which tends to widen the intervals.",
        )
    if column := source.person:
        people = sample.people[sample.analysed]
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


def _about_codes(source: Source) -> Iterator[tuple[str, str]]:
    for column in (*source.factors, *source.covariates):
        numbers = {value.number for value in column.values if value.number is not None}
        codes = {number for number in numbers if _LIKE_A_CODE.fullmatch(f"{number:.15g}")}
        if has_known_codes(column.name) or len(usual := numbers - codes) < 2:
            continue
        low, high = min(usual), max(usual)
        if any(not 2 * low - high < code < 2 * high - low for code in codes):
            yield (
                "possible_missing_code",
                f"'{column.name}' has a number such as 9, 99 or -9, far from its others. It was "
                "taken as a value. If it means no answer, empty those cells.",
            )
