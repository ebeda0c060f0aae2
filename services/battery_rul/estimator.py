"""The three parts in turn: the network, the correction from references, and the interval."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.config import Config, Scope
from services.battery_rul.outlook import Network, Outlook, Prospect
from services.battery_rul.queries import Batch, Query
from services.battery_rul.references import Correction, Neighbours, References, remaining
from services.battery_rul.screening import is_sound_reference
from services.battery_rul.snapshots import Places, Singles, take_snapshots
from services.battery_rul.trend import Floats

LEVELS = np.arange(30, 106) / 100  # Of health, at which a training cell's life is stored.
_CHUNK = 64  # Cells whose distances to every reference are held at once.
_COUNTED = 0.1  # A signal is named if the moments that share it have this weight.


class Estimates(NamedTuple):
    lives: Floats  # The low, expected and high remaining cycles, stacked. NaN for no estimate.
    health: Floats
    drops: Floats
    curves: Floats  # The time to each of `drops`, as a share of the time to the threshold.
    familiarity: Floats
    anomaly: Floats
    signals: list[list[str]]
    references: list[list[int]]


class Estimating(Protocol):
    @property
    def config(self) -> Scope: ...

    @property
    def signal_names(self) -> Sequence[str]: ...

    def estimate(self, queries: Sequence[Query], thresholds: Floats) -> Estimates: ...


class TrainingCells(NamedTuple):
    outlook: Outlook
    lives: Singles  # In cycles, at each of LEVELS. NaN if the test stopped first.
    campaigns: Places


class Compared(NamedTuple):
    rows: Places  # Of the cells in question.
    neighbours: Neighbours
    numbers: Places  # Of the caller's references, whose moments come last.


class Estimator:
    def __init__(
        self, config: Config, network: Network, correction: Correction, cells: TrainingCells
    ) -> None:
        self.config, self.network, self.correction, self.cells = config, network, correction, cells
        self.signal_names = [signal.name for signal in config.signals]
        self._training = lru_cache(maxsize=16)(self._training_references)
        self._barred_by = lru_cache(maxsize=64)(self._of_another_chemistry)

    def estimate(self, queries: Sequence[Query], thresholds: Floats) -> Estimates:
        config, count = self.config, len(queries)
        outlook = Outlook.of(self.network, take_snapshots([one.history for one in queries], config))
        prospect = outlook.at(thresholds, config)
        shift, familiarity, proof = np.zeros((3, count), np.float32)
        margins = np.zeros((count, 2), np.float32)
        signals = np.zeros((count, len(config.signals)))
        used: list[list[int]] = [[] for _ in queries]
        for rows, near, numbers in self.compare(queries, thresholds, prospect):
            shift[rows], margins[rows], weights = self.correction(near)
            first = weights.shape[1] - numbers.shape[1]
            familiarity[rows] = weights[:, :first].sum(axis=1)
            proof[rows] = (weights * near.is_proof).sum(axis=1)
            is_shared = ~np.isnan(
                near.offsets[..., prospect.terms.shape[1] - len(config.signals) :]
            )
            signals[rows] = (weights[:, None] @ is_shared)[:, 0]
            for at, own, cells in zip(rows, weights[:, first:], numbers, strict=True):
                order = (-own).argsort()[: np.count_nonzero(own)]
                used[at] = list(dict.fromkeys(cells[order].tolist()))
        # Split conformal quantiles (Lei et al. 2018, JASA 113(523), sections 2.2 and 5.2).
        quantiles = np.array([config.familiar, config.referenced, config.unfamiliar]).T
        low, high = quantiles @ [familiarity, proof, 1 - familiarity - proof] * margins.T
        centre = np.log(remaining(prospect.centre, shift, config) + config.offset)
        ends = centre + np.array([low, 0 * low, high])
        plain = np.maximum(np.exp(prospect.centre) - config.offset, 1e-6)
        return Estimates(
            np.maximum(np.exp(ends) - config.offset, 0) * outlook.age,
            outlook.health.astype(float),
            np.array(config.drops),
            outlook.lives / plain[:, None],
            familiarity.astype(float),
            outlook.reconstruction_error.astype(float) / config.usual_reconstruction_error,
            [[self.signal_names[at] for at in row.nonzero()[0]] for row in signals > _COUNTED],
            used,
        )

    def compare(
        self,
        queries: Sequence[Query],
        thresholds: Floats,
        prospect: Prospect,
        is_barred: NDArray[np.bool_] | None = None,
    ) -> Iterator[Compared]:
        """`is_barred` keeps training cells from a query, as training does with its own."""
        levels = np.abs(thresholds[:, None] - LEVELS).argmin(axis=1).tolist()
        for (level, batch), rows in _grouped(zip(levels, (q.batch for q in queries), strict=True)):
            some = prospect.take(rows)
            barred = np.array([self._barred_by(queries[at].history.chemistry) for at in rows])
            if is_barred is not None:
                barred |= is_barred[rows]
            near, _ = self._training(level).nearest(some, barred)
            numbers, own = self._prepare(batch, queries[rows[0]]) if batch else (None, None)
            if numbers is None or own is None:
                yield Compared(rows, near, np.empty((len(rows), 0), np.intp))
                continue
            itself = np.array([queries[at].number for at in rows])[:, None] == numbers
            more, cells = own.nearest(some, itself)
            yield Compared(rows, near.beside(more), numbers[cells])

    def _training_references(self, level: int) -> References:
        outlook, lives, _ = self.cells
        thresholds = np.full(len(lives), LEVELS[level])
        return References(
            outlook, lives[:, level].astype(float), thresholds, self.config, is_own=False
        )

    def _of_another_chemistry(self, chemistry: str | None) -> NDArray[np.bool_]:
        stated, campaigns = cathodes_in(chemistry), self.config.campaigns.values()
        is_other = np.array([bool(known) and not stated <= set(known) for known in campaigns])
        return is_other[self.cells.campaigns]

    def _prepare(self, batch: Batch, query: Query) -> tuple[Places, References | None]:
        """The numbers of the batch's sound cells, and those cells replayed."""
        if batch.prepared is None:
            sound = {
                number: (history, threshold)
                for number, history in batch.histories.items()
                for threshold in [query.threshold_of(history, self.config.eol_fraction)]
                if is_sound_reference(history, threshold)
            }
            cells = None
            if sound:
                histories, thresholds = zip(*sound.values(), strict=True)
                parts = self.network, self.correction, self.config
                cells = References.own(histories, np.array(thresholds), *parts)
            batch.prepared = np.array(list(sound), np.intp), cells
        prepared: tuple[Places, References | None] = batch.prepared
        return prepared


Key = TypeVar("Key")


def _grouped(keys: Iterable[Key]) -> Iterator[tuple[Key, Places]]:
    """The places of each key, a chunk at a time."""
    places = defaultdict(list)
    for at, key in enumerate(keys):
        places[key].append(at)
    for key, rows in places.items():
        for first in range(0, len(rows), _CHUNK):
            yield key, np.array(rows[first : first + _CHUNK])
