"""The reply to `/outcomes`. Rates are fractions, with 95% Wilson intervals."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, SkipValidation
from typing_extensions import TypedDict

from core.schemas import Reply
from services.depression_phq9.schemas import Instrument, SelfHarm
from services.depression_phq9.surveys.accounts import LeftOut, Origin, RowNumbers
from services.depression_phq9.surveys.coding import Coding

Status = Literal["not_eligible", "waiting", "due", "missed", "no_response", "response", "remission"]
# Most urgent first.
Attention = Literal["self_harm", "self_harm_not_rechecked", "worsening", "unscored", "overdue"]


class Rate(BaseModel):
    """Null where `n` is 0."""

    estimate: float | None
    low: float | None
    high: float | None
    count: int
    n: int


class Rates(BaseModel):
    follow_up: Rate
    response: Rate = Field(description="Over all who are eligible: no follow-up is no response.")
    remission: Rate
    response_among_followed_up: Rate
    remission_among_followed_up: Rate


class Measure(BaseModel):
    eligible: int = Field(description="Patients with an index: a form of 10 or more.")
    followed_up: int = Field(description="Those of them with a form in the window.")
    response: int = Field(description="Those whose last form in it is down by half or more.")
    remission: int = Field(description="Those whose last form in it is under 5.")
    window_open: int = Field(description="The eligible whose window has not closed yet.")
    rates: Rates


class GroupMeasure(Measure):
    factor: str
    level: str | None = Field(description="As at the index. Null for those who have none.")
    screened: int


# A million of these are built far faster as dictionaries than as models.
class Visit(TypedDict):
    date: Annotated[
        str | None, Field(description="Null if unreadable, or given as a visit's name.")
    ]
    day: Annotated[int | None, Field(description="From the index, or else from the first form.")]
    total: Annotated[int | None, Field(description="Null if the form could not be scored.")]
    self_harm: SelfHarm
    row: int


class Patient(TypedDict):
    id: str
    attention: list[Attention]
    self_harm: Annotated[
        bool | None, Field(description="Item 9 at the last visit. Null if unread: not a no.")
    ]
    worsening: bool
    overdue: bool
    status: Status
    index: Visit | None
    follow_up: Visit | None
    last: Annotated[Visit | None, Field(description="The last form that has a total and a date.")]
    change: Annotated[int | None, Field(description="Its total less the index's, or the first's.")]
    days_since_last: int | None
    response: Annotated[bool | None, Field(description="Null without a follow-up.")]
    remission: bool | None
    groups: Annotated[dict[str, str | None], Field(description="The latest that are recorded.")]
    series: list[Visit]


class AttentionCounts(BaseModel):
    """Patients."""

    any: int
    self_harm: int = Field(description="Item 9 is above 0 at the last visit.")
    self_harm_unknown: int = Field(description="It is missing or unreadable there: not a no.")
    worsening: int
    overdue: int


class SameDay(BaseModel):
    count: int = Field(description="Days on which a patient has more than one form.")
    rows: RowNumbers


class OutcomeColumns(BaseModel):
    patient: str
    date: list[str]
    items: list[str]
    total: list[str]
    group_by: list[str]


class OutcomeMethod(BaseModel):
    instrument: Instrument
    coding: Coding
    missing: str
    subset: list[str]
    window_days: str
    overdue_days: int
    as_of: str | None = Field(description="Null if visits have names in place of dates.")


class OutcomesReply(Measure, Reply):
    screened: int = Field(description="Patients with a form that has a total and a date.")
    forms: int = Field(description="Such forms.")
    rows_read: int
    twelve_months: Measure = Field(description="The same, 12 months (± 60 days) after the index.")
    groups: list[GroupMeasure]
    attention: AttentionCounts
    same_day: SameDay
    left_out: list[LeftOut]
    source: Origin
    columns: OutcomeColumns
    method: OutcomeMethod
    patients: SkipValidation[list[Patient]] = Field(description="Who needs attention comes first.")
