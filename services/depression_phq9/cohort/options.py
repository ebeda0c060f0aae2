"""What a caller can ask of a cohort analysis."""

from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from core.schemas import Request
from services.depression_phq9.instrument import ITEMS, Scheme
from services.depression_phq9.surveys.coding import CODING_HELP, ITEMS_HELP, Coding

MAX_FACTORS = 10
Name = Annotated[str, Field(min_length=1, max_length=500)]
Correction = Literal["holm", "fdr_bh", "bonferroni"]


class CohortOptions(Request):
    model_config = ConfigDict(strict=False)

    items: list[Name] = Field(default=[], max_length=ITEMS, description=ITEMS_HELP)
    coding: Coding | None = Field(default=None, description=CODING_HELP)
    missing: Literal["complete", "prorate"] = Field(
        default="complete", description="Use only complete forms, or also those missing 1 or 2."
    )
    weight: Name | None = Field(default=None, description="The column of sampling weights.")
    strata: Name | None = Field(default=None, description="The column of strata.")
    cluster: Name | None = Field(default=None, description="The column of clusters within strata.")
    subset: list[Name] = Field(
        default=[],
        max_length=20,
        description="Conditions that a row must all meet, such as `age>=20` or `site=North,East`.",
    )
    group_by: list[Name] = Field(
        default=[],
        max_length=MAX_FACTORS,
        description="Factors to compare. By default: age, sex, education, income, marital status.",
    )
    sheet: Name | None = Field(default=None, description="A workbook's sheet, if not the best fit.")
    scheme: Scheme = Field(default="standard", description="Five bands, or the paper's four.")
    correction: Correction = Field(default="holm", description="For multiple tests.")
    format: Literal["json", "html"] = Field(default="json", description="Figures, or a report.")
