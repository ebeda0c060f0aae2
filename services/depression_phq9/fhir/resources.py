"""The parts of FHIR's resources that scoring reads or writes. Other elements are ignored."""

import re
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from core.schemas import Reply, Request, WholeNumber
from services.depression_phq9.instrument import ANSWER_LOINC, ITEM_LOINC
from services.depression_phq9.schemas import ScoreReply, SelfHarm

LOINC = "http://loinc.org"
Json = dict[str, JsonValue]
_DATE_TIME = re.compile(
    r"(?P<date>\d{4}(-\d\d(-\d\d)?)?)"
    r"((?<=-\d\d-\d\d)T(?P<time>\d\d:\d\d)(?P<seconds>:\d\d(\.\d{1,9})?)?"
    r"(?P<zone>Z|[+-]((0\d|1[0-3]):[0-5]\d|14:00))?)?",
    re.ASCII,
)


def valid_date_time(text: str) -> str:
    """As FHIR requires it. A time needs its seconds and a zone: without one, the date is left."""
    try:
        if not (parts := _DATE_TIME.fullmatch(text)):
            raise ValueError
        time = f"{parts['time'] or '00:00'}{parts['seconds'] or ':00'}"
        datetime.fromisoformat(f"{parts['date']}-01-01"[:10] + f"T{time}")
    except ValueError:
        raise ValueError("Give a real date, or a time such as 2026-03-02T09:30:00+01:00") from None
    return f"{parts['date']}T{time}{parts['zone']}" if parts["zone"] else parts["date"]


def _is_date_time(text: str) -> str:
    valid_date_time(text)
    return text


def _refuse_modifiers(given: object) -> None:
    if given:
        raise ValueError("It may change what the answers mean, so FHIR forbids ignoring it")


DateTime = Annotated[str, AfterValidator(_is_date_time)]
Modifier = Annotated[JsonValue, AfterValidator(_refuse_modifiers)]


class Element(Request):
    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)


class Extension(Element):
    url: str = ""
    value_decimal: float | None = None


class Coding(Element):
    code: str = ""
    display: str = ""
    extension: list[Extension] = Field(default_factory=list, fail_fast=True)


class Quantity(Element):
    value: float | None = None


class Identifier(Element):
    use: Literal["usual", "official", "temp", "secondary", "old"] | None = None
    type: Json | None = None
    system: str = ""
    value: str = ""


class Reference(Element):
    reference: str = ""
    type: str = ""
    identifier: Identifier | None = None
    display: str = ""


class Modifiable(Element):
    modifier_extension: Modifier = None


class ItemAnswer(Modifiable):
    value_coding: Coding | None = None
    value_string: str | None = None
    value_integer: WholeNumber | None = Field(default=None, gt=-(2**31), lt=2**31)
    value_decimal: float | None = None
    value_quantity: Quantity | None = None
    value_boolean: bool | None = None
    item: list["ResponseItem"] = Field(default_factory=list, fail_fast=True)


class ResponseItem(Modifiable):
    link_id: str
    definition: str = ""
    code: list[Coding] = Field(default_factory=list, fail_fast=True)
    text: str = ""
    answer: list[ItemAnswer] = Field(default_factory=list, fail_fast=True)
    item: list["ResponseItem"] = Field(default_factory=list, fail_fast=True)


class QuestionnaireResponse(Modifiable):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "resourceType": "QuestionnaireResponse",
                    "status": "completed",
                    "subject": {"reference": "Patient/made-up"},
                    "authored": "2026-03-02T09:30:00Z",
                    "item": [
                        {
                            "linkId": f"/{code}",
                            "answer": [{"valueCoding": {"system": LOINC, "code": ANSWER_LOINC[a]}}],
                        }
                        for code, a in zip(ITEM_LOINC, (2, 2, 1, 2, 1, 1, 2, 0, 0), strict=True)
                    ],
                }
            ]
        }
    )

    resource_type: Literal["QuestionnaireResponse"]
    id: str | None = Field(default=None, pattern=r"^[A-Za-z0-9.-]{1,64}$")
    status: Literal["in-progress", "completed", "amended", "entered-in-error", "stopped"]
    implicit_rules: Modifier = None
    contained: list[Json] = Field(default_factory=list, max_length=100)
    subject: Reference | None = None
    encounter: Reference | None = None
    author: Reference | None = None
    authored: DateTime | None = None
    item: list[ResponseItem] = Field(default_factory=list, fail_fast=True)


class Bundle(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    resource_type: Literal["Bundle"] = Field(default="Bundle", serialization_alias="resourceType")
    type: Literal["collection"] = "collection"
    entry: list[Json] = Field(description="The Observations of the total and of item 9.")


class BundleReply(Reply, Bundle):
    """`warnings` and `self_harm` are not FHIR, so `application/fhir+json` leaves them out."""

    self_harm: SelfHarm
    scored: ScoreReply = Field(exclude=True)
