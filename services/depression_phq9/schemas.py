"""Requests and replies for one person's form."""

from collections.abc import Callable, Iterator
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from core.schemas import ModelReply, ModelRequest, Outcome, Reply, Request, WholeNumber
from services.depression_phq9.demographics import OLDEST, Education, Income, MaritalStatus, Sex
from services.depression_phq9.instrument import (
    ANSWER_WORDS,
    ITEMS,
    OPTIONS,
    TOP_ANSWER,
    TOP_TOTAL,
    Difficulty,
    Scheme,
    Severity,
)
from services.depression_phq9.words import answer_from_words, difficulty_from_words

Instrument = Literal["phq9", "phq8", "phq2"]
LENGTHS = {"phq9": ITEMS, "phq8": 8, "phq2": 2}
MAX_TEXT_CHARACTERS = 20_000
MAX_IMAGE_CHARACTERS = 8_000_000
_LONGEST_ANSWER = 100
# 2.0 finds 2 here, which suits JSON's one number type.
_CODES: dict[object, int] = {key: code for code in range(OPTIONS) for key in (code, str(code))}


def _choice(from_words: Callable[[str], int | None], example: str) -> PlainValidator:
    def read(value: object) -> int | None:
        if value is None:
            return None
        code = _CODES.get(value) if type(value) in (int, float, str) else None
        if code is None and isinstance(value, str) and len(value) <= _LONGEST_ANSWER:
            code = from_words(value)
        if code is None:
            raise ValueError(f'Give 0, 1, 2, 3, an answer\'s words such as "{example}", or null')
        return code

    return PlainValidator(read)


_CHOICE_SCHEMA = WithJsonSchema(
    {
        "anyOf": [
            {"type": "integer", "minimum": 0, "maximum": TOP_ANSWER},
            {"type": "string", "maxLength": _LONGEST_ANSWER},
            {"type": "null"},
        ]
    }
)
Answer = Annotated[int | None, _choice(answer_from_words, ANSWER_WORDS[1]), _CHOICE_SCHEMA]
DifficultyAnswer = Annotated[
    int | None, _choice(difficulty_from_words, "Very difficult"), _CHOICE_SCHEMA
]
_ANSWERS = f"In the form's order. Each is 0-3, its words ({', '.join(ANSWER_WORDS)}), or null."
NineAnswers = Annotated[
    list[Answer], Field(min_length=ITEMS, max_length=ITEMS, description=_ANSWERS)
]
Item = Annotated[WholeNumber, Field(ge=1, le=ITEMS)]
SelfHarm = Annotated[
    bool | None,
    Field(description="Whether item 9 is above 0. Null if it is unanswered, which is not a no."),
]


class ScoreRequest(Request):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": [2, 2, 1, 2, 1, 1, 2, 0, 0]}]}
    )

    instrument: Instrument = Field(
        default="phq9", description="The PHQ-8 and PHQ-2 also take just their 8 or 2 answers."
    )
    answers: list[Answer] = Field(max_length=ITEMS, description=_ANSWERS)
    scheme: Scheme = Field(default="standard", description="Five bands, or the paper's four.")
    difficulty: DifficultyAnswer = Field(
        default=None, description="The closing question, 0-3 or its words. Not in the total."
    )
    previous_total: Annotated[WholeNumber, Field(ge=0, le=TOP_TOTAL)] | None = Field(
        default=None, description="The total at an earlier visit, to get `change`."
    )

    @field_validator("answers")
    @classmethod
    def _one_for_each_item(cls, answers: list[Answer], info: ValidationInfo) -> list[Answer]:
        expected = LENGTHS[info.data.get("instrument", "phq9")]
        if len(answers) not in (ITEMS, expected):
            raise ValueError(f"Give {expected} answers, with null for any that is missing")
        return answers

    @model_validator(mode="after")
    def _change_needs_a_severity_scale(self) -> Self:
        if self.previous_total is not None and self.instrument == "phq2":
            raise ValueError("previous_total is not for the PHQ-2, which does not measure change")
        return self


class Change(BaseModel):
    points: int = Field(description="This total minus the previous one.")
    direction: Literal["improved", "unchanged", "worsened"] = Field(
        description="Unchanged unless the total moved by 5 points or more."
    )
    response: bool | None = Field(
        description="The total fell by half or more. Null unless the previous one was 10 or more."
    )
    remission: bool | None = Field(description="The total is under 5. Null likewise.")


class ScoreReply(Reply):
    total: int
    severity: Severity | None = Field(description="Null for the PHQ-2, which has no bands.")
    screen_positive: bool = Field(description="10 or more; 3 or more for the PHQ-2.")
    self_harm: SelfHarm
    prorated: bool
    missing_items: list[int]
    instrument: Instrument
    scheme: Scheme
    phq2_total: int | None
    phq2_positive: bool | None
    phq8_total: int | None = Field(description="Prorated if one of its items is missing.")
    difficulty: Difficulty | None
    change: Change | None

    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("severity", self.severity)
        yield Outcome("self_harm", self.self_harm)
        yield Outcome("prorated", self.prorated)


class Demographics(Request):
    age: Annotated[WholeNumber, Field(ge=0, le=OLDEST)] | None = None
    sex: Sex | None = None
    education: Education | None = None
    income: Income | None = Field(
        default=None, description="Low: under 1.3 times the poverty line. High: 3.5 times or more."
    )
    marital_status: MaritalStatus | None = None


class EstimateRequest(ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "answers": [2, 2, None, 2, None, 1, None, 0, 0],
                    "demographics": {"age": 34, "sex": "female"},
                }
            ]
        }
    )

    answers: NineAnswers
    demographics: Demographics | None = None
    text: str | None = Field(
        default=None,
        max_length=MAX_TEXT_CHARACTERS,
        description="The person's own words. Refused unless the model was trained on text.",
    )
    image: str | None = Field(
        default=None,
        max_length=MAX_IMAGE_CHARACTERS,
        description="A PNG or JPEG in base64. Refused unless the model was trained on images.",
    )


class EstimateReply(ModelReply):
    severity: Severity = Field(description="The likeliest band of the complete form.")
    probabilities: dict[Severity, float]
    probability_10_or_more: float
    self_harm: SelfHarm
    missing_items: list[int]
    lowest_total: int
    highest_total: int

    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("severity", self.severity)
        yield Outcome("self_harm", self.self_harm)


class NextRequest(ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"answers": [None, 2, *[None] * 7], "declined": [5]}]}
    )

    answers: NineAnswers
    declined: list[Item] = Field(default=[], max_length=100, description="Items not to ask again.")


class NextReply(ModelReply):
    done: bool
    next_item: int | None = Field(description="1-9, or null when done.")
    question: str | None
    screen_positive: bool | None = Field(
        description="Whether the total would be 10 or more. Null until done, and also when "
        "declined items leave it open."
    )
    probability_10_or_more: float
    self_harm: SelfHarm

    def outcomes(self) -> Iterator[Outcome]:
        if self.done:
            yield Outcome("screen_positive", self.screen_positive)
            yield Outcome("self_harm", self.self_harm)
