"""A cohort's factors, levels and tests as a reader would write them."""

from services.depression_phq9.cohort.results import Test
from services.depression_phq9.demographics import TRAITS
from services.depression_phq9.documents.numbers import number, p_value
from services.depression_phq9.instrument import TOPICS

PER_UNIT = "per unit"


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
    plain = column.capitalize() if column.islower() else column
    return next((words(t.name).capitalize() for t in TRAITS if column in t.columns), plain)


def group(column: str, level: str | None) -> str:
    return f"{factor_name(column)}: {PER_UNIT if level is None else words(level)}"


def outcome(name: str) -> str:
    if name.startswith("item_"):
        return f"{name[-1]}. {TOPICS[int(name[-1]) - 1]}"
    return words(name).capitalize()
