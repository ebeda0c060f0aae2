"""The fields that every batch route has."""

from typing import Annotated, Literal

from fastapi import UploadFile
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from core.schemas import VERSION_PATTERN
from core.tables.limits import MAX_COLUMNS
from core.tables.text import known_encoding

EVERY_COLUMN = "*"

Encoding = Annotated[str, Field(max_length=40), AfterValidator(known_encoding)]


class BatchForm(BaseModel):
    """Subclass this to add a service's options. Form fields arrive as text, so it isn't strict."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, hide_input_in_errors=True)

    file: UploadFile = Field(description="One file, or a zip of several. It may be repeated.")
    format: Literal["jsonl", "csv", "xlsx"] = Field(
        default="jsonl", description="JSON Lines stream. A table is sent once it is whole."
    )
    keep: list[Annotated[str, Field(max_length=1000)]] = Field(
        default=[],
        max_length=MAX_COLUMNS,
        description=f"Input columns to copy beside each result, or `{EVERY_COLUMN}` for all.",
    )
    id_column: str | None = Field(
        default=None, max_length=200, description="The column that names each item."
    )
    sheet: str | None = Field(
        default=None, max_length=200, description="A workbook's sheet, if not the best fit."
    )
    encoding: Encoding | None = Field(
        default=None, description="Such as `windows-1251`. By default UTF-8, or else Windows-1252."
    )
    start: int = Field(
        default=0, ge=0, le=10**9, description="Skip the items before this index, to resume."
    )
    model_version: str | None = Field(
        default=None,
        pattern=VERSION_PATTERN,
        description="Answer with this version. To resume, send the first run's `X-Model-Version`.",
    )
