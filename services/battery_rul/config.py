"""What a model version knows besides its networks. Stored as `life.json`."""

from typing import Literal

from pydantic import BaseModel

LEVEL = 0.9
FEWEST_CALIBRATION_CELLS = round(LEVEL / (1 - LEVEL))


class Signal(BaseModel):
    name: str
    low: float  # Outside these bounds the signal is not used.
    high: float
    logged: bool


class Group(BaseModel):
    """A data set: cells of one design from one lab."""

    name: str
    chemistries: list[str]
    cells: int
    lowest_health: float  # That several of its cells were tested down to.
    reach: float = 1  # A history within this distance of one of its cells is familiar.
    quantile: float = 1  # Half the interval, in the networks' own spreads.
    signals: list[Signal] = []  # Those that its cohorts use.


class Config(BaseModel):
    format_version: Literal[1] = 1
    eol_fraction: float
    eol_fractions: tuple[float, float]  # The lowest and the highest that a caller may ask for.
    longest_life: float
    groups: list[Group]
    unfamiliar_quantile: float = 1
    forest_share: float
    usual_reconstruction_error: float = 1  # 99% of unseen cells' histories stay below it.
    horizons: dict[str, float] = {}  # The last cycle at which training had each signal in use.
    signal_scales: dict[str, tuple[float, float]] = {}  # Of those that the LSTM reads.
