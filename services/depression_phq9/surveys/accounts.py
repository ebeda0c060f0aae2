"""Accounts for every row: where it came from, and why it was left out."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from core.errors import Problem
from services.depression_phq9.instrument import UNANSWERED

Shape = Literal["forms", "item_rows", "side_by_side", "fhir"]
Reason = Literal[
    "no_form",
    "outside_subset",
    "no_design",
    "zero_weight",
    "no_patient",
    "no_date",
    "after_as_of",
    "unreadable_answer",
    "missing_items",
]
REASONS: dict[Reason, str] = {
    "no_form": "No form on the row",
    "outside_subset": "Outside the subset",
    "no_design": "No weight, stratum or cluster",
    "zero_weight": "A weight of zero",
    "no_patient": "No patient",
    "no_date": "No date that can be read",
    "after_as_of": "Dated after the report's day",
    "unreadable_answer": "A cell that is not an answer",
    "missing_items": "Too many items missing",
}
_ROWS_SHOWN = 10
LISTED_ROWS = 1000
RowNumbers = Annotated[
    list[int], Field(description=f"As a spreadsheet numbers them; the first {LISTED_ROWS}.")
]


class Origin(BaseModel):
    file: str | None = Field(description="The file's name.")
    sheet: str | None
    shape: Shape = Field(description="A row for each form or each item, visits in one row, FHIR.")


class LeftOut(BaseModel):
    reason: Reason
    count: int
    self_harm: int = Field(description="How many of them have item 9 above 0.")
    self_harm_unknown: int = Field(description="How many have no item 9 that can be read.")
    rows: RowNumbers


def listed_rows(rows: Sequence[int] | NDArray[np.int64]) -> str:
    return ", ".join(map(str, rows[:_ROWS_SHOWN])) + (", …" if len(rows) > _ROWS_SHOWN else "")


def is_positive(item_9: NDArray[np.int8]) -> NDArray[np.bool_]:
    return (item_9 > 0) & (item_9 < UNANSWERED)


def leave_out(
    failures: Mapping[Reason, NDArray[np.bool_]], rows: NDArray[np.int64], item_9: NDArray[np.int8]
) -> tuple[NDArray[np.bool_], list[LeftOut]]:
    """The rows that are kept, and the others by the first reason that each fails for."""
    kept = np.ones(len(rows), bool)
    left_out = []
    for reason, failed in failures.items():
        if (lost := kept & failed).any():
            left_out.append(
                LeftOut(
                    reason=reason,
                    count=lost.sum(),
                    self_harm=is_positive(item_9[lost]).sum(),
                    self_harm_unknown=(item_9[lost] >= UNANSWERED).sum() * (reason != "no_form"),
                    rows=np.unique(rows[lost])[:LISTED_ROWS].tolist(),
                )
            )
            kept &= ~lost
    if not kept.any():
        reasons = ", ".join(f"{group.reason}: {group.count:,}" for group in left_out)
        detail = (
            f"No row is left to analyse ({reasons}). Item 9 is above 0 in "
            f"{sum(group.self_harm for group in left_out):,}, and could not be read in "
            f"{sum(group.self_harm_unknown for group in left_out):,}."
        )
        extra = {"left_out": [group.model_dump() for group in left_out]}
        raise Problem(422, "no_usable_rows", detail, "/file", extra=extra)
    return kept, left_out
