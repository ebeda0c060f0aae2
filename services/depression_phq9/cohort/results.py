"""The reply to `/cohort`. Shares are fractions, and intervals are 95%."""

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from core.schemas import Reply
from services.depression_phq9.cohort.options import Correction
from services.depression_phq9.instrument import Scheme, Severity
from services.depression_phq9.schemas import Instrument
from services.depression_phq9.surveys.accounts import LeftOut, Origin, RowNumbers
from services.depression_phq9.surveys.coding import Coding

# Null where the data cannot give the figure, such as the spread of one person.
Figure = Annotated[
    float | None, AfterValidator(lambda x: x if x is not None and math.isfinite(x) else None)
]
Weighted = Annotated[bool, Field(description="Whether the weights went into these figures.")]


class Estimate(BaseModel):
    estimate: Figure
    low: Figure
    high: Figure
    standard_error: Figure


class Share(Estimate):
    count: int = Field(description="People in the file, unweighted.")


class Band(Share):
    severity: Severity


class Summary(BaseModel):
    n: int
    mean: Estimate
    sd: Figure
    minimum: int
    quartiles: tuple[int, int, int]
    maximum: int


class ItemSummary(Summary):
    item: int
    counts: list[int] = Field(description="People who answered 0, 1, 2 and 3.")
    shares: list[float]


class Reliability(BaseModel):
    n: int
    weighted: Weighted
    cronbach_alpha: Figure
    low: Figure = Field(description="Feldt's interval, given only for a simple sample.")
    high: Figure
    alpha_without_item: list[Figure]
    item_rest_correlations: list[Figure]


class SelfHarmSummary(BaseModel):
    count: int = Field(description="Rows of the whole file with item 9 above 0.")
    analysed: int
    left_out: int
    unanswered: int = Field(description="Rows whose item 9 is missing or unreadable: not a no.")
    share: Share | None = Field(description="Among those analysed who answered item 9.")
    rows: RowNumbers


class ColumnsUsed(BaseModel):
    items: list[str]
    weight: str | None
    strata: str | None
    cluster: str | None
    subset: list[str]
    group_by: list[str]
    continuous: list[str]


class Method(BaseModel):
    instrument: Instrument
    coding: Coding
    missing: str
    scheme: Scheme
    subset: list[str]
    weighted: Weighted
    design_df: int | None = Field(description="Clusters minus strata. Null for a simple sample.")
    correction: Correction


class Group(BaseModel):
    factor: str
    level: str
    n: int
    prevalence: Share
    mean_total: Estimate


class Test(BaseModel):
    statistic: Figure
    f: Figure = None
    df: Figure
    df_denominator: Figure = None
    p: Figure
    p_adjusted: Figure = Field(default=None, description="Over all tests in the same list.")


class Crosstab(Test):
    factor: str
    outcome: str
    method: Literal["pearson", "rao_scott"]
    weighted: Weighted
    cramers_v: Figure
    sparse: bool = Field(description="Too many expected counts are under 5 to trust `p`.")
    levels: list[str]
    categories: list[str]
    counts: list[list[int]] = Field(description="Unweighted; a row for each level.")
    shares: list[list[float]] = Field(description="Of each level.")


class Manova(BaseModel):
    factor: str
    n: int
    weighted: Weighted = False
    pillai: Test
    wilks: Test
    hotelling: Test
    roy: Test = Field(description="Its F is an upper bound, so its p is a lower one.")
    partial_eta_squared: Figure


class MarginalMean(Estimate):
    factor: str
    level: str
    outcome: str


class Coefficient(Estimate):
    factor: str | None = Field(description="Null for the intercept.")
    level: str | None = Field(description="Null for one unit of a continuous covariate.")
    reference: str | None
    t: Figure
    p: Figure


class Term(Test):
    factor: str
    partial_eta_squared: Figure


class Regression(BaseModel):
    n: int
    weighted: Weighted
    r_squared: Figure
    coefficients: list[Coefficient]
    terms: list[Term]


class Ratio(BaseModel):
    estimate: Figure
    low: Figure
    high: Figure
    p: Figure


class OddsRatio(BaseModel):
    factor: str
    level: str | None = Field(description="Null for one unit of a continuous covariate.")
    reference: str | None
    crude: Ratio | None = Field(description="Over the rows that have this factor.")
    adjusted: Ratio | None = Field(description="For all the others, over the rows that have all.")


class WaldTest(Test):
    factor: str


class Logistic(BaseModel):
    """A ratio is null where it has no finite estimate, as when a level has no case."""

    n: int | None = Field(description="Rows in the adjusted model. Null if it could not be fitted.")
    cases: int | None
    weighted: Weighted
    odds_ratios: list[OddsRatio]
    terms: list[WaldTest] = Field(description="Each factor as a whole, in the adjusted model.")


class TableCell(BaseModel):
    n: int = Field(description="Unweighted.")
    share: Figure = Field(default=None, description="Of the column's rows that have the factor.")
    mean: Figure = None
    sd: Figure = None


class TableRow(BaseModel):
    level: str | None = Field(description="Null for a continuous covariate.")
    overall: TableCell
    under_10: TableCell
    from_10: TableCell


class Characteristic(BaseModel):
    factor: str
    rows: list[TableRow]
    missing: tuple[int, int, int] = Field(description="Overall, under 10, and from 10.")
    p: Figure = Field(description="For a difference between those under 10 and the others.")


class CohortReply(Reply):
    n: int = Field(description="Rows analysed.")
    rows_read: int
    prorated: int = Field(description="Analysed rows whose total is prorated.")
    prevalence: Share = Field(description="The share with a total of 10 or more.")
    self_harm: SelfHarmSummary
    bands: list[Band]
    total: Summary
    total_shares: list[float] = Field(description="The share at each total, from 0.")
    items: list[ItemSummary]
    reliability: Reliability | None
    table_1: list[Characteristic]
    groups: list[Group]
    logistic: Logistic | None = Field(description="Of a total of 10 or more.")
    chi_square: list[Crosstab]
    manova: list[Manova]
    marginal_means: list[MarginalMean]
    regression: Regression | None = Field(description="Of the total on all the factors.")
    source: Origin
    columns: ColumnsUsed
    left_out: list[LeftOut]
    method: Method
