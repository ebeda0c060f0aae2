"""Figures as a journal prints them."""

from services.depression_phq9.cohort.results import Estimate, Test
from services.depression_phq9.demographics import TRAITS
from services.depression_phq9.instrument import TOPICS

ABSENT = "–"


def number(value: float | None, digits: int = 2) -> str:
    return ABSENT if value is None else f"{value:,.{digits}f}"


def interval(found: Estimate, scale: float = 1, digits: int = 2) -> str:
    estimate, low, high = (
        number(value and value * scale, digits) for value in (found.estimate, found.low, found.high)
    )
    return estimate if found.low is None else f"{estimate} ({low}\N{NBSP}to\N{NBSP}{high})"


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


def words(name: str) -> str:
    """`moderately_severe` as a reader would write it."""
    return name.replace("_", " ")


def factor_name(column: str) -> str:
    """A demographic column by its subject, since RIAGENDR says little to a reader."""
    return next((words(t.name).capitalize() for t in TRAITS if column in t.columns), column)


def group(column: str, level: str) -> str:
    return f"{factor_name(column)}: {words(level)}"


def outcome(name: str) -> str:
    if name.startswith("item_"):
        return f"{name[-1]}. {TOPICS[int(name[-1]) - 1]}"
    return words(name).capitalize()
