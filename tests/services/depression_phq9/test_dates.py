from datetime import date, timedelta

import pytest

from core.errors import Problem
from services.depression_phq9.surveys.dates import NO_DAY, read_moments

DAY = date(2026, 3, 2)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-02", "2026/3/2", "20260302", "46083", "46083.4", "1772409600000"),
        *("2026-03-02T23:30:00-08:00", "2026-03-02 09:30", "2026/03/02 9:30:15 PM GMT+7"),
        *("2 March 2026", "March 2nd, 2026", "02-Mar-26", "02MAR2026:09:30:00", "2026年3月2日"),
        *("lunes, 2 de marzo de 2026", "2 Maret 2026", "2 de março de 2026", "2. März 2026"),
        *("2 mars 2026 à 9h30", "Mon Mar 02 2026 09:30:00 GMT+0700"),
    ],
)
def test_dates_that_need_no_order(written):
    assert read_moments([written], None).days.tolist() == [DAY.toordinal()]


@pytest.mark.parametrize(
    "style",
    ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m-%d-%y %I:%M %p", "%y/%m/%d", "%d/%m/%Y %H.%M.%S"],
)
def test_the_other_dates_show_the_order(style):
    days = [DAY - timedelta(9 * step) for step in range(12)]
    read = read_moments([*(day.strftime(style) for day in days), "31/02/26", "soon"], None)
    assert read.days.tolist()[:-2] == [day.toordinal() for day in days]
    assert read.days[-1] == NO_DAY


@pytest.mark.parametrize(
    "cells",
    [
        ["02/03/2026", "04/05/2026", "2026-03-20"],
        ["13/03/2026", "03/14/2026"],
        [*(f"2026-{day:02}-03" for day in range(1, 11)), *(f"{d}/03/2026" for d in range(13, 23))],
    ],
    ids=["either", "both", "half swapped by a spreadsheet"],
)
def test_doubt_about_day_and_month_is_asked_about(cells):
    with pytest.raises(Problem, match="date_order"):
        read_moments(cells, None)


def test_the_stated_order_is_used():
    assert read_moments(["03/02/2026"], "mdy").days == read_moments(["2.3.26"], "dmy").days


def test_times_of_day():
    cells = [f"2026-03-02 {time}" for time in ("12:05 am", "9:30", "12:00 PM", "1:00:05 p. m.")]
    assert read_moments(cells, None).seconds.tolist() == [300, 34_200, 43_200, 46_805]


def test_names_of_visits_count_from_the_baseline():
    read = read_moments(["baseline_arm_2", "Week 12 (Arm 1: Usual care)", "6m", "enrolment"], None)
    assert (read.days.tolist(), read.relative) == ([0, 84, 183, NO_DAY], True)
