"""From a file's forms to every figure in the reply."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date

import numpy as np

from core.errors import Problem
from services.depression_phq9.cohort.factors import Factor, make_factor
from services.depression_phq9.cohort.wilson import wilson_interval
from services.depression_phq9.outcomes.cautions import cautions
from services.depression_phq9.outcomes.options import TWELVE_MONTHS, OutcomesOptions
from services.depression_phq9.outcomes.patients import list_patients
from services.depression_phq9.outcomes.results import (
    Attention,
    AttentionCounts,
    GroupMeasure,
    Measure,
    OutcomeMethod,
    OutcomesReply,
    Rate,
    Rates,
    SameDay,
)
from services.depression_phq9.outcomes.source import Flags, Integers, Source
from services.depression_phq9.outcomes.timeline import NO_FORM, Followed, Timeline
from services.depression_phq9.scoring import NO_TOTAL
from services.depression_phq9.surveys.accounts import LISTED_ROWS, Reason, leave_out
from services.depression_phq9.surveys.dates import NO_DAY

MAX_LEVELS = 1000


def analyse(source: Source, options: OutcomesOptions) -> OutcomesReply:
    days = source.moments.days
    as_of = _as_of(source, options)
    unlisted: dict[Reason, Flags] = {
        "no_form": source.empty,
        "no_patient": source.patients < 0,
        "after_as_of": days > (as_of if options.as_of and as_of else np.inf),
    }
    listed = ~np.any(list(unlisted.values()), axis=0)
    if options.subset and listed.any():
        line, patients = _timeline(source, listed, as_of)
        outside = patients[~source.in_subset[_describing_rows(line)]]
        unlisted["outside_subset"] = np.isin(source.patients, outside)
        listed &= ~unlisted["outside_subset"]
    # These forms are in no rate, but they stay in their patient's series for the sake of item 9.
    unscored: dict[Reason, Flags] = {
        "no_date": days == NO_DAY,
        "unreadable_answer": source.unreadable,
        "missing_items": source.totals == NO_TOTAL,
    }
    _, left_out = leave_out(unlisted | unscored, source.row_numbers[source.rows], source.item_9)
    line, patients = _timeline(source, listed, as_of)

    followed = line.follow(options.window_days)
    attention: dict[Attention, Flags] = {
        "self_harm": line.self_harm,
        "self_harm_not_rechecked": line.self_harm_not_rechecked,
        "worsening": line.worsening,
        "unscored": line.unscored,
        "overdue": line.overdue(followed, options.overdue_days),
    }
    of_rows = [
        make_factor(column, np.ones_like(source.in_subset), False) for column in source.groups
    ]
    factors = [_of_patients(factor, _describing_rows(line)) for factor in of_rows]
    levels = {factor.name: _latest_levels(line, factor) for factor in of_rows}
    names = [source.names[patient] for patient in patients.tolist()]
    everyone = np.zeros(line.size, int)
    reply = OutcomesReply(
        **dict(_measures(line, followed, everyone)[0]),
        screened=(line.last != NO_FORM).sum(),
        forms=line.scored.sum(),
        rows_read=len(source.row_numbers),
        twelve_months=_measures(line, line.follow(TWELVE_MONTHS), everyone)[0],
        groups=[group for factor in factors for group in _groups(line, followed, factor)],
        attention=AttentionCounts(
            any=np.any(list(attention.values()), axis=0).sum(),
            self_harm=line.self_harm.sum(),
            self_harm_unknown=line.self_harm_unknown.sum(),
            worsening=attention["worsening"].sum(),
            overdue=attention["overdue"].sum(),
        ),
        same_day=_same_day(line, source.row_numbers),
        left_out=left_out,
        source=source.origin,
        columns=source.columns,
        method=OutcomeMethod(
            **options.model_dump(include={"missing", "subset", "window_days", "overdue_days"}),
            instrument=source.instrument,
            coding=source.coding,
            as_of=None if as_of is None else date.fromordinal(as_of).isoformat(),
        ),
        patients=list_patients(line, followed, attention, names, levels, source.row_numbers),
    )
    reply.warnings = cautions(reply, source, line)
    return reply


def _as_of(source: Source, options: OutcomesOptions) -> int | None:
    if source.moments.relative:
        if options.as_of:
            detail = "The visits have names in place of dates, so no day can be set."
            raise Problem(422, "invalid_request", detail, "/as_of")
        return None
    days, today = source.moments.days[~source.empty], date.today().toordinal()
    # A year mistyped into the future would make everyone overdue. Tomorrow is a time zone away.
    past = days[(days != NO_DAY) & (days <= today + 1)]
    return options.as_of.toordinal() if options.as_of else int(past.max()) if len(past) else today


def _timeline(source: Source, forms: Flags, as_of: int | None) -> tuple[Timeline, Integers]:
    """With the source's number for each of its patients."""
    at, (days, seconds, _) = np.flatnonzero(forms), source.moments
    within_patient = (days[at] - NO_DAY) << 22 | seconds[at] << 5 | (source.totals[at] - NO_TOTAL)
    at = at[np.lexsort((source.item_9[at], within_patient, source.patients[at]))]
    patients, patient = np.unique(source.patients[at], return_inverse=True)
    facts = days[at], source.totals[at], source.item_9[at], source.rows[at]
    return Timeline(len(patients), patient, *facts, as_of), patients


def _describing_rows(line: Timeline) -> Integers:
    """For the rates, a patient's group is that at their index, or else at their last form."""
    latest = line.last_where(np.ones(len(line.day), bool))
    return line.row[np.where(line.eligible, line.index, latest)]


def _of_patients(of_rows: Factor, rows: Integers) -> Factor:
    factor = replace(of_rows, codes=of_rows.codes[rows]).within(np.ones(len(rows), bool))
    if len(factor.levels) > MAX_LEVELS:
        detail = f"'{factor.name[:80]}' has over {MAX_LEVELS:,} levels. Choose with `group_by`."
        raise Problem(422, "too_many_levels", detail, "/group_by")
    return factor


def _latest_levels(line: Timeline, of_rows: Factor) -> list[str | None]:
    """Whoever works from the list needs the clinician that a patient has now."""
    codes = of_rows.codes[line.row]
    form = line.last_where(codes >= 0)
    latest = np.where(form == NO_FORM, -1, codes[form])
    return list(np.array([*of_rows.levels, None], object)[latest])


def _groups(line: Timeline, followed: Followed, factor: Factor) -> Iterator[GroupMeasure]:
    codes = np.where(factor.known, factor.codes, len(factor.levels))
    screened = np.bincount(codes, line.last != NO_FORM)
    measures = _measures(line, followed, codes)
    for level, measure, people in zip([*factor.levels, None], measures, screened, strict=False):
        yield GroupMeasure(**dict(measure), factor=factor.name, level=level, screened=people)


def _measures(line: Timeline, followed: Followed, groups: Integers) -> list[Measure]:
    flags = line.eligible, followed.form != NO_FORM, followed.response, followed.remission
    counts = (np.bincount(groups, one).astype(int).tolist() for one in (*flags, followed.is_open))
    return [
        Measure(
            eligible=eligible,
            followed_up=seen,
            response=response,
            remission=remission,
            window_open=still_open,
            rates=Rates(
                follow_up=_rate(seen, eligible),
                response=_rate(response, eligible),
                remission=_rate(remission, eligible),
                response_among_followed_up=_rate(response, seen),
                remission_among_followed_up=_rate(remission, seen),
            ),
        )
        for eligible, seen, response, remission, still_open in zip(*counts, strict=True)
    ]


def _rate(count: int, n: int) -> Rate:
    low, high = wilson_interval(count, n) if n else (None, None)
    return Rate(estimate=count / n if n else None, low=low, high=high, count=count, n=n)


def _same_day(line: Timeline, row_numbers: Integers) -> SameDay:
    repeats = (np.diff(line.patient) == 0) & (np.diff(line.day) == 0) & (line.day[1:] != NO_DAY)
    follows, leads = np.append(False, repeats), np.append(repeats, False)
    rows = np.unique(row_numbers[line.row[follows | leads]])
    return SameDay(count=(leads & ~follows).sum(), rows=rows[:LISTED_ROWS].tolist())
