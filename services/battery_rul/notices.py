"""The warnings that go with a prediction."""

from collections.abc import Iterator

from core.schemas import Notice
from services.battery_rul.history import History
from services.battery_rul.queries import Query
from services.battery_rul.schemas import Prediction
from services.battery_rul.screening import VISIBLE_FADE

_OUTLYING = 0.02


def about_readings(history: History, health: float) -> Iterator[Notice]:
    if history.empty_cycles:
        message = f"Cycles without a discharge were left out: {history.empty_cycles}."
        if history.dead_cycles:
            message += " The latest is one of them: check the cell and its channel."
        yield Notice(code="empty_cycles", message=message)
    if abs(history.health[-1] - health) > _OUTLYING and not history.dead_cycles:
        message = (
            "The last reading is far from the trend, and was taken for a dip, a check-up or a "
            "recovery. If it lasts, the answer will change."
        )
        yield Notice(code="last_reading_outlying", message=message)


def about_estimate(reply: Prediction, query: Query, threshold: float) -> Iterator[Notice]:
    history = query.history
    if (reply.anomaly_score or 0) > 1:
        message = "The history has a shape that few cells have. Check it before relying on this."
        yield Notice(code="unusual_history", message=message)
    if history.fade < VISIBLE_FADE and not reply.references_used:
        message = "The cell has barely begun to fade, so it may well outlive the interval."
        yield Notice(code="little_fade", message=message)
    if history.trend[-1] <= threshold:
        message = "Capacity has reached the threshold, but has not yet stayed below it."
        yield Notice(code="at_threshold", message=message)
    if query.batch and not reply.references_used:
        message = (
            "No reference counted. One must start above the threshold and age without a fault, "
            "to its end or well past this cell's stage. An older release's model uses none."
        )
        yield Notice(code="references_unused", message=message)
    # A file's signals were not chosen by the caller, so only a request's are named.
    if not query.is_from_file and (unused := history.signals.keys() - set(reply.signals_used)):
        message = f"Not used for this cell: {', '.join(sorted(unused))}."
        yield Notice(code="signals_unused", message=message)
