"""Requests and replies of the depression-text service."""

from collections.abc import Iterator
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from core.schemas import VERSION_PATTERN, ModelReply, ModelRequest, Outcome

MAX_TEXTS = 1_000
MAX_TEXT_CHARACTERS = 100_000
MAX_REQUEST_CHARACTERS = 1_000_000
DISCLAIMER = "This aids a person who reviews posts. It is not a diagnosis."

Priority = Literal["urgent", "review", "none"]
Kind = Literal["own", "someone_else", "incitement"]
Reason = Literal["no_words", "not_english"]
Label = Literal["signs", "no_signs", "uncertain", "unsupported"]
CrisisVersion = Annotated[
    str | None, Field(pattern=VERSION_PATTERN, description="Pins the crisis model's version.")
]


class ClassifyRequest(ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "texts": [
                        "Nothing has felt worth doing for months, and I barely leave my bed.",
                        "Happy Friday everyone! gonna end it tonight",
                        "Nervous about the driving test on Friday, but I have practised a lot.",
                    ]
                }
            ]
        }
    )

    texts: list[Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]] = Field(
        min_length=1,
        max_length=MAX_TEXTS,
        fail_fast=True,
        description="Posts in English, as they were written.",
    )
    explain: bool = Field(default=False, description="Also give the sentences behind each score.")
    crisis_model_version: CrisisVersion = None

    @field_validator("texts")
    @classmethod
    def _limit_the_total(cls, texts: list[str]) -> list[str]:
        if sum(map(len, texts)) > MAX_REQUEST_CHARACTERS:
            raise ValueError(
                f"should hold at most {MAX_REQUEST_CHARACTERS:,} characters in all; "
                "send several requests, or a file to /v1/depression-text/batch"
            )
        return texts


class Passage(BaseModel):
    start: int = Field(description="An offset in the text, in Unicode code points.")
    end: int = Field(description="Exclusive.")


class Evidence(Passage):
    weight: float = Field(description="Above zero it points to signs or danger; below zero, away.")
    self_harm_language: bool = Field(description="Whether it speaks of the writer's own crisis.")


class Crisis(BaseModel):
    probability: float | None = Field(
        description="That someone is in danger. Null for another language that raised no alarm."
    )
    kind: Kind | None = Field(description="Whose danger it is. Null if there is no alarm.")
    spans: list[Passage] = Field(description="Up to five passages that alarm, the worst first.")
    model_version: str = Field(description="Of the crisis model. The reply's is the classifier's.")


class Result(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    priority: Priority = Field(
        description="`urgent`: a likely crisis. `review`: a possible one, signs of depression, "
        "doubt, or something unread. `none` clears nobody."
    )
    label: Label = Field(description="Of signs of depression in the writer.")
    probability: float | None = Field(description="Of signs. Null if the text is unsupported.")
    self_harm_language: bool | None = Field(
        description="Whether the writer may be in danger themselves. Null if it was not read."
    )
    crisis: Crisis
    unread: list[Passage] = Field(description="The parts that do not seem to be English.")
    reason: Reason | None = Field(default=None, description="Why the text is unsupported.")
    explanation: list[Evidence] | None = Field(
        default=None, description="With `explain`: up to five sentences; alarms, then by weight."
    )

    def outcomes(self) -> Iterator[Outcome]:
        yield Outcome("priority", self.priority)
        yield Outcome("label", self.label)
        yield Outcome("crisis", self.crisis.kind, self.crisis.model_version)


class ClassifyReply(ModelReply):
    results: list[Result] = Field(description="One for each text, in order.")
    uncertain_band: tuple[float, float] = Field(
        description="Probabilities from the first up to the second are `uncertain`."
    )
    disclaimer: str = DISCLAIMER

    def outcomes(self) -> Iterator[Outcome]:
        for result in self.results:
            yield from result.outcomes()
