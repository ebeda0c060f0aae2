"""Bases for every request and reply."""

from typing import Annotated, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

VERSION_PATTERN = r"^[0-9A-Za-z][0-9A-Za-z._-]{0,63}$"


def _drop_zero_fraction(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# JSON has one number type, and data frames write 3 as 3.0.
WholeNumber = Annotated[int, BeforeValidator(_drop_zero_fraction)]


class Request(BaseModel):
    """Refuses unknown fields, NaN, and a value of the wrong type such as `true` for 1."""

    model_config = ConfigDict(
        extra="forbid", strict=True, allow_inf_nan=False, hide_input_in_errors=True
    )


class ModelRequest(Request):
    model_version: str | None = Field(
        default=None,
        pattern=VERSION_PATTERN,
        description="Answer with this version of the model instead of the live one.",
    )


class Notice(BaseModel):
    code: str
    message: str


class Outcome(NamedTuple):
    """What a reply's `outcomes()` yields for the metrics. `value` must be one of a fixed few."""

    field: str
    value: str | bool | None
    model_version: str | None = None  # If it is not the reply's.


class Reply(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    warnings: list[Notice] = Field(default_factory=list)


class ModelReply(Reply):
    model_version: str = Field(description="The version of the model that answered.")
