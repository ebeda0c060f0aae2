"""The paper's five factors: their levels, and how files name and code them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

Sex = Literal["female", "male"]
Education = Literal["less_than_high_school", "high_school", "some_college", "college_graduate"]
Income = Literal["low", "middle", "high"]
MaritalStatus = Literal["married", "partnered", "never_married", "divorced", "separated", "widowed"]

AGE_GROUPS = ("under 18", "18-24", "25-34", "35-44", "45-54", "55-64", "65+")
OLDEST = 120
_AGE_FLOORS = (18, 25, 35, 45, 55, 65)
_POVERTY_RATIO_FLOORS = (1.3, 3.5)  # The cuts that NCHS reports use.

# NHANES's code book. A code that is not listed means refused or not known.
_NHANES_CODES: Mapping[str, Mapping[float, str]] = {
    "riagendr": {1: "male", 2: "female"},
    "dmdeduc2": {
        1: "less_than_high_school",
        2: "less_than_high_school",
        3: "high_school",
        4: "some_college",
        5: "college_graduate",
    },
    "dmdmartl": {
        1: "married",
        2: "widowed",
        3: "divorced",
        4: "separated",
        5: "never_married",
        6: "partnered",
    },
}
NHANES_COLUMNS = frozenset({*_NHANES_CODES, "indfmpir"})
_SYNONYMS = {
    "f": "female",
    "woman": "female",
    "m": "male",
    "man": "male",
    "single": "never_married",
}


@dataclass(frozen=True)
class Trait:
    name: str
    levels: tuple[str, ...]
    columns: tuple[str, ...]


AGE = Trait("age", AGE_GROUPS, ("age", "RIDAGEYR", "age in years", "age years", "age group"))
TRAITS = (
    AGE,
    Trait("sex", get_args(Sex), ("sex", "gender", "RIAGENDR")),
    Trait("education", get_args(Education), ("education", "education level", "DMDEDUC2")),
    Trait("income", get_args(Income), ("income", "income level", "income group", "INDFMPIR")),
    Trait("marital_status", get_args(MaritalStatus), ("marital status", "marital", "DMDMARTL")),
)
LEVELS = tuple(level for trait in TRAITS for level in trait.levels)
"""A model's demographic input has one 0 or 1 for each; a trait that is not given is all 0."""


def age_group(years: float) -> str | None:
    return AGE_GROUPS[bisect_right(_AGE_FLOORS, years)] if 0 <= years <= OLDEST else None


def nhanes_level(column: str, code: float) -> str | None:
    if column.lower() == "indfmpir":
        return str(get_args(Income)[bisect_right(_POVERTY_RATIO_FLOORS, code)])
    return _NHANES_CODES[column.lower()].get(code)


def trait_level(trait: Trait, column: str, text: str, number: float | None) -> str | None:
    """The trait's level for a cell of a file, or None where its meaning is not known."""
    words = re.sub(r"\W+", "_", unicodedata.normalize("NFKC", text).lower()).strip("_")
    for level in (text, _SYNONYMS.get(words, words)):
        if level in trait.levels:
            return level
    if number is not None and column.lower() in NHANES_COLUMNS:
        return nhanes_level(column, number)
    return age_group(number) if number is not None and trait is AGE else None
