"""What an item's cell says. A number means nothing until the file's coding is known."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.tables import Row, Table
from services.depression_phq9.instrument import OPTIONS, UNANSWERED
from services.depression_phq9.surveys.columns import Column, read_value
from services.depression_phq9.words import answer_from_words, is_no_answer

Coding = Literal["0-3", "1-4"]
UNREADABLE = UNANSWERED + 1
CODING_HELP = "How numbers stand for the answers. Needed only if the data leave it in doubt."
ITEMS_HELP = "The nine items' columns, in order. Needed only if the headers do not identify them."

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
    if not text or is_no_answer(text):
        return UNANSWERED
    if number is None or abs(number - round(number)) > 1e-9:  # SAS can write 0 as 5.4e-79.
        return UNREADABLE
    code = round(number)
    if code < 0 or code in _NO_ANSWER_CODES:
        return UNANSWERED
    return _ZERO + code if code <= OPTIONS else UNREADABLE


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
    items: Sequence[Column[int]], rows: NDArray[np.int64], given: Coding | None
) -> tuple[NDArray[np.int8], Coding]:
    """A row of nine for each person: 0-3, UNANSWERED or UNREADABLE."""
    marks = np.column_stack([item.expand(item.values, np.int8) for item in items])
    coding = settle_coding(np.stack([np.bincount(m, minlength=MARKS) for m in marks.T]), given)
    answers = np.array(ANSWER_OF_MARK[coding], np.int8)[marks]
    for item, unreadable in zip(items, (answers == UNREADABLE).T, strict=True):
        # So many are no slips, and leaving out everyone who gave one answer biases the rest.
        if unreadable.sum() > max(4, len(rows) / 10):
            detail = (
                f"Column '{item.name[:80]}' has {unreadable.sum():,} cells that are not PHQ-9 "
                f"answers, the first in row {rows[unreadable.argmax()]}. An answer is a number "
                f'{coding} or the form\'s own words, such as "Several days".'
            )
            raise Problem(422, "unreadable_answers", detail, "/file")
    return answers, coding
