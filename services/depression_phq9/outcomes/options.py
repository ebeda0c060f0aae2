"""What a caller can ask of `/outcomes`."""

import datetime
import re
from typing import Annotated

from pydantic import AfterValidator, Field

from services.depression_phq9.cohort.options import MAX_FACTORS, AnalysisOptions
from services.depression_phq9.surveys.dates import DateOrder
from services.depression_phq9.surveys.options import Name

MAX_VISITS = 100
TWELVE_MONTHS = "12-months"


def _window(text: str) -> str:
    if re.fullmatch(r"(12|twelve)[ _-]?m(onths?)?", text.strip().lower()):
        return TWELVE_MONTHS
    days = re.fullmatch(r"\s*([0-9]{1,4})\s*(?:[-–,]|to)\s*([0-9]{1,4})\s*", text)
    if not days or not 0 < int(days[1]) <= int(days[2]):
        raise ValueError(f"Give the first and last day, from 1 up, as 120-240; or {TWELVE_MONTHS}")
    return f"{int(days[1])}-{int(days[2])}"


class OutcomesOptions(AnalysisOptions):
    patient: Name | None = Field(
        default=None, description="The column that names the patient, if its header does not say."
    )
    date: list[Name] = Field(
        default=[],
        max_length=MAX_VISITS,
        description="The column of dates, likewise. For visits side by side, one for each.",
    )
    total: list[Name] = Field(
        default=[],
        max_length=MAX_VISITS,
        description="The column of totals, for forms with no items. Also one for each visit.",
    )
    date_order: DateOrder | None = Field(
        default=None, description="Needed only if the dates leave day and month in doubt."
    )
    window_days: Annotated[str, Field(max_length=40), AfterValidator(_window)] = Field(
        default="120-240",
        description=f"The days after the index that count as follow-up, or `{TWELVE_MONTHS}`.",
    )
    as_of: datetime.date | None = Field(
        default=None, description="The report's day. By default, that of the file's last form."
    )
    overdue_days: int = Field(
        default=60, ge=1, le=3650, description="How long a total of 10 or more may go unrepeated."
    )
    group_by: list[Name] = Field(
        default=[],
        max_length=MAX_FACTORS,
        description="Columns to give rates by. By default: clinician, site, arm.",
    )
