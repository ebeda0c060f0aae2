"""What a model version knows besides its two graphs and its training cells: `life.json`."""

from typing import Literal

from pydantic import BaseModel

# The ends of an interval, in the correction's margins from the estimate.
Quantiles = tuple[float, float]


class Signal(BaseModel):
    name: str
    last_cycle: float  # Later values are not read, as training had none.
    logged: bool
    mean: float  # For its z-score.
    deviation: float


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

    moments: int = 20  # At which a reference is replayed.
    span: float = 22  # The first is at its life over this.
    anchor: float = 100  # One is at this cycle, when discharge-curve features become known.
    still_to_come: float = 0.8  # With more of its life ahead, a running cell has told nothing.
    foreign: float = 2  # A signal this many z-scores from every neighbour's is another design's.
    neighbours: int = 24  # The nearest cells of each kind, of which each gives
    nearest_moments: int = 2  # this many moments.
    # The weights by which they are chosen, for the first terms, which every history has: log age,
    # log life, the centre, the drop, and the network's `shape`.
    scales: list[float] = [0.5, 1.2, 0.2, 1, 0.5, 0.6, 0.8, 0.6, 0.4, 0.5]

    unfamiliar: Quantiles = (-1.5, 1.5)  # For a cell that is like none in training.
    familiar: Quantiles = (-1.5, 1.5)  # The same, unless training had no labs to leave out.
    referenced: Quantiles = (-1.5, 1.5)
