"""Scores thousands of rows at once, with the same `score` that serves one form.

A result depends on a few sums, so a large file has only hundreds of different ones. NumPy finds
which rows share a result, and one of them is scored for all.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from core.schemas import Notice
from core.tables import Block, Row, Table
from services.depression_phq9.instrument import (
    ITEMS,
    OPTIONS,
    TOP_TOTAL,
    UNANSWERED,
    Scheme,
)
from services.depression_phq9.schemas import LENGTHS, ScoreReply, ScoreRequest
from services.depression_phq9.scoring import score, self_harm
from services.depression_phq9.surveys.coding import (
    NOT_A_TOTAL,
    NOT_STATED,
    UNREADABLE,
    Coding,
    answers_of,
    describe_answers,
    mark_reader,
    marks_of,
    read_total,
)
from services.depression_phq9.surveys.columns import Parse, column_of, lone_cell
from services.depression_phq9.surveys.layout import instrument_of, item_columns, total_column
from services.depression_phq9.surveys.options import AnswerOptions
from services.depression_phq9.words import difficulty_from_words

Outcome = ScoreReply | Problem

_PREVIOUS = [
    f"{when} {what}"
    for when in ("previous", "prior", "prev")
    for what in ("total", "score", "phq9")
]
_DIFFICULTY = ("difficulty", "phq9 difficulty")
_MOST_REMEMBERED = 20_000
_BITS = 5  # Enough for any sum, total or mark.
_MISMATCH = Notice(
    code="total_mismatch",
    message="The row's own total disagrees with its answers. Their sum is the total given here.",
)
_NO_CHANGE = Notice(
    code="previous_total_unreadable",
    message=f"The previous total is no whole number from 0 to {TOP_TOTAL}, so `change` is null.",
)


class Marks(NamedTuple):
    """A block as it can be read before the file's coding is known."""

    items: NDArray[np.int8]
    previous: NDArray[np.int8]
    stated: NDArray[np.int8]
    difficulty: NDArray[np.int8]


class BlockReader:
    def __init__(self, table: Table, options: AnswerOptions) -> None:
        self.table = table
        self.items = item_columns(table, options.items)
        self._read_mark = mark_reader(options.answer_map)
        self._others: list[tuple[int | None, Parse[int], int]] = [
            (table.find(*_PREVIOUS), read_total, NOT_STATED),
            (total_column(table), read_total, NOT_STATED),
            (table.find(*_DIFFICULTY), _read_difficulty, UNANSWERED),
        ]
        self.columns = [*self.items, *(at for at, _, _ in self._others if at is not None)]

    def read(self, block: Block) -> Marks:
        size = len(block.numbers)
        items = [column_of(self.table, block, at, self._read_mark) for at in self.items]
        others = []
        for at, parse, absent in self._others:
            column = None if at is None else column_of(self.table, block, at, parse)
            marks = (
                column.expand(column.values, np.int8) if column else np.full(size, absent, np.int8)
            )
            others.append(marks)
        return Marks(marks_of(items, size), *others)


def _read_difficulty(table: Table, row: Row, column: int) -> int:
    """Only its words: its numbers often count from 1 where the items' count from 0."""
    named = difficulty_from_words(table.text(row, column))
    return UNANSWERED if named is None else named


class BlockScorer:
    def __init__(
        self, reader: BlockReader, coding: Coding, scheme: Scheme, faults: Mapping[int, Problem]
    ) -> None:
        self._reader, self._coding, self._scheme, self._faults = reader, coding, scheme, faults
        self._known: dict[int, Outcome] = {}

    def score(self, marks: Marks, rows: Sequence[int]) -> tuple[list[Outcome], list[int]]:
        """The different outcomes, and which of them each row has."""
        answers = answers_of(marks.items, self._coding)
        others = np.column_stack([marks.previous, marks.stated, marks.difficulty])
        keys, first, codes = np.unique(
            _keys(answers, others), return_index=True, return_inverse=True
        )
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        outcomes = []
        for key, at in zip(keys.tolist(), first.tolist(), strict=True):
            if key not in self._known:
                self._known[key] = self._outcome(answers[at].tolist(), *others[at].tolist())
            outcomes.append(self._known[key])
        for at in np.flatnonzero((answers == UNREADABLE).any(axis=1)).tolist():
            codes[at] = len(outcomes)
            outcomes.append(self._unreadable(answers[at].tolist(), rows[at]))
        return outcomes, codes.tolist()

    def _outcome(self, codes: list[int], previous: int, stated: int, difficulty: int) -> Outcome:
        instrument = instrument_of(self._reader.items)
        form = ScoreRequest(
            instrument=instrument,
            answers=_with_nulls(codes[: LENGTHS[instrument]]),
            scheme=self._scheme,
            difficulty=difficulty if difficulty < OPTIONS else None,
            previous_total=previous if previous <= TOP_TOTAL else None,
        )
        try:
            reply = score(form)
        except Problem as problem:
            return problem.with_traceback(None)
        if not reply.prorated and stated not in (NOT_STATED, reply.total):
            reply.warnings.append(_MISMATCH)
        if previous == NOT_A_TOTAL:
            reply.warnings.append(_NO_CHANGE)
        return reply

    def _unreadable(self, codes: list[int], row: int) -> Problem:
        if not (problem := self._faults.get(row)):
            column = self._reader.items[codes.index(UNREADABLE)]
            cause = f"is not {describe_answers(self._coding)}"
            problem = self._reader.table.problem(lone_cell(row, column, ""), column, cause)
        problem.extra["self_harm"] = self_harm(_with_nulls(codes))
        return problem


def _with_nulls(codes: list[int]) -> list[int | None]:
    return [code if code < UNANSWERED else None for code in codes]


def _keys(answers: NDArray[np.int8], others: NDArray[np.int8]) -> NDArray[np.int64]:
    """All that `score` depends on: which items are answered, and the three forms' sums."""
    answered = answers < UNANSWERED
    given = answers * answered
    sums = [given[:, :length].sum(axis=1) for length in LENGTHS.values()]
    keys = answered @ (1 << np.arange(ITEMS))
    for part in (*sums, *others.T):
        keys = keys << _BITS | part
    return np.asarray(keys)
