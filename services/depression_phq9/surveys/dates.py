"""Dates as people write them. The order of day and month is settled for a whole file at once."""

import re
from collections.abc import Sequence
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import Table, normalise
from services.depression_phq9.words import without_accents

DateOrder = Literal["dmy", "mdy", "ymd"]
NO_DAY = -(10**6)
DAY_SECONDS = 86_400

_MONTH_NAMES = (
    "january enero januari janeiro janvier januar janner",
    "february febrero februari pebruari fevereiro fevrier februar",
    "march marzo maret marco mars marz maerz mrz",
    "april abril avril",
    "may mayo mei maio mai",
    "june junio juni junho juin",
    "july julio juli julho juillet",
    "august agosto agustus aout agt ags",
    "september septiembre setiembre setembro septembre",
    "october octubre oktober outubro octobre",
    "november noviembre nopember novembro novembre",
    "december diciembre desember dezembro decembre dezember",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in range(3 + name.startswith("jui"), len(name) + 1)
}
_TIME = re.compile(
    r"(?:[T\s,:_]|(?<=日))\s*(?P<noon>下午)?(?:上午)?(?P<hour>\d\d?)"
    r"(?:[:h]|\.(?=\d\d(?:\.\d\d)?$))(?P<minute>\d\d)(?:[:.](?P<second>\d\d))?(?:[.,]\d+)?"
    r"\s*(?:(?P<half>[AaPp])\.?\s?[Mm]\b)?",
    re.ASCII,
)
_NUMBER = re.compile(r"[0-9]+([.,][0-9]+)?")
_DATE_NAME = re.compile(r"dat[aeu]|timestamp|authored|fecha|tanggal|tgl|dt$|日期")
_OTHER_DATE = re.compile(
    r"birth|dob|born|nacim|nascim|naissance|geburt|lahir|出生|death|enrol|consent|referr|admi[ts]|next|due"
)
_CELLS_JUDGED = 20
_TOKEN = re.compile(r"[0-9]+|[a-z]+")
_UNIT_DAYS = {"d": 1, "w": 7, "m": 365.25 / 12, "y": 365.25}
_UNIT = r"(days?|d|weeks?|wks?|w|months?|mos?|m|years?|yrs?|y)"
_ELAPSED = re.compile(rf"(?:^| ){_UNIT} (\d{{1,4}})(?: |$)|(?:^| )(\d{{1,4}}) {_UNIT}(?: |$)")
_START = re.compile(r"\b(baseline|bl|intake|pre)\b")
_SPREADSHEET_ZERO = date(1899, 12, 30).toordinal()
_UNIX_ZERO = date(1970, 1, 1).toordinal()
_SERIALS = range(32_874, 73_051)  # 1990 to 2099.
_YEARS = range(1900, 2200)
_LONGEST = 100
_SWAPS_SEEN = 8

_Numbers = tuple[int, int, int]


class Moments(NamedTuple):
    days: NDArray[np.int64]  # A date's ordinal, or NO_DAY.
    seconds: NDArray[np.int64]
    # The cells name visits, such as "week 12", and `days` counts from the baseline.
    relative: bool


def read_moments(cells: Sequence[str], order: DateOrder | None, column: str = "") -> Moments:
    parts = [_split_time(cell[:_LONGEST]) for cell in cells]
    read = {text: _read_date(text) for text in {text for text, _ in parts}}
    unsettled = {found for found in read.values() if isinstance(found, tuple)}
    if order is None:
        _refuse_swapped(unsettled, [found for found in read.values() if isinstance(found, int)])
        order = _settle_order(unsettled)
    days = {
        text: _in_order(found, order) if isinstance(found, tuple) else found
        for text, found in read.items()
    }
    if relative := not any(days.values()):
        days = {text: elapsed_days(text, column) for text in read}
    found = (NO_DAY if (day := days[text]) is None else day for text, _ in parts)
    seconds = np.fromiter((second for _, second in parts), np.int64)
    return Moments(np.fromiter(found, np.int64), seconds, relative)


def date_columns(table: Table) -> list[int]:
    """Those whose first cells are dates, but for dates of birth and the like."""
    found = []
    for at, name in enumerate(map(normalise, table.columns)):
        cells = [text for row in table.sample if (text := table.text(row, at))][:_CELLS_JUDGED]
        is_named = _DATE_NAME.search(name) is not None
        # Under another name, 45000 is a number.
        dates = [cell for cell in cells if is_named or not _NUMBER.fullmatch(cell)]
        share = sum(_read_date(day_text(cell)) is not None for cell in dates)
        if (2 * share > len(cells) or (not cells and "date" in name)) and not _OTHER_DATE.search(
            name
        ):
            found.append(at)
    return found


def day_text(cell: str) -> str:
    """The cell without its time of day."""
    return _split_time(cell[:_LONGEST])[0]


def elapsed_days(name: str, column: str = "") -> int | None:
    """Read "baseline", "week_12_arm_1" or "6m", or a bare number in a column such as "week"."""
    unit = re.search(r"(days?|weeks?|months?)$", column.lower()) if name.isdecimal() else None
    words = _TOKEN.findall(re.sub(r"arm[ _]\d+", "", f"{unit[0] if unit else ''} {name}".lower()))
    if found := _ELAPSED.search(" ".join(words)):
        return round(int(found[2] or found[3]) * _UNIT_DAYS[(found[1] or found[4])[0]])
    return 0 if _START.search(" ".join(words)) else None


def _split_time(cell: str) -> tuple[str, int]:
    """The day is the one written, whatever the time zone."""
    if not (time := _TIME.search(cell, 5)):
        return cell, 0
    hour, half = int(time["hour"]), "p" if time["noon"] else (time["half"] or "").lower()
    if half:
        hour = hour % 12 + 12 * (half == "p")
    seconds = 3600 * hour + 60 * int(time["minute"]) + int(time["second"] or 0)
    return cell[: time.start()], min(seconds, DAY_SECONDS - 1)


def _read_date(text: str) -> int | _Numbers | None:
    """Its ordinal, or its three numbers if their order is open."""
    if _NUMBER.fullmatch(text):
        return _from_number(re.split(r"[.,]", text)[0])
    tokens = _TOKEN.findall(without_accents(text))
    digits = [token for token in tokens if token.isdigit()]
    numbers = list(map(int, digits))
    months = [_MONTHS[token] for token in tokens if token in _MONTHS]
    if len(numbers) == 2 and months:
        day, year = numbers[::-1] if len(digits[0]) == 4 else numbers
        return _ordinal(year, months[-1], day)  # An earlier "mar" is a Tuesday.
    if len(numbers) != 3 or max(len(digits[0]), len(digits[2])) < 2:
        return None
    first, second, third = numbers
    return _ordinal(first, second, third) if len(digits[0]) == 4 else (first, second, third)


def _from_number(digits: str) -> int | None:
    number = int(digits)
    if number in _SERIALS:
        return _SPREADSHEET_ZERO + number
    if len(digits) == 8 and number // 10_000 in _YEARS:
        return _ordinal(number // 10_000, number // 100 % 100, number % 100)
    if len(digits) in (10, 13) and digits[0] == "1":  # Seconds, or milliseconds as pandas writes.
        return _UNIX_ZERO + int(digits[:10]) // DAY_SECONDS
    return None


def _ordinal(year: int, month: int, day: int) -> int | None:
    if year < 100:
        year += 2000 if year < 70 else 1900
    try:
        return date(year, month, day).toordinal() if year in _YEARS else None
    except (ValueError, OverflowError):
        return None


def _in_order(numbers: _Numbers, order: DateOrder) -> int | None:
    named = dict(zip(order, numbers, strict=True))
    return _ordinal(named["y"], named["m"], named["d"])


def _settle_order(unsettled: set[_Numbers]) -> DateOrder:
    orders: list[DateOrder] = ["dmy", "mdy", "ymd"]
    read = {order: [_in_order(numbers, order) for numbers in unsettled] for order in orders}
    # 24/03/15 may start with its year, unless that would scatter the visits over more years.
    spans = {order: np.ptp([day for day in read[order] if day] or [0]) for order in orders}
    fits = {order: sum(map(bool, days)) for order, days in read.items()}
    if any(spans["ymd"] > spans[o] > 0 or fits["ymd"] < fits[o] for o in orders[:2]):
        del read["ymd"]
    possible = [any(days) for days in zip(*read.values(), strict=True)]
    fitting = [order for order, days in read.items() if list(map(bool, days)) == possible]
    if fitting and all(read[order] == read[fitting[0]] for order in fitting):
        return fitting[0]
    raise _ask(
        "The dates do not show which number is the day and which the month."
        if fitting
        else "Some dates have the day first and others the month. Write them one way if they mix."
    )


def _refuse_swapped(unsettled: set[_Numbers], settled: list[int]) -> None:
    """A spreadsheet in another locale converts the dates that it can swap, and leaves the rest."""
    swappable = all(date.fromordinal(day).day <= 12 for day in settled)
    left = all(max(numbers[:2]) > 12 for numbers in unsettled)
    if swappable and left and min(len(settled), len(unsettled)) >= _SWAPS_SEEN:
        raise _ask(
            "Only the dates up to the 12th of a month are stored as dates, so a spreadsheet has "
            "probably swapped their day and month. Export the file again if so."
        )


def _ask(cause: str) -> Problem:
    detail = f"{cause} Set `date_order` to dmy, mdy or ymd."
    return Problem(422, "ambiguous_dates", detail, "/date_order")
