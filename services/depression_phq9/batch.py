"""Scores each form of a survey file, or each row of a file of `/score` requests."""

import pickle
import tempfile
from collections.abc import Callable, Generator

import numpy as np
from pydantic import Field, ValidationError

from core.batch import BatchForm, Item, Items, Upload
from core.errors import Problem
from core.tables import Row, Table
from core.validation import invalid_request
from services.depression_phq9.blocks import BlockReader, BlockScorer
from services.depression_phq9.instrument import ITEMS, UNANSWERED, Scheme
from services.depression_phq9.refusals import unchecked_self_harm
from services.depression_phq9.schemas import ScoreReply, ScoreRequest
from services.depression_phq9.scoring import score
from services.depression_phq9.surveys.coding import MARKS, count_marks, meanings_of, settle_coding
from services.depression_phq9.surveys.columns import spelling
from services.depression_phq9.surveys.layout import PHQ8_MESSAGE
from services.depression_phq9.surveys.opening import Survey, open_survey
from services.depression_phq9.surveys.options import AnswerOptions
from services.depression_phq9.surveys.people import respondent_columns


class ScoreBatchForm(AnswerOptions, BatchForm):
    scheme: Scheme = Field(default="standard", description="Five bands, or the paper's four.")


def read(upload: Upload[ScoreBatchForm]) -> Generator[Item[ScoreReply] | Items, None, None]:
    form = upload.form
    keys = [form.id_column] if form.id_column else []
    with open_survey(upload.file, form, form.sheet, form.encoding, keys) as survey:
        for notice in survey.notices:
            upload.warn(notice.code, notice.message)
        ids = [survey.table.columns[index] for index in respondent_columns(survey.table)]
        if form.items or survey.table.find("answers") is None:
            yield from _score_forms(upload, survey, ids)
            return
    if form.coding == "1-4":
        raise Problem(422, "invalid_request", "An `answers` column is always 0-3.", "/coding")
    yield from upload.rows(lambda table: _request_scorer(table, form), ids=ids)


def _score_forms(
    upload: Upload[ScoreBatchForm], survey: Survey, ids: list[str]
) -> Generator[Items, None, None]:
    """No score goes out before the coding is known, and the first 4 may come last.

    Meanwhile the blocks wait in a file that has no name, so that memory stays flat.
    """
    form, table = upload.form, survey.table
    reader, label = BlockReader(table, form), upload.labeller(table, ids)
    if len(reader.items) < ITEMS:
        upload.warn("phq8", PHQ8_MESSAGE)
    counts, sizes = np.zeros((ITEMS, MARKS), np.int64), []
    with tempfile.TemporaryFile() as waiting:
        for block in table.blocks({*reader.columns, *label.columns}):
            marks = reader.read(block)
            counts += count_marks(marks.items)
            sizes.append(len(block.numbers) + len(block.problems))
            pickle.dump((label(block), marks), waiting)
        scorer = BlockScorer(reader, settle_coding(counts, form.coding), form.scheme, survey.faults)
        upload.total = sum(sizes)
        waiting.seek(0)
        for _ in sizes:
            labels, marks = pickle.load(waiting)
            yield Items(labels, *scorer.score(marks, labels.rows))


def _request_scorer(table: Table, form: ScoreBatchForm) -> Callable[[Row], ScoreReply]:
    answers = table.find("answers")
    others = {name: table.find(name) for name in ScoreRequest.model_fields if name != "answers"}
    meanings = meanings_of(form.answer_map)

    def mapped(answer: object) -> object:
        meaning = meanings.get(spelling(str(answer)))
        return answer if meaning is None else None if meaning == UNANSWERED else meaning

    def score_request(row: Row) -> ScoreReply:
        given = {name: text for name, at in others.items() if (text := table.text(row, at))}
        request = {"scheme": form.scheme, **given, "answers": table.json(row, answers)}
        if meanings and isinstance(request["answers"], list):
            request["answers"] = list(map(mapped, request["answers"]))
        try:
            return score(ScoreRequest.model_validate(request, strict=False))
        except ValidationError as error:
            problem = invalid_request(error.errors(), request)
            problem.extra["self_harm"] = unchecked_self_harm(request["answers"])
            raise problem from None

    return score_request
