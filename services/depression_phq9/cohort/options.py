"""What a caller can ask of a cohort analysis."""

from typing import Literal

from pydantic import Field

from services.depression_phq9.documents.formats import FORMAT_HELP, Format
from services.depression_phq9.instrument import Scheme
from services.depression_phq9.surveys.options import FileOptions, Name

MAX_FACTORS = 10
Correction = Literal["holm", "fdr_bh", "bonferroni"]


class AnalysisOptions(FileOptions):
    missing: Literal["complete", "prorate"] = Field(
        default="complete", description="Use only complete forms, or also those missing 1 or 2."
    )
    subset: list[Name] = Field(
        default=[],
        max_length=20,
        description="Conditions that must all be met, such as `age>=20` or `site=North,East`.",
    )
    format: Format = Field(default="json", description=FORMAT_HELP)


class CohortOptions(AnalysisOptions):
    weight: Name | None = Field(default=None, description="The column of sampling weights.")
    strata: Name | None = Field(default=None, description="The column of strata.")
    cluster: Name | None = Field(default=None, description="The column of clusters within strata.")
    group_by: list[Name] = Field(
        default=[],
        max_length=MAX_FACTORS,
        description="Factors to compare. By default: age, sex, education, income, marital status.",
    )
    continuous: list[Name] = Field(
        default=[],
        max_length=MAX_FACTORS,
        description="Columns of numbers that enter the models as they are, not cut into groups.",
    )
    reference: list[Name] = Field(
        default=[],
        max_length=MAX_FACTORS,
        description="The level that a factor's others are compared with, such as `sex=male`.",
    )
    scheme: Scheme = Field(default="standard", description="Five bands, or the paper's four.")
    correction: Correction = Field(default="holm", description="For multiple tests.")
