"""Decides, before any network runs, whether a history can be given an estimate."""

from typing import Literal, NamedTuple

import numpy as np

from services.battery_rul.chemistry import is_other_than_lithium_ion
from services.battery_rul.history import Floats, History
from services.battery_rul.smoothing import is_dense, middle

Status = Literal["ok", "end_of_life", "insufficient_history", "out_of_distribution"]

MIN_READINGS = 10
MIN_SPAN = 20  # Cycles, unless the fade is already plain.
MIN_SHARE_SEEN = 0.05
SUSTAINED_READINGS = 5
_PLAIN_FADE = 0.02
_MAX_HEALTH = 1.25
_MAX_NOISE = 0.02
_MAX_REGAINED = 0.06
_SUDDEN_STEP = 0.06
_VISIBLE_FADE = 0.005
_PARTS = 16
_DEAD_CYCLES = 3


class Verdict(NamedTuple):
    status: Status
    code: str
    message: str


def _short(code: str, message: str) -> Verdict:
    return Verdict("insufficient_history", code, message)


def _unlike(code: str, message: str) -> Verdict:
    return Verdict("out_of_distribution", code, message)


END_OF_LIFE = Verdict("end_of_life", "end_of_life", "Capacity fell below the threshold and stayed.")
TOO_SHORT = _short(
    "too_few_cycles",
    f"An estimate needs at least {MIN_READINGS} readings, over {MIN_SPAN} cycles or more.",
)
TOO_RECENT = _short(
    "too_little_of_life",
    f"The readings cover under {MIN_SHARE_SEEN:.0%} of the cell's cycles. Send earlier ones too.",
)
NO_FADE = _short(
    "no_fade_yet",
    "This cell is unlike the training cells and shows no fade yet. Send a longer history.",
)
NOT_LITHIUM_ION = _unlike("unsupported_chemistry", "The model knows only lithium-ion cells.")
ABOVE_NOMINAL = _unlike(
    "above_nominal",
    "Capacity is far above nominal. Check the nominal capacity, that both are in Ah, "
    "and that capacity is per cycle, not a running total.",
)
STARTS_BELOW = _unlike(
    "starts_below_threshold",
    "The history starts below the end-of-life threshold, as a cold or partial test does. "
    "Check the nominal capacity, or send full discharges from earlier in life.",
)
SUDDEN_CHANGE = _unlike(
    "sudden_change",
    "Capacity has just changed in one step, which ageing doesn't do. "
    "The test conditions changed or the cell has a fault: check it.",
)
NO_RECENT_DISCHARGE = _unlike(
    "no_recent_discharge", "The latest cycles delivered nothing. Check the cell and the channel."
)
ERRATIC = _unlike(
    "erratic_capacity", "Capacity varies too much to show a trend. Send like-for-like discharges."
)
RISING = _unlike("capacity_rising", "Capacity is not falling, unlike any training cell's.")
TOO_LONG_LIVED = _unlike(
    "beyond_training_lives", "This cell fades far more slowly than any that the model has seen."
)


def screen(history: History, trend: Floats, threshold: float) -> Verdict | None:
    """None if the networks should be asked."""
    cycles, health = history.cycles, history.health
    if is_other_than_lithium_ion(history.chemistry):
        return NOT_LITHIUM_ION
    if trend.max() > _MAX_HEALTH:
        return ABOVE_NOMINAL
    dense = is_dense(cycles)
    opening = health[: 7 if dense else 3]
    if 3 * np.count_nonzero(opening < threshold) > len(opening):
        return STARTS_BELOW
    if dense and _has_just_stepped(cycles, trend):
        return SUDDEN_CHANGE
    if _has_ended(health, trend, threshold, SUSTAINED_READINGS if dense else 2):
        return END_OF_LIFE
    if history.dead_cycles >= _DEAD_CYCLES:
        return NO_RECENT_DISCHARGE
    span = cycles[-1] - cycles[0]
    if len(cycles) < MIN_READINGS or (span + 1 < MIN_SPAN and trend[0] - trend[-1] < _PLAIN_FADE):
        return TOO_SHORT
    if span < MIN_SHARE_SEEN * cycles[-1]:
        return TOO_RECENT
    if _noise(health) > _MAX_NOISE:
        return ERRATIC
    return None


def screen_unfamiliar(history: History, trend: Floats) -> Verdict | None:
    """With no similar cell to go by, the history's own fade must carry the estimate."""
    parts = np.array_split(trend, min(_PARTS, len(trend)))
    levels = np.array([middle(part) for part in parts])
    settled = levels[len(levels) // 5 :]  # Many cells gain capacity at first.
    regained = settled - np.minimum.accumulate(settled)
    if regained[-1] > _PLAIN_FADE and settled[-1] > settled[0]:
        return RISING
    if regained.max() > _MAX_REGAINED:
        return ERRATIC
    if levels.max() - levels[-1] < max(_VISIBLE_FADE, 2 * _noise(history.health)):
        return NO_FADE
    return None


def crossing_cycle(cycles: Floats, trend: Floats, threshold: float) -> int:
    """The first reading of the final stretch below the threshold."""
    above = np.flatnonzero(trend >= threshold)
    return int(cycles[above[-1] + 1 if len(above) else 0])


def crossed_in_one_step(cycles: Floats, trend: Floats, crossing: int) -> bool:
    at = int(np.searchsorted(cycles, crossing))
    return at > 0 and bool(
        (trend[at - 1] - trend[at]) / (cycles[at] - cycles[at - 1]) > _SUDDEN_STEP
    )


def _has_ended(health: Floats, trend: Floats, threshold: float, readings: int) -> bool:
    if trend[-1] >= threshold or len(health) <= readings:
        return False
    closing = health[-readings:]
    # A recovery may lift a finished cell just over the threshold for a while.
    is_lifted = (
        trend[-3 * readings :].max() < threshold and middle(closing) < threshold + _PLAIN_FADE
    )
    return bool(closing.max() < threshold or is_lifted)


def _noise(health: Floats) -> float:
    """The standard deviation of a reading, judged from second differences so that fade cancels."""
    recent = health[-60:]
    return 0.6 * middle(np.abs(recent[2:] - 2 * recent[1:-1] + recent[:-2]))


def _has_just_stepped(cycles: Floats, trend: Floats) -> bool:
    """A step that was undone again, or that the history opens with, doesn't count."""
    recent, when = trend[-20:], cycles[-20:]
    if len(recent) < 2 or abs(recent[-1] - recent[0]) < _SUDDEN_STEP:
        return False
    steps = np.diff(recent) / np.diff(when)
    return bool(steps.min() < -_SUDDEN_STEP or (len(trend) > 30 and steps.max() > _SUDDEN_STEP))
