"""Requests and replies of the depression-text service."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator

from core.schemas import ModelReply, ModelRequest

MAX_TEXTS = 1_000
MAX_TEXT_CHARACTERS = 100_000
MAX_REQUEST_CHARACTERS = 1_000_000
DISCLAIMER = "This aids a person who reviews posts. It is not a diagnosis."

Label = Literal["signs", "no_signs", "uncertain", "unsupported"]


class ClassifyRequest(ModelRequest):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [
                {
                    "texts": [
                        "Nothing has felt worth doing for months, and I barely leave my bed.",
                        "Nervous about the driving test on Friday, but I have practised a lot.",
                    ]
                }
            ]
        }
    )

    texts: list[Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]] = Field(
        min_length=1, max_length=MAX_TEXTS, description="Posts in English, as they were written."
    )
    explain: bool = Field(default=False, description="Also give the sentences behind each score.")

    @field_validator("texts")
    @classmethod
    def _limit_the_total(cls, texts: list[str]) -> list[str]:
        if sum(map(len, texts)) > MAX_REQUEST_CHARACTERS:
            raise ValueError(
                f"should hold at most {MAX_REQUEST_CHARACTERS:,} characters in all; "
                "send several requests, or a file to /v1/depression-text/batch"
            )
        return texts


class Evidence(BaseModel):
    start: int = Field(description="Offset of the sentence, in Unicode code points.")
    end: int = Field(description="Exclusive.")
    weight: float = Field(description="Above zero it points to signs; below zero, away.")
    self_harm_language: bool = Field(description="Whether this sentence states self-harm.")


class Result(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    label: Label = Field(description="`uncertain` and `unsupported` mean a person must read it.")
    probability: float | None = Field(description="Of signs. Null if the text is unsupported.")
    self_harm_language: bool | None = Field(
        description="Whether the writer speaks of dying or self-harm. Null if it was not read."
    )
    reason: Literal["no_words", "not_english"] | None = Field(
        default=None, description="Why the text is unsupported."
    )
    explanation: list[Evidence] | None = Field(
        default=None, description="With `explain`: up to five sentences, the weightiest first."
    )

    @classmethod
    def unsupported(cls, reason: Literal["no_words", "not_english"]) -> Self:
        return cls(label="unsupported", probability=None, self_harm_language=None, reason=reason)


class ClassifyReply(ModelReply):
    results: list[Result] = Field(description="One for each text, in order.")
    uncertain_band: tuple[float, float] = Field(
        description="Probabilities from the first up to the second are `uncertain`."
    )
    disclaimer: str = DISCLAIMER
