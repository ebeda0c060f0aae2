"""One correction from reference cells: the training cells, or the caller's own.

Each reference is replayed, to see how wrong the network was about it when it looked most like
the cell in question. Kriging carries those errors over to that cell.
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from services.battery_rul.config import Config
from services.battery_rul.history import History
from services.battery_rul.outlook import Network, Outlook, Reading
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.snapshots import Places, take_snapshots
from services.battery_rul.trend import Floats, crossings

_FAR = 1e6
_FOREIGN = 2  # A signal this many z-scores from every neighbour's is another design's.
_STILL_TO_COME = 0.8  # With more of its life ahead than this, a running cell has told nothing.
_ROUNDS = 2
_SPAN = 22  # A replay starts at a cell's end over this,
_ANCHOR = 100  # and stops at this cycle, when its discharge-curve features become known.
_ALIKE = 0.2  # Nearer than this, one cell's vote for its batch counts little more.


class Neighbours(NamedTuple):
    """For each cell in question, its nearest references. Unused places have a vast `doubt`."""

    cells: Places
    distances: Floats
    offsets: Floats  # Their terms, less the cell's own.
    errors: Floats
    spreads: Floats
    doubt: Floats  # The variance of an error that rests on an estimated life.

    @property
    def third_distance(self) -> Floats:
        """One or two cells may be near by chance."""
        return np.sort(self.distances)[:, :3][:, -1]


class Correction(NamedTuple):
    shift: Floats
    weight: Floats  # Of the references in it, where the network has the rest.
    spread: Floats
    neighbours: Neighbours


def krige(xp: ModuleType, kernel: Any, near: Any, spread: Any) -> tuple[Any, Any, Any]:
    """The error to expect, the weight of the references in it, and the spread that is left.

    Rasmussen and Williams 2006, Gaussian Processes for Machine Learning, equations 2.25 and 2.26,
    with a constant, an exponential and a linear kernel. `xp` is NumPy, or torch to fit the kernel.
    """
    terms = slice(near.offsets.shape[2])
    curved, straight = near.offsets * kernel.curved[terms], near.offsets * kernel.linear[terms]
    norms = (curved * curved).sum(-1)
    apart = norms[:, :, None] + norms[:, None] - 2 * curved @ curved.mT
    shared = kernel.batch + kernel.local * xp.exp(-xp.sqrt(abs(apart) + 1e-6))
    # A distant reference tells less, and may be a cell on another protocol.
    own = kernel.noise * near.spreads**2 * (1 + kernel.distant * norms) + near.doubt
    covariance = shared * near.spreads[:, :, None] * near.spreads[:, None]
    covariance = covariance + straight @ straight.mT + xp.eye(norms.shape[1]) * own[:, None]
    toward = (kernel.batch + kernel.local * xp.exp(-xp.sqrt(norms + 1e-6))) * near.spreads
    errors = near.errors + (near.offsets * kernel.slope[terms]).sum(-1)
    solved = xp.linalg.solve(covariance, xp.stack([toward, errors], -1))
    weights = solved[..., 0]
    left = kernel.batch + kernel.local + kernel.noise - (weights * toward).sum(-1)
    # References that agree narrow the interval further, and those that scatter widen it
    # (Shah, Wilson and Ghahramani 2014, Student-t processes, lemma 3).
    scatter = (kernel.freedom + (solved[..., 1] * errors).sum(-1)) / (
        kernel.freedom + (near.doubt < 1).sum(-1)
    )
    shift = spread * (weights * errors).sum(-1)
    return shift, spread * weights.sum(-1), spread * xp.sqrt(left * scatter)


def replay(
    histories: Sequence[History], ends: Floats, moments: int, network: Network, config: Config
) -> Outlook:
    """Each history at ages that all cells share, and at its end or, if that is NaN, its last."""
    ends = np.fmin(ends, [history.cycles[-1] for history in histories])[:, None]
    ratio = _SPAN ** (1 / moments)
    steps = np.floor(np.log(ends / _ANCHOR) / np.log(ratio)) + np.arange(2 - moments, 2)
    ages = np.minimum(_ANCHOR * ratio**steps, ends)
    counts = [one.cycles.searchsorted(at, "right") for one, at in zip(histories, ages, strict=True)]
    readings = np.maximum(counts, MIN_READINGS) - 1
    return Outlook.of(network, take_snapshots(histories, config, readings))


def remaining(centre: Floats, shift: Floats | float, config: Config) -> Floats:
    """Cycles over age. A correction can neither end a life, nor revive one that is over."""
    plain = np.maximum(np.exp(centre) - config.offset, 0)
    life: Floats = np.minimum(
        np.maximum(np.exp(centre + shift) - config.offset, plain / 10), plain * 20
    )
    return life


class References:
    """Replayed cells. `lives` are in cycles, and NaN for a cell that is still running.

    The outlook has the same number of rows for each. Only cells of one batch are used together.
    """

    def __init__(
        self, outlook: Outlook, lives: Floats, thresholds: Floats, batches: Places, config: Config
    ) -> None:
        self._config, self._batches, self._lives = config, batches, lives
        self._members = np.eye(batches.max() + 1, dtype=np.float32)[batches]
        self._moments = len(outlook.age) // len(lives)
        self._age = outlook.age.reshape(len(lives), -1).astype(float)
        thresholds = thresholds.repeat(self._moments)
        self._rows, self._is_alive = outlook.at(thresholds, config), outlook.health > thresholds
        self._scales = np.array(config.kernel.curved[: config.usual_terms], np.float32)
        # A cell that has a signal is not compared with a moment from before that was measured.
        unknown = np.isnan(self._rows.terms).reshape(*self._age.shape, -1)
        to_come = unknown & ~unknown[:, -1:]
        to_come[..., : to_come.shape[2] - len(config.signals)] = False
        self._late_terms, self._is_early = to_come.any(axis=(0, 1)), to_come.any(axis=2).ravel()
        self._running = np.flatnonzero(np.isnan(lives))
        self._latest = self._rows.take((self._running + 1) * self._moments - 1)
        self._settle(0)

    @classmethod
    def of(
        cls, histories: Sequence[History], thresholds: Floats, network: Network, config: Config
    ) -> "References":
        """A caller's batch."""
        pairs = zip(histories, thresholds[:, None], strict=True)
        lives = np.concatenate([crossings(one.cycles, one.trend, level) for one, level in pairs])
        outlook = replay(histories, lives, config.caller_moments, network, config)
        cells = cls(outlook, lives, thresholds, np.zeros(len(lives), np.intp), config)
        # The first cells to finish are the shortest-lived. So the others count too, each with the
        # life that it is now expected to reach (Buckley and James 1979, Biometrika 66(3), 429).
        for _ in range(_ROUNDS if len(cells._running) else 0):
            near = cells.nearest(cells._latest, cells._running)
            cells._settle(krige(np, config.kernel, near, cells._latest.spread)[0])
        return cells

    def _settle(self, shift: Floats | float) -> None:
        """Work out each row's error, with this shift to the running cells' expected lives."""
        lives, ahead = self._lives.copy(), np.zeros(len(self._lives))
        last = self._age[self._running, -1]
        ahead[self._running] = last * remaining(self._latest.centre, shift, self._config) + 1
        lives[self._running] = last + ahead[self._running]
        left = np.maximum(lives[:, None] - self._age, 1e-9)
        self._errors = np.log(left / self._age + self._config.offset).ravel() - self._rows.centre
        unseen = np.minimum(ahead[:, None] / left, _STILL_TO_COME).ravel()
        is_usable = self._is_alive & (left.ravel() > 1e-9) & (unseen < _STILL_TO_COME)
        self._doubt = self._rows.spread**2 * unseen / (1 - unseen)
        places = self._rows.terms[:, : len(self._scales)] * self._scales
        matrix = np.column_stack(
            [-2 * places, (places**2).sum(axis=1) + _FAR * ~is_usable, self._is_early]
        )
        # By term, moment and cell, so that the minimum over a cell's moments runs along lines.
        self._matrix = matrix.reshape(*self._age.shape, -1).T.astype(np.float32, order="C")

    def nearest(self, reading: Reading, itself: Places | None = None) -> Neighbours:
        """`itself` is each cell's own place among the references, or -1."""
        places = reading.terms[:, : len(self._scales)] * self._scales
        asked, matrix = np.arange(len(places))[:, None], self._matrix
        has_late = ~np.isnan(reading.terms[:, self._late_terms]).all(axis=1, keepdims=True)
        padded = np.hstack([places, np.ones_like(has_late), has_late])
        squares = (padded @ matrix.reshape(len(matrix), -1)).reshape(-1, *matrix.shape[1:])
        by_cell = np.abs(squares.min(axis=1) + (places**2).sum(axis=1, keepdims=True))
        if itself is not None:
            by_cell[itself[:, None] == np.arange(len(self._lives))] = _FAR
        votes = (1 / (by_cell + _ALIKE**2)) ** 2 @ self._members
        by_cell += np.float32(_FAR) * (self._batches != votes.argmax(axis=1)[:, None])
        count = min(self._config.neighbours, len(self._lives))
        cells = by_cell.argpartition(count - 1)[:, :count]
        rows = cells * self._moments + squares[asked, :, cells].argmin(axis=2)
        is_used = by_cell[asked, cells] < _FAR / 2
        # Signals come last, and most cells have none.
        known = (reading.terms == reading.terms).any(axis=0).nonzero()[0][-1] + 1
        offsets = self._rows.terms[rows, :known] - reading.terms[:, None, :known]
        offsets[~is_used] = np.nan
        optional = offsets[..., len(self._scales) :]
        optional *= (np.abs(optional) < _FOREIGN).any(axis=1, keepdims=True)
        return Neighbours(
            np.where(is_used, cells, -1),
            np.sqrt(by_cell[asked, cells], dtype=float),
            np.where(offsets == offsets, offsets, 0).astype(float),
            self._errors[rows] * is_used,
            self._rows.spread[rows],
            np.where(is_used, self._doubt[rows], _FAR),
        )

    def correct(self, reading: Reading, itself: Places | None = None) -> Correction:
        near = self.nearest(reading, itself)
        return Correction(*krige(np, self._config.kernel, near, reading.spread), near)
