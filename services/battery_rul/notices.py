"""The warnings that go with a prediction."""

from collections.abc import Iterator

from core.schemas import Notice
from services.battery_rul.config import FEWEST_CALIBRATION_CELLS, Group
from services.battery_rul.history import Floats, History
from services.battery_rul.schemas import Prediction
from services.battery_rul.screening import Verdict

FAMILIAR = 0.5
_OUTLYING = 0.02

SUDDEN_CROSSING = Notice(
    code="sudden_crossing",
    message="Capacity crossed the threshold in one step. Check that the test conditions held.",
)


def of_verdict(verdict: Verdict) -> Notice:
    return Notice(code=verdict.code, message=verdict.message)


def about_readings(history: History, trend: Floats) -> Iterator[Notice]:
    if history.empty_cycles:
        message = f"Cycles without a discharge were left out: {history.empty_cycles}."
        yield Notice(code="empty_cycles", message=message)
    if abs(history.health[-1] - trend[-1]) > _OUTLYING:
        message = (
            "The last reading is far from the trend, and was taken for a dip, a check-up or a "
            "recovery. If it lasts, the answer will change."
        )
        yield Notice(code="last_reading_outlying", message=message)


def about_estimate(reply: Prediction, history: History, nearest: Group) -> Iterator[Notice]:
    if (reply.familiarity or 0) < FAMILIAR:
        message = (
            "This cell is unlike the training cells. The estimate rests on the shape of its fade, "
            "and has the wider interval that held on data sets left out of training."
        )
        yield Notice(code="unfamiliar_cell", message=message)
    elif reply.eol_fraction < nearest.lowest_health:
        message = "Similar training cells were not tested down to this threshold."
        yield Notice(code="threshold_extrapolated", message=f"{message} The interval is wider.")
    if reply.familiarity and nearest.cells < FEWEST_CALIBRATION_CELLS:
        message = "Too few training cells are like this one to calibrate on. The interval is wider."
        yield Notice(code="few_calibration_cells", message=message)
    if (reply.soh or 0) <= reply.eol_fraction:
        message = "Capacity has reached the threshold, but has not yet stayed below it."
        yield Notice(code="at_threshold", message=message)
    if unused := sorted(history.signals.keys() - set(reply.signals_used)):
        message = f"Not used for this cell: {', '.join(unused)}."
        yield Notice(code="signals_unused", message=message)
