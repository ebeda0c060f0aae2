"""Figures as a journal prints them."""

from services.depression_phq9.cohort.results import Estimate, Test
from services.depression_phq9.instrument import TOPICS

ABSENT = "–"


def number(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else f"{value:,.{digits}f}"


def interval(found: Estimate, scale: float = 1, digits: int = 2) -> str:
    estimate, low, high = (
        number(value and value * scale, digits) for value in (found.estimate, found.low, found.high)
    )
    return estimate if found.low is None else f"{estimate} ({low} to {high})"


def percent(found: Estimate) -> str:
    return interval(found, 100, 1)


def p_value(p: float | None) -> str:
    return "<0.001" if p is not None and p < 0.001 else number(p, 3)


def test_cells(test: Test) -> list[str]:
    """Its F or chi-square, degrees of freedom, p and adjusted p."""
    df = (value for value in (test.df, test.df_denominator) if value is not None)
    return [
        number(test.statistic if test.df_denominator is None else test.f),
        ", ".join(f"{round(value, 1):.10g}" for value in df),
        p_value(test.p),
        p_value(test.p_adjusted),
    ]


def outcome(name: str) -> str:
    if name.startswith("item_"):
        return f"{name[-1]}. {TOPICS[int(name[-1]) - 1]}"
    return name.replace("_", " ").capitalize()
