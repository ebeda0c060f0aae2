"""Decides, before any network runs, whether a history can be given an estimate."""

from typing import Literal, NamedTuple

import numpy as np

from services.battery_rul.chemistry import is_other_than_lithium_ion
from services.battery_rul.history import History
from services.battery_rul.trend import Floats, is_dense, middle, noise

Status = Literal["ok", "end_of_life", "insufficient_history", "out_of_distribution"]

MIN_READINGS = 3
MIN_SPAN = 20  # Cycles, unless the fade is already plain.
MIN_SHARE_SEEN = 0.05
VISIBLE_FADE = 0.003
_YOUNG = 50  # Cycles.
_SUSTAINED_READINGS = 5
_PLAIN_FADE = 0.01
_PLAIN_RISE = 0.02
_MAX_HEALTH = 1.25
_MAX_NOISE = 0.02
_SUDDEN_STEP = 0.06
_COLLAPSE = 0.15
_FAILED_READINGS = 3


class Verdict(NamedTuple):
    status: Status
    code: str
    message: str


def _short(code: str, message: str) -> Verdict:
    return Verdict("insufficient_history", code, message)


def _unlike(code: str, message: str) -> Verdict:
    return Verdict("out_of_distribution", code, message)


END_OF_LIFE = Verdict("end_of_life", "end_of_life", "Capacity fell below the threshold and stayed.")
NO_RECENT_DISCHARGE = Verdict(
    "end_of_life",
    "cell_failed",
    "The cell has failed: its latest cycles delivered nothing. Check it and its channel.",
)
COLLAPSED = Verdict(
    "end_of_life",
    "cell_failed",
    "The cell has failed: its capacity collapsed and has not come back. "
    "Check it, its channel, and that the test conditions held.",
)
TOO_SHORT = _short(
    "too_few_cycles",
    f"An estimate needs at least {MIN_READINGS} readings, over {MIN_SPAN} cycles or more.",
)
TOO_RECENT = _short(
    "too_little_of_life",
    f"The readings cover under {MIN_SHARE_SEEN:.0%} of the cell's cycles. Send earlier ones too.",
)
NO_FADE = _short("no_fade_yet", "The cell shows no fade yet. Send a longer history, or references.")
NOT_LITHIUM_ION = _unlike("unsupported_chemistry", "The model knows only lithium-ion cells.")
ABOVE_NOMINAL = _unlike(
    "above_nominal",
    "Capacity is far above nominal. Check the nominal capacity, that both are in Ah, "
    "and that capacity is per cycle, not a running total.",
)
STARTS_BELOW = _unlike(
    "starts_below_threshold",
    "The history starts below the end-of-life threshold, as a cold or partial test does. "
    "Check the nominal capacity. For a second-life cell, lower `eol_fraction` or set "
    "`eol_relative_to` to `first`.",
)
SUDDEN_CHANGE = _unlike(
    "sudden_change",
    "Capacity has just changed in one step, which ageing doesn't do. "
    "The test conditions changed or the cell has a fault: check it.",
)
ERRATIC = _unlike(
    "erratic_capacity", "Capacity varies too much to show a trend. Send like-for-like discharges."
)
RISING = _unlike("capacity_rising", "Capacity is not falling, unlike any training cell's.")
TOO_LONG_LIVED = _unlike(
    "beyond_training_lives", "This cell fades far more slowly than any that the model has seen."
)


def screen(history: History, threshold: float) -> Verdict | None:
    """None if the network should be asked."""
    cycles, health, trend = history.cycles, history.health, history.trend
    if is_other_than_lithium_ion(history.chemistry):
        return NOT_LITHIUM_ION
    if trend.max() > _MAX_HEALTH:
        return ABOVE_NOMINAL
    dense = is_dense(cycles)
    if history.dead_cycles >= (_FAILED_READINGS if dense else 2):
        return NO_RECENT_DISCHARGE
    if trend[: 7 if dense else 2].max() < threshold:
        return STARTS_BELOW
    if _has_collapsed(history, threshold, _FAILED_READINGS if dense else 2):
        return COLLAPSED
    if _has_ended(health, trend, threshold, dense):
        return END_OF_LIFE
    if dense and _has_just_stepped(cycles, trend):
        return SUDDEN_CHANGE
    span = cycles[-1] - cycles[0]
    if len(cycles) < MIN_READINGS or (span + 1 < MIN_SPAN and trend[0] - trend[-1] < _PLAIN_FADE):
        return TOO_SHORT
    if span < MIN_SHARE_SEEN * cycles[-1]:
        return TOO_RECENT
    if noise(health) > _MAX_NOISE:
        return ERRATIC
    settled = trend[len(trend) // 3 :]  # Many cells gain capacity at first.
    if trend[-1] - settled[0] > _PLAIN_RISE and middle(settled) - settled[0] > _PLAIN_RISE / 3:
        return RISING
    return None


def is_too_young(history: History) -> bool:
    """With neither fade nor similar cells to go by, an estimate would be a multiple of the age."""
    return bool(history.cycles[-1] < _YOUNG and history.fade < VISIBLE_FADE)


def is_sound_reference(history: History, threshold: float) -> bool:
    return len(history.cycles) >= MIN_READINGS and screen(history, threshold) in (None, END_OF_LIFE)


def _has_collapsed(history: History, threshold: float, readings: int) -> bool:
    """It fell through the threshold far faster than any knee, and its last readings are there."""
    if len(history.health) <= readings or history.health[-readings:].max() >= threshold:
        return False
    above = np.flatnonzero(history.health >= threshold)
    if not len(above):
        return False
    last, cycles = above[-1], history.cycles
    fall = min(history.health[last], history.trend[last]) - history.health[last + 1 :].max()
    return bool(fall > _COLLAPSE and fall / (cycles[last + 1] - cycles[last]) > _COLLAPSE / 10)


def _has_ended(health: Floats, trend: Floats, threshold: float, dense: bool) -> bool:
    if trend[-1] >= threshold:
        return False
    if not dense:
        return len(health) >= MIN_READINGS
    closing = health[-_SUSTAINED_READINGS:]
    # A recovery may lift a finished cell just over the threshold for a while.
    is_lifted = trend[-15:].max() < threshold and middle(closing) < threshold + _PLAIN_RISE
    return bool(closing.max() < threshold or is_lifted)


def _has_just_stepped(cycles: Floats, trend: Floats) -> bool:
    """A step that was undone again, or that the history opens with, doesn't count."""
    recent, when = trend[-20:], cycles[-20:]
    if abs(recent[-1] - recent[0]) < _SUDDEN_STEP:
        return False
    steps = np.diff(recent) / np.diff(when)
    return bool(steps.min() < -_SUDDEN_STEP or (len(trend) > 30 and steps.max() > _SUDDEN_STEP))
