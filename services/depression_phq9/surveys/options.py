"""What a caller can say about how a file is read."""

import json
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from core.batch.form import Encoding
from core.schemas import Request
from services.depression_phq9.instrument import ITEMS
from services.depression_phq9.surveys.coding import CODING_HELP, ITEMS_HELP, Coding

Name = Annotated[str, Field(min_length=1, max_length=500)]
_MOST_MAPPED = 200
_MEANINGS = ("0", "1", "2", "3", "", "null")


def _as_pairs(entries: list[str]) -> list[str]:
    """Each entry as WORDS=ANSWER. One may also be a JSON object of several."""
    pairs: list[str] = []
    for entry in entries:
        try:
            given = json.loads(entry) if entry.lstrip().startswith("{") else None
        except (ValueError, RecursionError):
            raise ValueError("The JSON object is not valid") from None
        pairs += (
            [f"{words}={'' if answer is None else answer}" for words, answer in given.items()]
            if given is not None
            else [entry]
        )
    parts = [pair.rpartition("=") for pair in pairs]
    if not all(words.strip() and answer.strip() in _MEANINGS for words, _, answer in parts):
        raise ValueError("Write WORDS=ANSWER, with 0, 1, 2, 3, or nothing for no answer")
    return pairs


class AnswerOptions(BaseModel):
    items: list[Name] = Field(default=[], max_length=ITEMS, description=ITEMS_HELP)
    coding: Coding | None = Field(default=None, description=CODING_HELP)
    answer_map: Annotated[
        list[Annotated[str, Field(max_length=20_000)]],
        Field(max_length=_MOST_MAPPED),
        AfterValidator(_as_pairs),
    ] = Field(
        default=[],
        description="What other words mean: repeated as `Sometimes=1`, or one JSON object.",
    )
    question_column: Name | None = Field(
        default=None, description="With a row for each item: the column that names the item."
    )
    answer_column: Name | None = Field(default=None, description="And the column of its answer.")


class FileOptions(Request, AnswerOptions):
    model_config = ConfigDict(strict=False)

    sheet: Name | None = Field(default=None, description="A workbook's sheet, if not the best fit.")
    encoding: Encoding | None = Field(
        default=None, description="Such as `gbk`. By default UTF-8, or else Windows-1252."
    )
