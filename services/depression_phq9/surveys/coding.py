"""What an item's cell says. A number means nothing until the file's coding is known."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import Row, Table
from services.depression_phq9.instrument import ANSWER_LOINC, ITEMS, OPTIONS, TOP_TOTAL, UNANSWERED
from services.depression_phq9.surveys.columns import Column, Parse, read_value, spelling
from services.depression_phq9.words import answer_from_words, is_no_answer

Coding = Literal["0-3", "1-4"]
UNREADABLE = UNANSWERED + 1
NOT_STATED, NOT_A_TOTAL = TOP_TOTAL + 1, TOP_TOTAL + 2
CODING_HELP = "How numbers stand for the answers. Needed only if the data leave it in doubt."
ITEMS_HELP = "The items' columns in order, nine or a PHQ-8's eight, if the headers do not say."

# A cell's mark is an answer given in words (0-3), UNANSWERED, UNREADABLE, or _ZERO + a number.
_ZERO = UNREADABLE + 1
_FOUR = _ZERO + OPTIONS
MARKS = _FOUR + 1
ANSWER_OF_MARK: dict[Coding, tuple[int, ...]] = {
    "0-3": (*range(_ZERO), 0, 1, 2, 3, UNREADABLE),
    "1-4": (*range(_ZERO), UNREADABLE, 0, 1, 2, 3),
}

_NO_ANSWER_CODES = {7, 8, 9, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9999}


def read_mark(table: Table, row: Row, column: int) -> int:
    text, number = read_value(table, row, column)
    if (answer := answer_from_words(text)) is not None:
        return answer
    if text in ANSWER_LOINC:
        return ANSWER_LOINC.index(text)
    if not text or is_no_answer(text):
        return UNANSWERED
    if number is None or abs(number - round(number)) > 1e-9:  # SAS can write 0 as 5.4e-79.
        return UNREADABLE
    code = round(number)
    if code < 0 or code in _NO_ANSWER_CODES:
        return UNANSWERED
    return _ZERO + code if code <= OPTIONS else UNREADABLE


def read_total(table: Table, row: Row, column: int) -> int:
    """0-27, NOT_STATED or NOT_A_TOTAL."""
    text, number = read_value(table, row, column)
    if not text or is_no_answer(text):
        return NOT_STATED
    if number is None or abs(number - round(number)) > 1e-9:
        return NOT_A_TOTAL
    if number < 0 or (number > TOP_TOTAL and number in _NO_ANSWER_CODES):
        return NOT_STATED
    return round(number) if number <= TOP_TOTAL else NOT_A_TOTAL


def meanings_of(answer_map: Sequence[str]) -> dict[str, int]:
    """From WORDS=ANSWER pairs, by the words' `spelling`."""
    return {
        spelling(words): int(answer) if answer.strip().isdigit() else UNANSWERED
        for words, _, answer in (pair.rpartition("=") for pair in answer_map)
    }


def mark_reader(answer_map: Sequence[str]) -> Parse[int]:
    """The caller's map outranks all other rules."""
    meanings = meanings_of(answer_map)

    def read(table: Table, row: Row, column: int) -> int:
        mapped = meanings.get(spelling(table.text(row, column)))
        return read_mark(table, row, column) if mapped is None else mapped

    return read


def marks_of(items: Sequence[Column[int] | None], size: int) -> NDArray[np.int8]:
    """A row of nine for each form. An item with no column is unanswered."""
    marks = np.full((size, ITEMS), UNANSWERED, np.int8, order="F")
    for at, item in enumerate(items):
        if item:
            marks[:, at] = item.expand(item.values, np.int8)
    return marks


def count_marks(marks: NDArray[np.int8]) -> NDArray[np.int64]:
    return np.stack([np.bincount(item, minlength=MARKS) for item in marks.T])


def answers_of(marks: NDArray[np.int8], coding: Coding) -> NDArray[np.int8]:
    """0-3, UNANSWERED or UNREADABLE."""
    return np.asarray(np.array(ANSWER_OF_MARK[coding], np.int8)[marks.T].T)


def describe_answers(coding: Coding) -> str:
    return f"a number {coding} or an answer's standard words. `answer_map` names other words"


def settle_coding(counts: NDArray[np.int64], given: Coding | None) -> Coding:
    """`counts` is how often each mark stands in each item's column."""
    if given:
        return given
    zeros, fours = counts[:, _ZERO], counts[:, _FOUR]
    if counts[:, _ZERO:].any() and not zeros.any():
        sign = "No numeric answer is 0"
    # A stray 4 among many zeros is a slip. Many are a 1-4 scale, with 0 for a skipped item.
    elif 10 * fours.sum() > zeros.sum() or (fours > zeros + 1).any():
        sign = "Several answers are 4"
    else:
        return "0-3"
    detail = (
        f"{sign}, so the items may be coded 1-4 and not 0-3. "
        'Set `coding` to "0-3" or "1-4" to say which number stands for "Not at all".'
    )
    raise Problem(422, "ambiguous_coding", detail, "/coding")


def read_answers(
    visits: Sequence[Sequence[Column[int] | None]], rows: NDArray[np.int64], given: Coding | None
) -> tuple[NDArray[np.int8], Coding]:
    """The forms of all the file's rows, for each set of item columns in turn."""
    marks = [marks_of(items, len(rows)) for items in visits]
    coding = settle_coding(np.sum(list(map(count_marks, marks)), axis=0), given)
    answers = [answers_of(part, coding) for part in marks]
    for items, part in zip(visits, answers, strict=True):
        for item, column in zip(items, part.T, strict=False):
            unreadable = column == UNREADABLE
            # So many are no slips, and leaving out everyone who gave one answer biases the rest.
            if item and unreadable.sum() > max(4, len(rows) / 10):
                detail = (
                    f"Column '{item.name[:80]}' has {unreadable.sum():,} cells that are not PHQ-9 "
                    f"answers, the first in row {rows[unreadable.argmax()]}. An answer is "
                    f"{describe_answers(coding)}."
                )
                raise Problem(422, "unreadable_answers", detail, "/file")
    return np.concatenate(answers), coding
