"""The list that a care manager works from."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import pairwise
from typing import Any

import numpy as np

from services.depression_phq9.instrument import UNANSWERED
from services.depression_phq9.outcomes.results import Attention, Patient, Status, Visit
from services.depression_phq9.outcomes.source import Flags, Integers
from services.depression_phq9.outcomes.timeline import NO_FORM, Followed, Timeline
from services.depression_phq9.scoring import NO_TOTAL
from services.depression_phq9.surveys.dates import NO_DAY


def list_patients(
    line: Timeline,
    followed: Followed,
    attention: Mapping[Attention, Flags],
    names: Sequence[str],
    groups: Mapping[str, list[str | None]],
    row_numbers: Integers,
) -> list[Patient]:
    """By their most urgent reason for attention, then the highest last total, then the id."""
    visits: list[Any] = [*_visits(line, row_numbers), None]  # The last is at NO_FORM.
    ends = np.searchsorted(line.patient, np.arange(line.size + 1)).tolist()
    has_last, has_follow_up = line.last != NO_FORM, followed.form != NO_FORM
    last_total = np.where(has_last, line.total[line.last], NO_TOTAL)
    urgency = np.column_stack(list(attention.values())) @ (1 << np.arange(len(attention))[::-1])
    reasons = [
        [name for bit, name in enumerate(attention, 1) if code >> (len(attention) - bit) & 1]
        for code in range(1 << len(attention))
    ]
    since = (line.as_of or 0) - line.day[line.last]
    fields: dict[str, Sequence[Any]] = {
        "id": names,
        "attention": [reasons[code] for code in urgency.tolist()],
        "self_harm": _or_null(line.self_harm, ~line.self_harm_unknown),
        "worsening": attention["worsening"].tolist(),
        "overdue": attention["overdue"].tolist(),
        "status": _statuses(line, followed),
        "index": [visits[form] for form in line.index.tolist()],
        "follow_up": [visits[form] for form in followed.form.tolist()],
        "last": [visits[form] for form in line.last.tolist()],
        "change": _or_null(last_total - line.total[line.start], line.last != line.start),
        "days_since_last": _or_null(since, has_last & (line.as_of is not None)),
        "response": _or_null(followed.response, has_follow_up),
        "remission": _or_null(followed.remission, has_follow_up),
        "groups": [{name: own[at] for name, own in groups.items()} for at in range(line.size)],
        "series": [visits[start:end] for start, end in pairwise(ends)],
    }
    patients: list[Any] = [
        dict(zip(fields, row, strict=True)) for row in zip(*fields.values(), strict=True)
    ]
    by_name = np.array(sorted(range(line.size), key=names.__getitem__), int)
    order = by_name[np.lexsort((-last_total[by_name], -urgency[by_name]))]
    return [patients[at] for at in order.tolist()]


def _visits(line: Timeline, row_numbers: Integers) -> list[Visit]:
    is_dated, start = line.day != NO_DAY, line.start[line.patient]
    days, at = np.unique(line.day, return_inverse=True)
    written = [
        None if day == NO_DAY or line.as_of is None else date.fromordinal(day).isoformat()
        for day in days.tolist()
    ]
    return [
        {"date": when, "day": day, "total": total, "self_harm": flag, "row": row}
        for when, day, total, flag, row in zip(
            np.array(written, object)[at].tolist(),
            _or_null(line.day - line.day[start], is_dated & (start != NO_FORM)),
            _or_null(line.total, line.total != NO_TOTAL),
            _or_null(line.item_9 > 0, line.item_9 < UNANSWERED),
            row_numbers[line.row].tolist(),
            strict=True,
        )
    ]


def _statuses(line: Timeline, followed: Followed) -> list[Status]:
    first_that_holds: dict[Status, Flags] = {
        "not_eligible": ~line.eligible,
        "remission": followed.remission,
        "response": followed.response,
        "no_response": followed.form != NO_FORM,
        "missed": ~followed.is_open,
        "due": followed.has_opened,
        "waiting": np.ones(line.size, bool),
    }
    statuses = list(first_that_holds)
    return [statuses[at] for at in np.argmax(list(first_that_holds.values()), axis=0).tolist()]


def _or_null(values: Integers | Flags, known: Flags) -> list[Any]:
    return list(np.where(known, values.astype(object), np.array(None)).tolist())
