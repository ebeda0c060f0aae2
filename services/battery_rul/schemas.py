"""The battery service's request and reply."""

from collections.abc import Iterator
from contextlib import suppress
from operator import itemgetter
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError
from typing_extensions import TypedDict

from core.schemas import ModelReply, ModelRequest, Notice, Outcome, Reply
from services.battery_rul.history import CAPACITY, MAX_CYCLE, MAX_READINGS, MAX_VALUE, Floats
from services.battery_rul.plain import read_plain
from services.battery_rul.screening import Status

NominalAh = Annotated[float, Field(ge=1e-9, le=1e6, description="The rated capacity, in Ah.")]
EolFraction = Annotated[
    float,
    Field(
        gt=0,
        lt=1,
        description="End of life as a share of nominal. The default model takes 0.7 to 0.9, "
        "and uses 0.8 if this is left out.",
    ),
]
Chemistry = Annotated[str, Field(max_length=100, description="Such as LFP, NMC, NCA or LCO.")]
_SignalValue = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)] | None


# A typed dict, as a model for each of thousands of cycles would cost more than the prediction.
class Cycle(TypedDict, extra_items=_SignalValue):  # type: ignore[call-arg]
    """Further fields are signals. Their names end in a unit, as `internal_resistance_ohm` does."""

    __pydantic_config__ = ConfigDict(strict=True, allow_inf_nan=False)  # type: ignore[misc]

    cycle: Annotated[float, Field(ge=0, le=MAX_CYCLE, description="Counted from new.")]
    discharge_capacity_ah: Annotated[float, Field(ge=0, le=MAX_VALUE)] | None


EXAMPLE: dict[str, Any] = {
    "nominal_capacity_ah": 2.5,
    "chemistry": "NMC",
    "cycles": [
        {"cycle": cycle, "discharge_capacity_ah": round(2.5 - 6e-4 * cycle - 8e-7 * cycle**2, 3)}
        for cycle in (1, *range(25, 276, 25))
    ],
}


class PredictRequest(ModelRequest):
    model_config = ConfigDict(json_schema_extra={"examples": [EXAMPLE]})

    nominal_capacity_ah: NominalAh
    cycles: list[Cycle] = Field(min_length=1, max_length=MAX_READINGS, fail_fast=True)
    chemistry: Chemistry | None = None
    eol_fraction: EolFraction | None = None

    # When this is set, `cycles` holds only the first reading.
    _plain: Floats | None = PrivateAttr(default=None)

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        if plain := read_plain(json_data):
            with suppress(ValidationError):
                request = cls.model_validate(plain[0])
                request._plain = plain[1]
                return request
        return super().model_validate_json(json_data, **options)

    def reading_count(self) -> int:
        return len(self.cycles) if (plain := self._plain) is None else plain.shape[1]

    def cycles_and_capacities(self) -> Floats:
        if (plain := self._plain) is not None:
            return plain
        return np.array(
            [list(map(itemgetter(name), self.cycles)) for name in ("cycle", CAPACITY)], float
        )


class Interval(BaseModel):
    low: int
    high: int
    level: float


class Series(BaseModel):
    cycle: list[int]
    capacity_ah: list[float]


class Forecast(Series):
    """From the last reading to the predicted end of life."""

    low_ah: list[float]
    high_ah: list[float]


class Prediction(Reply):
    status: Status
    reason: Notice | None = Field(default=None, description="Why there is no estimate.")
    as_of_cycle: int
    rul_cycles: int | None = Field(default=None, description="Cycles left until end of life.")
    interval: Interval | None = Field(default=None, description="For `rul_cycles`.")
    soh: float | None = Field(description="Capacity over nominal, without dips and recoveries.")
    eol_cycle: int | None = Field(default=None, description="Predicted, or seen if it has passed.")
    eol_fraction: float
    eol_capacity_ah: float | None
    last_capacity_ah: float = Field(description="As measured at `as_of_cycle`.")
    familiarity: float | None = Field(
        default=None, description="1 if the history is like the training cells', 0 if unlike them."
    )
    anomaly_score: float | None = Field(
        default=None,
        description="The autoencoder's reconstruction error. 99% of ordinary cells are below 1.",
    )
    signals_used: list[str]
    forecast: Forecast | None = None
    history: Series | None = Field(default=None, description="In a batch that asks for it.")


class PredictReply(ModelReply, Prediction):
    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("status", self.status)
