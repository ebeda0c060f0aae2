"""A training cell's life: as stated, as its capacity shows it, or unknown."""

import numpy as np

from services.battery_rul import screening
from services.battery_rul.history import History
from services.battery_rul.smoothing import trend_of
from trainer.recipes.battery_rul.options import LifeOptions

_STATED_TOLERANCE = 0.02
_STOPPED_AT_THRESHOLD = 0.002  # Many tests are stopped on the last cycle above it.
_UNUSABLE = (
    screening.STARTS_BELOW,
    screening.ABOVE_NOMINAL,
    screening.TOO_SHORT,
    screening.ERRATIC,
)


def is_usable(history: History, threshold: float) -> bool:
    verdict = screening.screen(history, trend_of(history), threshold)
    return verdict not in _UNUSABLE and len(history.cycles) > screening.MIN_READINGS + 1


def find_life(
    history: History, stated: float | None, stated_threshold_ah: float | None, options: LifeOptions
) -> float | None:
    cycles, threshold = history.cycles, options.eol_fraction
    trend = trend_of(history)
    if stated is not None:
        counts_to = float(np.interp(stated, cycles, trend))
        if stated_threshold_ah is not None:
            counts_to = stated_threshold_ah / history.nominal_ah
        if options.stated_lives == "trust" or abs(counts_to - threshold) <= _STATED_TOLERANCE:
            return stated
    if trend[-1] < threshold:
        return screening.crossing_cycle(cycles, trend, threshold)
    return float(cycles[-1] + 1) if trend[-1] < threshold + _STOPPED_AT_THRESHOLD else None
