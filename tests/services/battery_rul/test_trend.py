import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.battery_rul.trend import crossings, trend_of


@given(count=st.integers(1, 300), step=st.sampled_from([1, 2, 50]), slope=st.floats(0, 1e-3))
def test_a_clean_fade_is_its_own_trend(count, step, slope):
    health = 1 - slope * np.arange(count)
    assert trend_of(1.0 + step * np.arange(count), health) == pytest.approx(health)


def test_a_crossing_must_last_and_is_interpolated_between_check_ups():
    cycles, trend = np.arange(0.0, 600, 100), np.array([1, 0.7, 0.9, 0.85, 0.75, 0.703])
    found = crossings(cycles, trend, np.array([0.8, 0.7, 0.6]))
    assert found == pytest.approx([350, 506.4, np.nan], abs=0.1, nan_ok=True)


CYCLES = np.arange(1.0, 161)
SLOWING = 0.93 - 0.007 * np.sqrt(CYCLES)
EXCURSIONS = {
    "check-ups, the last at the very end": 0.04 * ((160 - CYCLES) % 25 < 2),
    "a last dip": -0.2 * (CYCLES == 160),
    "a recovery that is over": 0.015 * np.exp((116 - CYCLES) / 6) * (CYCLES >= 116),
    "a recovery that is still fading": 0.015 * np.exp((150 - CYCLES) / 8) * (CYCLES >= 150),
    "a cold spell": -0.05 * (np.abs(CYCLES - 135) < 12),
}


@pytest.mark.parametrize("name", EXCURSIONS)
def test_an_excursion_leaves_the_trend_as_it_was(name):
    assert trend_of(CYCLES, SLOWING + EXCURSIONS[name])[50:] == pytest.approx(
        SLOWING[50:], abs=1e-3
    )
