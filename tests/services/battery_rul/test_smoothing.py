import numpy as np
import pytest

from services.battery_rul.history import History
from services.battery_rul.smoothing import trend_of

CYCLES = np.arange(1.0, 161)
SLOWING = 0.93 - 0.007 * np.sqrt(CYCLES)
EXCURSIONS = {
    "check-ups, the last at the very end": 0.04 * ((160 - CYCLES) % 25 < 2),
    "a last dip": -0.2 * (CYCLES == 160),
    "a recovery that is over": 0.015 * np.exp((116 - CYCLES) / 6) * (CYCLES >= 116),
}


@pytest.mark.parametrize("name", EXCURSIONS)
def test_an_excursion_leaves_the_present_health_as_it_was(name):
    trend = trend_of(History(CYCLES, SLOWING + EXCURSIONS[name], 1))
    assert trend[-1] == pytest.approx(SLOWING[-1], abs=5e-5)
