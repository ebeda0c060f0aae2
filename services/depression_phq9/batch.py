"""Scores each row of a survey file, or of a file whose rows are `/score` requests."""

from collections.abc import Callable, Generator, Sequence
from functools import partial

import numpy as np
from pydantic import Field, ValidationError

from core.batch import BatchForm, Item, Upload
from core.errors import Problem
from core.tables import Row, Table
from core.validation import invalid_request
from services.depression_phq9.instrument import ITEMS, UNANSWERED, Scheme
from services.depression_phq9.refusals import unchecked_self_harm
from services.depression_phq9.schemas import ScoreReply, ScoreRequest
from services.depression_phq9.scoring import score, self_harm
from services.depression_phq9.surveys.coding import (
    ANSWER_OF_MARK,
    CODING_HELP,
    ITEMS_HELP,
    MARKS,
    UNREADABLE,
    Coding,
    read_mark,
    settle_coding,
)
from services.depression_phq9.surveys.layout import header_signs, item_columns, respondent_columns

_REMEMBERED_CELLS = 200


class ScoreBatchForm(BatchForm):
    items: list[str] = Field(default=[], max_length=ITEMS, description=ITEMS_HELP)
    coding: Coding | None = Field(default=None, description=CODING_HELP)
    scheme: Scheme = Field(default="standard", description="Five bands, or the paper's four.")


class _Marks:
    """Reads a row's nine cells, parsing those that recur only once."""

    def __init__(self, table: Table, items: Sequence[str]) -> None:
        self.table = table
        self.columns = item_columns(table, items)
        self._known: list[dict[str, int]] = [{} for _ in self.columns]

    def of(self, row: Row) -> list[int]:
        marks = []
        for column, known in zip(self.columns, self._known, strict=True):
            if (mark := known.get(row.cells[column])) is None:
                mark = read_mark(self.table, row, column)
                if len(known) < _REMEMBERED_CELLS:
                    known[row.cells[column]] = mark
            marks.append(mark)
        return marks


def read(upload: Upload[ScoreBatchForm]) -> Generator[Item[ScoreReply], None, None]:
    form = upload.form
    expect = header_signs(form.items)
    with upload.table(expect) as table:
        ids = [table.columns[index] for index in respondent_columns(table)]
        holds_requests = not form.items and table.find("answers") is not None
        coding = None if holds_requests else _survey_coding(upload, table)
    if holds_requests and form.coding == "1-4":
        raise Problem(422, "invalid_request", "An `answers` column is always 0-3.", "/coding")

    def bind(table: Table) -> Callable[[Row], ScoreReply]:
        if coding is None:
            return _request_scorer(table, form.scheme)
        return partial(_score_row, _Marks(table, form.items), coding, form.scheme)

    yield from upload.rows(bind, expect=expect, ids=ids)


def _survey_coding(upload: Upload[ScoreBatchForm], table: Table) -> Coding:
    """Look at the whole file before any score goes out, since the first 4 may come last."""
    marks = _Marks(table, upload.form.items)
    counts = [[0] * MARKS for _ in range(ITEMS)]
    upload.total = 0
    for row in table.rows_or_problems():
        upload.total += 1
        if isinstance(row, Row):
            for item, mark in zip(counts, marks.of(row), strict=True):
                item[mark] += 1
    return settle_coding(np.array(counts), upload.form.coding)


def _score_row(marks: _Marks, coding: Coding, scheme: Scheme, row: Row) -> ScoreReply:
    codes = [ANSWER_OF_MARK[coding][mark] for mark in marks.of(row)]
    answers = [code if code < UNANSWERED else None for code in codes]
    if UNREADABLE in codes:
        cause = f"is not a number {coding} or an answer's words"
        problem = marks.table.problem(row, marks.columns[codes.index(UNREADABLE)], cause)
        problem.extra["self_harm"] = self_harm(answers)
        raise problem
    return score(ScoreRequest(answers=answers, scheme=scheme))


def _request_scorer(table: Table, scheme: Scheme) -> Callable[[Row], ScoreReply]:
    answers = table.find("answers")
    others = {name: table.find(name) for name in ScoreRequest.model_fields if name != "answers"}

    def score_request(row: Row) -> ScoreReply:
        given = {name: text for name, at in others.items() if (text := table.text(row, at))}
        request = {"scheme": scheme, **given, "answers": table.json(row, answers)}
        try:
            return score(ScoreRequest.model_validate(request, strict=False))
        except ValidationError as error:
            problem = invalid_request(error.errors(), request)
            problem.extra["self_harm"] = unchecked_self_harm(request["answers"])
            raise problem from None

    return score_request
