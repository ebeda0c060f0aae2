"""The parts of FHIR's resources that scoring reads or writes. Other elements are ignored."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue
from pydantic.alias_generators import to_camel

from core.schemas import Reply, Request, WholeNumber
from services.depression_phq9.instrument import ANSWER_LOINC, ITEM_LOINC
from services.depression_phq9.schemas import SelfHarm

LOINC = "http://loinc.org"
Json = dict[str, JsonValue]
_DATE_TIME = r"^\d{4}(-\d\d(-\d\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?)?)?$"


class Element(Request):
    model_config = ConfigDict(extra="ignore", alias_generator=to_camel)


class Extension(Element):
    url: str = ""
    value_decimal: float | None = None


class Coding(Element):
    code: str = ""
    display: str = ""
    extension: list[Extension] = Field(default_factory=list)


class Quantity(Element):
    value: float | None = None


class ItemAnswer(Element):
    value_coding: Coding | None = None
    value_string: str | None = None
    value_integer: WholeNumber | None = Field(default=None, gt=-(2**31), lt=2**31)
    value_decimal: float | None = None
    value_quantity: Quantity | None = None
    value_boolean: bool | None = None
    item: list["ResponseItem"] = Field(default_factory=list)


class ResponseItem(Element):
    link_id: str
    definition: str = ""
    code: list[Coding] = Field(default_factory=list)
    text: str = ""
    answer: list[ItemAnswer] = Field(default_factory=list)
    item: list["ResponseItem"] = Field(default_factory=list)


class QuestionnaireResponse(Element):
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
    subject: Json | None = None
    encounter: Json | None = None
    author: Json | None = None
    authored: str | None = Field(default=None, pattern=_DATE_TIME)
    item: list[ResponseItem] = Field(default_factory=list)


class Bundle(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True)

    resource_type: Literal["Bundle"] = Field(default="Bundle", serialization_alias="resourceType")
    type: Literal["collection"] = "collection"
    entry: list[Json] = Field(description="The Observations of the total and of item 9.")


class BundleReply(Reply, Bundle):
    """`warnings` and `self_harm` are not FHIR, so `application/fhir+json` leaves them out."""

    self_harm: SelfHarm
