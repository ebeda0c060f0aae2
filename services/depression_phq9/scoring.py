"""Scoring is arithmetic, never a model."""

from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.schemas import Notice
from services.depression_phq9.instrument import (
    BAND_OF_TOTAL,
    BANDS,
    CUT_OFF,
    DIFFICULTIES,
    ITEMS,
    MOST_PRORATED,
    SELF_HARM,
    TOP_ANSWER,
    UNANSWERED,
    Answers,
    Scheme,
    Severity,
)
from services.depression_phq9.schemas import LENGTHS, Change, Instrument, ScoreReply, ScoreRequest

Count = TypeVar("Count", int, NDArray[Any])

NO_TOTAL = -1
PHQ2_CUT_OFF = 3
MEANINGFUL_CHANGE = 5
REMISSION_BELOW = 5
MOST_MISSING = {"phq9": MOST_PRORATED, "phq8": 1, "phq2": 0}

_SEVERITY = {
    scheme: tuple(list(BANDS[scheme])[band] for band in bands)
    for scheme, bands in BAND_OF_TOTAL.items()
}
_SELF_HARM_NOTICES = {
    True: Notice(
        code="self_harm",
        message="Item 9 (thoughts of death or self-harm) is above 0. Whatever the total, "
        "a clinician should assess this person's safety promptly.",
    ),
    None: Notice(
        code="item_9_unanswered",
        message="Item 9 (thoughts of death or self-harm) is unanswered. That is not a no.",
    ),
}


def self_harm(answers: Answers) -> bool | None:
    answer = answers[SELF_HARM] if len(answers) == ITEMS else None
    return None if answer is None else answer > 0


def self_harm_notices(flag: bool | None) -> list[Notice]:
    return [] if flag is False else [_SELF_HARM_NOTICES[flag]]


def missing_items(answers: Answers) -> list[int]:
    return [item for item, answer in enumerate(answers, start=1) if answer is None]


def total_range(answers: Answers) -> tuple[int, int]:
    """The lowest and highest total that the unanswered items still allow."""
    given = sum(filter(None, answers))
    return given, given + TOP_ANSWER * answers.count(None)


def prorate(given: Count, answered: Count, items: int = ITEMS) -> Count:
    """Scale a partial sum to the whole form, rounding half up."""
    total: Count = (2 * given * items + answered) // (2 * answered)
    return total


def severity(total: int, scheme: Scheme = "standard") -> Severity:
    return _SEVERITY[scheme][total]


def score(form: ScoreRequest) -> ScoreReply:
    flag = self_harm(form.answers)
    scored = form.answers[: LENGTHS[form.instrument]]
    missing = missing_items(scored)
    total = _total(form.answers, form.instrument)
    if total is None:
        raise _too_many_missing(form.instrument, missing, flag)
    banded = form.instrument != "phq2"
    warnings = self_harm_notices(flag)
    if missing:
        warnings.append(_prorated(scored, form.scheme))
    phq2 = _total(form.answers, "phq2")
    return ScoreReply(
        total=total,
        severity=severity(total, form.scheme) if banded else None,
        screen_positive=total >= (CUT_OFF if banded else PHQ2_CUT_OFF),
        self_harm=flag,
        prorated=bool(missing),
        missing_items=missing,
        instrument=form.instrument,
        scheme=form.scheme,
        phq2_total=phq2,
        phq2_positive=None if phq2 is None else phq2 >= PHQ2_CUT_OFF,
        phq8_total=_total(form.answers, "phq8"),
        difficulty=None if form.difficulty is None else DIFFICULTIES[form.difficulty],
        change=None if form.previous_total is None else change(form.previous_total, total),
        warnings=warnings,
    )


def change(before: int, now: int) -> Change:
    points = now - before
    direction: Literal["improved", "unchanged", "worsened"] = "unchanged"
    if abs(points) >= MEANINGFUL_CHANGE:
        direction = "worsened" if points > 0 else "improved"
    was_raised = before >= CUT_OFF
    return Change(
        points=points,
        direction=direction,
        response=responded(before, now) if was_raised else None,
        remission=remitted(now) if was_raised else None,
    )


def responded(before: Count, now: Count) -> Any:
    return 2 * now <= before


def remitted(now: Count) -> Any:
    return now < REMISSION_BELOW


def form_totals(answers: NDArray[np.int8], instrument: Instrument, prorating: bool) -> NDArray[Any]:
    """For many forms, in which a code from UNANSWERED up is no answer. NO_TOTAL if it has none."""
    scored = answers[:, : LENGTHS[instrument]]
    items, answered = scored.shape[1], (scored < UNANSWERED).sum(axis=1)
    totals = prorate((scored * (scored < UNANSWERED)).sum(axis=1), answered.clip(min=1), items)
    return np.where(items - answered > MOST_MISSING[instrument] * prorating, NO_TOTAL, totals)


def _total(answers: Answers, instrument: str) -> int | None:
    items = LENGTHS[instrument]
    scored = answers[:items]
    answered = len(scored) - scored.count(None)
    if items - answered > MOST_MISSING[instrument]:
        return None
    return prorate(sum(filter(None, scored)), answered, items)


def _prorated(answers: Answers, scheme: Scheme) -> Notice:
    low, high = total_range(answers)
    same_band = severity(low, scheme) == severity(high, scheme)
    return Notice(
        code="prorated",
        message=f"The total is prorated. With every item answered it would be {low} to {high}, "
        + ("in the same band." if same_band else "which could change the band."),
    )


def _too_many_missing(instrument: str, missing: list[int], flag: bool | None) -> Problem:
    return Problem(
        422,
        "too_many_missing",
        f"{len(missing)} of the answers are missing, and a total allows "
        f"{MOST_MISSING[instrument]} at most. /v1/phq9/estimate takes an incomplete form.",
        "/answers",
        extra={"self_harm": flag, "missing_items": missing},
    )
