"""What a model version knows besides its network and its training cells: `life.json`."""

from typing import Literal

from pydantic import BaseModel

# The ends of an interval, in spreads from the estimate.
Quantiles = tuple[float, float]


class Signal(BaseModel):
    name: str
    last_cycle: float  # Later values are not read, as training had none.
    logged: bool
    mean: float  # For its z-score.
    deviation: float


class Kernel(BaseModel):
    """The covariance of two cells' errors. A list has a weight for each term, then each signal."""

    batch: float  # The variance that all cells of a batch share,
    local: float  # that which only similar ones do,
    noise: float  # and a cell's own.
    distant: float  # How fast that grows with the distance.
    freedom: float  # How many references it takes to show how much a batch scatters.
    curved: list[float]
    linear: list[float]
    slope: list[float]


class Scope(BaseModel):
    """What can be asked of a version."""

    eol_fraction: float
    eol_fractions: tuple[float, float]  # The lowest and the highest that a caller may ask for.
    longest_life: float
    level: float = 0.9  # Of its intervals.


class Config(Scope):
    format_version: Literal[2] = 2
    campaigns: dict[str, list[str]]  # With the cathodes that each has.

    points: int = 48  # Of a trace.
    steps: int = 8  # Of the sequence that the LSTM reads.
    # Further losses of health at which the network gives a life. It is straight between them.
    drops: list[float] = [
        0, 0.005, 0.0125, 0.025, 0.045, 0.07, 0.1, 0.135, 0.175, 0.22, 0.28, 0.36, 0.48, 0.8
    ]  # fmt: skip
    # Lives are compared as log(remaining / age + this), so that being out by two cycles just
    # before the end does not count as a large error.
    offset: float = 0.3
    signals: list[Signal] = []
    usual_reconstruction_error: float = 1  # 99% of the histories of labs left out stay below it.

    moments: int = 20  # At which a training cell is replayed,
    caller_moments: int = 10  # and one of the caller's.
    neighbours: int = 24
    usual_terms: int = 10  # The first ones, which every history has. They choose the neighbours.
    kernel: Kernel
    similar_within: float = 1  # A history this far from its third nearest cell is half familiar.

    # On other labs' cells the network's spreads are too extreme, so they are drawn to the usual.
    usual_spread: float = 0.25
    spread_power: float = 1
    unfamiliar: Quantiles = (-2.3, 2.3)  # A Laplace distribution's, until they are calibrated.
    familiar: Quantiles = (-2.3, 2.3)  # The same, unless training had no labs to leave out.
    referenced: Quantiles = (-2.3, 2.3)
