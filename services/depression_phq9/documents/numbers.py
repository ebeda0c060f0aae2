"""Figures as a journal prints them. Each keeps its values, for a workbook's cells."""

from typing import Protocol, Self

ABSENT = "–"


class Printed(str):
    """One value, or an estimate with the two ends of its interval."""

    values: tuple[float | None, ...]
    digits: int

    def __new__(cls, text: str, values: tuple[float | None, ...], digits: int) -> Self:
        printed = super().__new__(cls, text)
        printed.values, printed.digits = values, digits
        return printed


class Interval(Protocol):
    estimate: float | None
    low: float | None
    high: float | None


def number(value: float | None, digits: int = 2) -> str:
    return Printed(ABSENT if value is None else f"{value:z,.{digits}f}", (value,), digits)


def count(value: int | None) -> str:
    return number(value, 0)


def interval(found: Interval, scale: float = 1, digits: int = 2) -> str:
    values = tuple(value and value * scale for value in (found.estimate, found.low, found.high))
    estimate, low, high = (number(value, digits) for value in values)
    text = estimate if found.low is None else f"{estimate} ({low}\N{NBSP}to\N{NBSP}{high})"
    return Printed(text, values, digits)


def percent(found: Interval) -> str:
    return interval(found, 100, 1)


def share_in_words(found: Interval) -> str:
    """For a sentence: "8.1% (95% CI 7.3 to 8.9)"."""
    return percent(found).replace(" (", "% (95% CI ") + "%" * (found.low is None)


def p_value(p: float | None) -> str:
    return Printed("<0.001", (p,), 3) if p is not None and p < 0.001 else number(p, 3)
