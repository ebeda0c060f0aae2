"""Every patient's forms in the order of time, and the rules that are read off them."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np

from services.depression_phq9.instrument import CUT_OFF, UNANSWERED
from services.depression_phq9.outcomes.options import TWELVE_MONTHS
from services.depression_phq9.outcomes.source import Flags, Integers
from services.depression_phq9.scoring import MEANINGFUL_CHANGE, NO_TOTAL, remitted, responded
from services.depression_phq9.surveys.accounts import is_positive
from services.depression_phq9.surveys.dates import NO_DAY

NO_FORM = -1
_LEEWAY_DAYS = 60


class Followed(NamedTuple):
    """Each has an entry for each patient."""

    form: Integers  # The last in the window.
    response: Flags
    remission: Flags
    has_opened: Flags
    is_open: Flags  # Also if it has yet to open.
    was_skipped: Flags  # It has closed, and no form has come since it opened.


@dataclass(frozen=True)
class Timeline:
    """The arrays have an entry for each form. A property has one for each patient.

    Forms are sorted by patient, day, time and total. So of two on one day with no time, the lower
    is the index and the higher the follow-up, and neither choice flatters the outcome.
    """

    size: int
    patient: Integers
    day: Integers
    total: Integers
    item_9: np.typing.NDArray[np.int8]
    row: Integers
    as_of: int | None  # None where days count from a baseline.

    def first_where(self, forms: Flags) -> Integers:
        at = np.flatnonzero(forms)
        return self._by_patient(at[np.diff(self.patient[at], prepend=-1) > 0])

    def last_where(self, forms: Flags) -> Integers:
        at = np.flatnonzero(forms)
        return self._by_patient(at[np.diff(self.patient[at], append=self.size) > 0])

    def _by_patient(self, forms: Integers) -> Integers:
        found = np.full(self.size, NO_FORM)
        found[self.patient[forms]] = forms
        return found

    def has(self, forms: Flags) -> Flags:
        return np.bincount(self.patient[forms], minlength=self.size) > 0

    @cached_property
    def scored(self) -> Flags:
        """For each form."""
        return np.asarray((self.total != NO_TOTAL) & (self.day != NO_DAY))

    @cached_property
    def index(self) -> Integers:
        return self.first_where(self.scored & (self.total >= CUT_OFF))

    @cached_property
    def eligible(self) -> Flags:
        return np.asarray(self.index != NO_FORM)

    @cached_property
    def start(self) -> Integers:
        """The index, or else the first form."""
        return np.where(self.eligible, self.index, self.first_where(self.scored))

    @cached_property
    def last(self) -> Integers:
        return self.last_where(self.scored)

    def follow(self, window: str) -> Followed:
        opens, closes = self._window(window)
        since = self.scored & self.eligible[self.patient] & (self.day >= opens[self.patient])
        form = self.last_where(since & (self.day <= closes[self.patient]))
        before, now, followed = self.total[self.index], self.total[form], form != NO_FORM
        as_of = np.inf if self.as_of is None else self.as_of
        return Followed(
            form=form,
            response=followed & responded(before, now),
            remission=followed & remitted(now),
            has_opened=opens <= as_of,
            is_open=self.eligible & (closes >= as_of),
            was_skipped=self.eligible & (closes < as_of) & ~self.has(since),
        )

    def _window(self, window: str) -> tuple[Integers, Integers]:
        start = self.day[self.index]
        if window != TWELVE_MONTHS:
            first, last = map(int, window.split("-"))
            return start + first, start + last
        middle = start + 365
        if self.as_of is not None:
            days, at = np.unique(start[self.eligible], return_inverse=True)
            middle[self.eligible] = np.fromiter(map(_anniversary, days.tolist()), np.int64)[at]
        return middle - _LEEWAY_DAYS, middle + _LEEWAY_DAYS

    @cached_property
    def at_last_visit(self) -> Flags:
        """For each form. One with no date, or a mistyped one in the future, must hide no other."""
        last = self.last_where(self.day <= (np.inf if self.as_of is None else self.as_of))
        day = np.where(last == NO_FORM, NO_DAY, self.day[last])
        return np.asarray((self.day >= day[self.patient]) | (self.day == NO_DAY))

    @cached_property
    def self_harm(self) -> Flags:
        return self.has(self.at_last_visit & is_positive(self.item_9))

    @cached_property
    def self_harm_unknown(self) -> Flags:
        return ~self.self_harm & self.has(self.at_last_visit & (self.item_9 >= UNANSWERED))

    @cached_property
    def self_harm_not_rechecked(self) -> Flags:
        """Item 9 was above 0 when it was last read."""
        last = self.last_where(self.item_9 < UNANSWERED)
        then = self.day == self.day[last][self.patient]
        return self.self_harm_unknown & self.has(then & is_positive(self.item_9))

    @cached_property
    def unscored(self) -> Flags:
        return self.has(self.at_last_visit & ~self.scored)

    @cached_property
    def worsening(self) -> Flags:
        """The last total is 5 or more above that of the visit before, or above the index."""
        earlier = self.scored & (self.day < self.day[self.last][self.patient])
        now = self.total[self.last]
        rises = [
            (form != NO_FORM) & (now - self.total[form] >= MEANINGFUL_CHANGE)
            for form in (self.last_where(earlier), self.index)
        ]
        return np.asarray(self.has(earlier) & (rises[0] | rises[1]))

    def overdue(self, followed: Followed, days: int) -> Flags:
        if self.as_of is None:
            return np.zeros(self.size, bool)
        is_raised = (self.last != NO_FORM) & (self.total[self.last] >= CUT_OFF)
        is_late = self.as_of - self.day[self.last] > days
        return np.asarray(followed.was_skipped | (is_raised & is_late))


def _anniversary(ordinal: int) -> int:
    day = date.fromordinal(ordinal)
    is_leap_day = (day.month, day.day) == (2, 29)
    return date(day.year + 1, day.month, day.day - is_leap_day).toordinal()
