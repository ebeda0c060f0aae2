"""Reference cells: the training cells, or the caller's own.

Each is replayed, to see how wrong the network was about it at the moments when it looked most
like the cell in question. The correction weighs those errors, and carries them over to that cell.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.config import Config
from services.battery_rul.history import History
from services.battery_rul.outlook import Network, Outlook, Prospect
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.snapshots import Places, Singles, take_snapshots
from services.battery_rul.trend import Floats, crossings

_FAR = 1e6

ERROR, SPREAD, TRUST, IS_OWN = range(4)  # Columns of `moments`.


class Neighbours(NamedTuple):
    """The correction's inputs: for each cell in question, the moments most like its present."""

    cell: Singles  # Its own centre and spread.
    offsets: Singles  # [cell, moment, term]: their terms less its own. NaN if either lacks one.
    # [cell, moment, column]. Trust is 1 if the life is known, less if that is an estimate, and 0
    # in an unused place.
    moments: Singles

    @property
    def is_proof(self) -> NDArray[np.bool_]:
        """The moments of the caller's finished cells, which alone may narrow an interval."""
        found: NDArray[np.bool_] = self.moments[..., TRUST] * self.moments[..., IS_OWN] == 1
        return found

    def beside(self, others: "Neighbours") -> "Neighbours":
        return Neighbours(self.cell, *map(np.hstack, zip(self[1:], others[1:], strict=True)))


# To the shift of the centre, the margins below and above it, and each moment's weight.
Correction = Callable[[Neighbours], Sequence[Singles]]


def replay(histories: Sequence[History], ends: Floats, network: Network, config: Config) -> Outlook:
    """Each history at ages that all cells share, and at its end or, if that is NaN, its last."""
    ends = np.fmin(ends, [history.cycles[-1] for history in histories])[:, None]
    ratio = config.span ** (1 / config.moments)
    last = np.floor(np.log(ends / config.anchor) / np.log(ratio))
    ages = np.minimum(config.anchor * ratio ** (last + np.arange(2 - config.moments, 2)), ends)
    counts = [one.cycles.searchsorted(at, "right") for one, at in zip(histories, ages, strict=True)]
    readings = np.maximum(counts, MIN_READINGS) - 1
    return Outlook.of(network, take_snapshots(histories, config, readings))


def remaining(centre: Floats, shift: Singles | float, config: Config) -> Floats:
    """Cycles over age. A correction can neither end a life, nor revive one that is over."""
    plain = np.maximum(np.exp(centre) - config.offset, 0)
    life: Floats = np.minimum(
        np.maximum(np.exp(centre + shift) - config.offset, plain / 10), plain * 20
    )
    return life


class References:
    """Replayed cells, with an outlook's row for each moment. `lives` are NaN for running cells."""

    def __init__(
        self, outlook: Outlook, lives: Floats, thresholds: Floats, config: Config, *, is_own: bool
    ) -> None:
        self._config, self._lives, self._is_own = config, lives, is_own
        self._age = outlook.age.reshape(len(lives), -1).astype(float)
        thresholds = thresholds.repeat(config.moments)
        self._rows, self._is_alive = outlook.at(thresholds, config), outlook.health > thresholds
        self._scales = np.array(config.scales, np.float32)
        # A cell that has a signal is not compared with a moment from before that was measured.
        unknown = np.isnan(self._rows.terms).reshape(*self._age.shape, -1)
        to_come = unknown & ~unknown[:, -1:]
        to_come[..., : to_come.shape[2] - len(config.signals)] = False
        self._late_terms, self._is_early = to_come.any(axis=(0, 1)), to_come.any(axis=2).ravel()
        self._running = np.flatnonzero(np.isnan(lives))
        self._latest = self._rows.take((self._running + 1) * config.moments - 1)
        self._settle(0)

    @classmethod
    def own(
        cls,
        histories: Sequence[History],
        thresholds: Floats,
        network: Network,
        correction: Correction,
        config: Config,
    ) -> "References":
        pairs = zip(histories, thresholds[:, None], strict=True)
        lives = np.concatenate([crossings(one.cycles, one.trend, level) for one, level in pairs])
        outlook = replay(histories, lives, network, config)
        cells = cls(outlook, lives, thresholds, config, is_own=True)
        # The first cells to finish are the shortest-lived. So the others count too, each with the
        # life that it is now expected to reach (Buckley and James 1979, Biometrika 66(3), 429).
        if len(cells._running):
            itself = cells._running[:, None] == np.arange(len(lives))
            cells._settle(correction(cells.nearest(cells._latest, itself)[0])[0])
        return cells

    def _settle(self, shift: Singles | float) -> None:
        """Work out each row's error, with this shift to the running cells' expected lives."""
        lives, ahead = self._lives.copy(), np.zeros(len(self._lives))
        last = self._age[self._running, -1]
        ahead[self._running] = last * remaining(self._latest.centre, shift, self._config) + 1
        lives[self._running] = last + ahead[self._running]
        left = np.maximum(lives[:, None] - self._age, 1e-9)
        errors = np.log(left / self._age + self._config.offset).ravel() - self._rows.centre
        trust = np.maximum(1 - ahead[:, None] / left / self._config.still_to_come, 0).ravel()
        trust *= self._is_alive & (left.ravel() > 1e-9)
        columns = [errors, self._rows.spread, trust, np.full(len(trust), self._is_own)]
        self._moments = np.array(columns, np.float32).T.copy()
        places = self._rows.terms[:, : len(self._scales)] * self._scales
        matrix = np.column_stack(
            [-2 * places, (places**2).sum(axis=1) + _FAR * (trust == 0), self._is_early]
        )
        # By term, moment and cell, so that the minimum over a cell's moments runs along lines.
        self._matrix = matrix.reshape(*self._age.shape, -1).T.astype(np.float32, order="C")

    def nearest(self, prospect: Prospect, is_barred: NDArray[Any]) -> tuple[Neighbours, Places]:
        """With each moment's cell. `is_barred` is by cell in question and reference."""
        config, matrix, terms = self._config, self._matrix, prospect.terms
        asked = np.arange(len(terms))[:, None]
        has_late = ~np.isnan(terms[:, self._late_terms]).all(axis=1, keepdims=True)
        places = [terms[:, : len(self._scales)] * self._scales, np.ones_like(has_late), has_late]
        products = np.hstack(places) @ matrix.reshape(len(matrix), -1)
        squares = products.reshape(-1, *matrix.shape[1:])
        count = min(config.neighbours, len(self._lives))
        cells = (squares.min(axis=1) + _FAR * is_barred).argpartition(count - 1)[:, :count]
        best = squares[asked, :, cells].argsort(axis=2)[..., : config.nearest_moments]
        rows = (cells[..., None] * config.moments + best).reshape(len(terms), -1)
        cells, moments = rows // config.moments, self._moments[rows]
        moments[..., TRUST] *= ~is_barred[asked, cells]
        offsets = self._rows.terms[rows] - terms[:, None]
        optional = offsets[..., len(self._scales) :]
        is_comparable = (np.abs(optional) < config.foreign).any(axis=1, keepdims=True)
        optional += np.where(is_comparable, 0, np.nan)
        cell = np.array([prospect.centre, prospect.spread], np.float32).T
        return Neighbours(cell, offsets, moments), cells
