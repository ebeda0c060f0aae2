"""A network's answer: how long the cell takes to lose each further amount of capacity.

One curve gives the life at any threshold and the capacity forecast, so they always agree.
"""

import numpy as np

from services.battery_rul.history import Floats

# Further losses of health at which a curve is given. It is straight between them.
DROPS = np.array(
    [0, 0.004, 0.01, 0.02, 0.035, 0.055, 0.08, 0.11, 0.145, 0.185, 0.23, 0.29, 0.4, 0.8]
)
_PLACES = np.arange(len(DROPS), dtype=float)
# Lives are remaining cycles over age. Errors are measured in log(life + this), so that being
# out by two cycles just before the end doesn't count as a large one.
SOFTENING = 0.03
OFFSET = 0.3  # The forest predicts log(life + this).


def soft_log(life: Floats) -> Floats:
    return np.log(life + SOFTENING)


def locate(drop: Floats) -> tuple[np.typing.NDArray[np.intp], Floats]:
    """The segment of a curve that each drop lies in, and how far along it."""
    place = np.interp(drop, DROPS, _PLACES)
    segment = np.minimum(place.astype(np.intp), len(DROPS) - 2)
    return segment, place - segment


def read_at(curves: Floats, drop: Floats) -> Floats:
    """Each row of `curves` at its own drop. Leading axes are kept."""
    segment, along = locate(drop)
    rows = np.arange(len(drop))
    return curves[..., rows, segment] * (1 - along) + curves[..., rows, segment + 1] * along
