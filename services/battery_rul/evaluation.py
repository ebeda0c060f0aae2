"""Replays finished cells, to show what the answers about them would have been worth."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from fastapi import UploadFile
from pydantic import BaseModel, ValidationError

from core.batch import Upload
from core.batch.sources import list_sources
from core.errors import Problem
from core.schemas import Notice, Reply
from core.validation import invalid_request
from services.battery_rul import batch
from services.battery_rul.history import History
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Query
from services.battery_rul.screening import MIN_READINGS, is_sound_reference
from services.battery_rul.trend import Floats, crossings

MILESTONES = (0.2, 0.4, 0.6, 0.8)


class Scores(BaseModel):
    method: str
    share_of_life: float | None  # At which the cells were asked about. None for all of them.
    asked: int
    answered: float
    error: float | None = None  # The mean, as a share of life.
    rmse_cycles: float | None = None
    coverage: float | None = None
    width: float | None = None  # The median, as a share of life.


class Replayed(Reply):
    cells: int
    finished: int
    rows: list[Scores]


def ask(model: LifeModel, queries: Sequence[Query]) -> Floats:
    """Low, expected and high remaining cycles. NaN without an estimate."""
    answers = [
        (one.interval.low, one.rul_cycles, one.interval.high) if one.interval else (None,) * 3
        for one in model.predict(queries)
    ]
    return np.array(answers, dtype=float).T


def straight_line(past: History, threshold: float) -> float:
    """Remaining cycles, by least squares through the later half of the trend.

    At most five times the age, or a cell that is still flat would be given any life at all.
    """
    later = slice(min(len(past.cycles) // 2, len(past.cycles) - MIN_READINGS), None)
    fall = -np.polyfit(past.cycles[later], past.trend[later], 1)[0]
    cycles = max(past.trend[-1] - threshold, 0) / max(fall, 1e-12)
    return float(min(cycles, 5 * past.cycles[-1]))


def score(method: str, answers: Floats, age: Floats, life: Floats) -> Scores:
    """`answers` is as `ask` gives them."""
    answered = ~np.isnan(answers[1])
    scores = Scores(method=method, share_of_life=None, asked=len(age), answered=answered.mean())
    if answered.any():
        (low, expected, high), life = (answers + age)[:, answered], life[answered]
        scores.error = float(np.abs(expected / life - 1).mean())
        scores.rmse_cycles = float(np.sqrt(np.mean((expected - life) ** 2)))
        if not np.isnan(low).all():
            scores.coverage = float(np.mean((low <= np.ceil(life)) & (np.floor(life) <= high)))
            scores.width = float(np.median((high - low) / life))
    return scores


def evaluate_files(model: LifeModel, paths: Sequence[Path], options: Mapping[str, Any]) -> Replayed:
    with ExitStack() as stack:
        files = [
            UploadFile(stack.enter_context(one.open("rb")), filename=one.name) for one in paths
        ]
        try:
            form = batch.FleetForm(file=files[0], same_batch=True, **options)
        except ValidationError as error:
            raise invalid_request(error.errors(), options) from None
        model.check_threshold(form.eol_fraction)
        form.want_signals(model.estimator.signal_names)
        upload = Upload(form, list_sources(files, stack), stack)
        inputs = [item.input for item in batch.read(upload)]
    warnings, problems = upload.all_warnings(), [one for one in inputs if isinstance(one, Problem)]
    if len(problems) == len(inputs) > 0:
        raise problems[0]
    if problems:
        message = (
            f"Cells that could not be read: {len(problems):,}. The first: {problems[0].detail}"
        )
        warnings.append(Notice(code="cells_not_read", message=message))
    finished, rows = _replay(model, [one for one in inputs if isinstance(one, Query)])
    return Replayed(cells=len(inputs), finished=finished, rows=rows, warnings=warnings)


def _replay(model: LifeModel, cells: Sequence[Query]) -> tuple[int, list[Scores]]:
    """A cell is never its own reference, as each query keeps its number in the batch."""
    asked = []
    for cell in cells:
        history = cell.history
        threshold = cell.threshold_of(history, model.config.eol_fraction)
        life = crossings(history.cycles, history.trend, np.array([threshold]))[0]
        for share in MILESTONES if life > 0 and is_sound_reference(history, threshold) else ():
            if len((past := history.until(share * life)).cycles) >= MIN_READINGS:
                line = straight_line(past, threshold)
                asked.append((replace(cell, history=past), share, past.cycles[-1], life, line))
    if not asked:
        detail = (
            "No cell starts above the threshold and reaches it, with three readings well before. "
            "Check the nominal capacity, or raise `eol_fraction`."
        )
        raise Problem(422, "no_finished_cells", detail, "/file")
    queries = [query for query, *_ in asked]
    shares, age, life, line = np.array([facts for _, *facts in asked]).T
    methods = {
        "Alone": ask(model, [replace(query, batch=None) for query in queries]),
        "With references": ask(model, queries),
        "A straight line": np.array([line * np.nan, line, line * np.nan]),
    }
    rows = []
    for method, answers in methods.items():
        for moment in (*np.unique(shares).tolist(), None):
            some = shares == (moment or shares)
            rows.append(score(method, answers[:, some], age[some], life[some]))
            rows[-1].share_of_life = moment
    return len({query.number for query in queries}), rows
