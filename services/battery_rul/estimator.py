"""The three parts in turn: the network, the correction from references, and the interval."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.config import Config, Scope
from services.battery_rul.outlook import Network, Outlook, Reading
from services.battery_rul.queries import Batch, Query
from services.battery_rul.references import Neighbours, References, krige, remaining
from services.battery_rul.screening import is_sound_reference
from services.battery_rul.snapshots import Places, Singles, take_snapshots
from services.battery_rul.trend import Floats

LEVELS = np.arange(30, 106) / 100  # Of health, at which a training cell's life is stored.
_CHUNK = 64  # Cells whose distances to every reference are held at once.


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


class Corrected(NamedTuple):
    """Before calibration."""

    centre: Floats
    spread: Floats
    familiarity: Floats
    is_referenced: Floats  # 1 where one of the caller's finished cells counted.
    signals: Floats  # For each, whether it had a part.
    references: list[list[int]]


class Estimator:
    def __init__(self, config: Config, network: Network, cells: TrainingCells) -> None:
        self.config, self.network, self.cells = config, network, cells
        self.signal_names = [signal.name for signal in config.signals]
        self._cathodes = [set(names) for names in config.campaigns.values()]
        self.training_references = lru_cache(maxsize=16)(self._training_references)

    def estimate(self, queries: Sequence[Query], thresholds: Floats) -> Estimates:
        config = self.config
        snapshots = take_snapshots([query.history for query in queries], config)
        outlook = Outlook.of(self.network, snapshots)
        reading = outlook.at(thresholds, config)
        found = self.correct(queries, thresholds, reading)
        # Split conformal quantiles (Lei et al. 2018, JASA 113(523), sections 2.2 and 5.2).
        alone = np.multiply.outer(config.familiar, found.familiarity)
        alone += np.multiply.outer(config.unfamiliar, 1 - found.familiarity)
        low, high = np.where(found.is_referenced, np.array(config.referenced)[:, None], alone)
        ends = found.centre + np.array([low, 0 * low, high]) * found.spread
        plain = np.maximum(np.exp(reading.centre) - config.offset, 1e-6)
        return Estimates(
            np.maximum(np.exp(ends) - config.offset, 0) * outlook.age,
            outlook.health.astype(float),
            np.array(config.drops),
            outlook.lives / plain[:, None],
            found.familiarity,
            outlook.reconstruction_error.astype(float) / config.usual_reconstruction_error,
            [[self.signal_names[at] for at in row.nonzero()[0]] for row in found.signals],
            found.references,
        )

    def correct(self, queries: Sequence[Query], thresholds: Floats, reading: Reading) -> Corrected:
        config, count = self.config, len(queries)
        shift, familiarity, is_referenced = np.zeros((3, count))
        spread = config.usual_spread * (reading.spread / config.usual_spread) ** config.spread_power
        signals = np.zeros((count, len(config.signals)))
        used: list[list[int]] = [[] for _ in queries]

        def note_signals(rows: Places, near: Neighbours, share: Floats | float) -> None:
            offsets = near.offsets[..., reading.terms.shape[1] - len(config.signals) :]
            signals[rows, : offsets.shape[2]] += (offsets.any(axis=1).T * share).T > 0.1

        levels = np.abs(thresholds[:, None] - LEVELS).argmin(axis=1).tolist()
        for level, rows in _grouped(levels):
            training = self.training_references(level).correct(reading.take(rows))
            # Being near the training cells moves the estimate, but never narrows its interval.
            familiarity[rows] = self._familiarity([queries[at] for at in rows], training.neighbours)
            shift[rows] = familiarity[rows] * training.shift
            note_signals(rows, training.neighbours, familiarity[rows])

        for batch, rows in _grouped([query.batch for query in queries]):
            numbers, references = self._prepare(batch, queries[rows[0]])
            if references is None:
                continue
            places = {number: at for at, number in enumerate(numbers)}
            itself = np.array([places.get(queries[at].number, -1) for at in rows])
            own, weight, narrowed, near = references.correct(reading.take(rows), itself)
            shift[rows] = own + shift[rows] * (1 - weight.clip(0, 1))
            if ((near.doubt > 0) & (near.cells >= 0)).any():
                # The running cells' lives are estimates, whose errors do not average out.
                finished = near._replace(doubt=np.where(near.doubt > 0, 1e6, 0))
                narrowed = krige(np, config.kernel, finished, reading.spread[rows])[2]
            is_referenced[rows] = (near.doubt == 0).any(axis=1)
            spread[rows] = np.where(is_referenced[rows], narrowed, spread[rows])
            note_signals(rows, near, 1)
            ranked = np.take_along_axis(near.cells, near.distances.argsort(axis=1), axis=1)
            for at, cells in zip(rows, ranked.tolist(), strict=True):
                used[at] = [numbers[cell] for cell in cells if cell >= 0]

        centre = np.log(remaining(reading.centre, shift, config) + config.offset)
        return Corrected(centre, spread, familiarity, is_referenced, signals, used)

    def _training_references(self, level: int) -> References:
        outlook, lives, campaigns = self.cells
        thresholds = np.full(len(lives), LEVELS[level])
        return References(
            outlook, lives[:, level].astype(float), thresholds, campaigns, self.config
        )

    def _familiarity(self, queries: Sequence[Query], near: Neighbours) -> Floats:
        """From 0 to 1. A stated chemistry that the nearest campaign lacks rules it out."""
        familiarity: Floats = 1 / (1 + (near.third_distance / self.config.similar_within) ** 4)
        for at, query in enumerate(queries):
            if stated := cathodes_in(query.history.chemistry):
                known = self._cathodes[self.cells.campaigns[near.cells[at].max()]]
                familiarity[at] *= not known or stated <= known
        return familiarity

    def _prepare(self, batch: Batch, query: Query) -> tuple[list[int], References | None]:
        """The numbers of the batch's sound cells, and those cells replayed."""
        if batch.prepared is None:
            sound = {
                number: (history, threshold)
                for number, history in batch.histories.items()
                for threshold in [query.threshold_of(history, self.config.eol_fraction)]
                if is_sound_reference(history, threshold)
            }
            batch.prepared = [], None
            if sound:
                histories, thresholds = zip(*sound.values(), strict=True)
                cells = References.of(histories, np.array(thresholds), self.network, self.config)
                batch.prepared = list(sound), cells
        prepared: tuple[list[int], References | None] = batch.prepared
        return prepared


Key = TypeVar("Key")


def _grouped(keys: Sequence[Key | None]) -> Iterator[tuple[Key, Places]]:
    """The places of each key but None, a chunk at a time."""
    places = defaultdict(list)
    for at, key in enumerate(keys):
        if key is not None:
            places[key].append(at)
    for key, rows in places.items():
        for first in range(0, len(rows), _CHUNK):
            yield key, np.array(rows[first : first + _CHUNK])
