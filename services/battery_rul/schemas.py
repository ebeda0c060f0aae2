"""The battery service's reply, and the options that its two routes share."""

from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from core.schemas import ModelReply, Notice, Outcome, Reply
from services.battery_rul.screening import Status

NominalAh = Annotated[float, Field(ge=1e-9, le=1e6, description="The rated capacity, in Ah.")]
EolFraction = Annotated[
    float,
    Field(
        gt=0,
        lt=1,
        description="End of life as a share of capacity. The default model takes 0.5 to 0.9, "
        "and uses 0.8 if this is left out.",
    ),
]
Basis = Literal["nominal", "first"]
EolBasis = Annotated[
    Basis, Field(description="What `eol_fraction` is a share of: `first` is the first capacity.")
]
Chemistry = Annotated[str, Field(max_length=100, description="Such as LFP, NMC, NCA or LCO.")]

EXAMPLE: dict[str, Any] = {
    "nominal_capacity_ah": 2.5,
    "chemistry": "NMC",
    "cycles": [
        {"cycle": cycle, "discharge_capacity_ah": round(2.5 - 6e-4 * cycle - 8e-7 * cycle**2, 3)}
        for cycle in (1, *range(25, 276, 25))
    ],
}


class Interval(BaseModel):
    low: int
    high: int
    level: float


class Series(BaseModel):
    cycle: list[int]
    capacity_ah: list[float]


class Measured(Series):
    signals: dict[str, list[float | None]] = Field(default={}, description="As a log gave them.")


class Band(BaseModel):
    cycle: list[int]
    low_ah: list[float]
    high_ah: list[float]


class Forecast(Series, Band):
    """From the last reading to the predicted end of life."""

    later: Band = Field(description="The band from there to the upper end of the interval.")


class Prediction(Reply):
    status: Status
    failed: bool = Field(default=False, description="Capacity collapsed: a fault, not ageing.")
    reason: Notice | None = Field(default=None, description="Why it failed or has no estimate.")
    as_of_cycle: int
    rul_cycles: int | None = Field(default=None, description="Cycles left until end of life.")
    interval: Interval | None = Field(default=None, description="For `rul_cycles`.")
    soh: float | None = Field(description="Capacity over nominal, without dips and recoveries.")
    eol_cycle: int | None = Field(default=None, description="Predicted, or seen if it has passed.")
    nominal_capacity_ah: float | None = Field(description="The one that was used.")
    eol_fraction: float
    eol_relative_to: Basis
    eol_capacity_ah: float | None
    last_capacity_ah: float = Field(description="As measured at `as_of_cycle`.")
    familiarity: float | None = Field(
        default=None, description="1 if the history is like the training cells', 0 if unlike them."
    )
    anomaly_score: float | None = Field(
        default=None,
        description="The autoencoder's reconstruction error. 99% of other labs' cells are below 1.",
    )
    signals_used: list[str] = Field(default_factory=list)
    references_used: list[int] = Field(
        default_factory=list,
        description="Those that counted, the most alike first: places in `references`, "
        "or in a batch the `index` of their lines.",
    )
    forecast: Forecast | None = None
    history: Measured | None = Field(default=None, description="In a batch that asks for it.")


class PredictReply(ModelReply, Prediction):
    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("status", self.status)
