"""Combines the networks, the forest and the signals into one curve with its band.

Specialists learn the training cells as they are. Generalists learn them stretched, shifted and
mixed with made-up curves, and are calibrated on data sets they never saw. A history gets the
first kind's answer when it looks like the training cells, and the second's when it does not.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.atlas import Atlas
from services.battery_rul.config import Config
from services.battery_rul.corrections import OFFSET
from services.battery_rul.curves import SOFTENING, read_at
from services.battery_rul.features import CAPACITY_CHANNELS, Features, Singles, describe
from services.battery_rul.history import Floats
from services.battery_rul.snapshots import Snapshots

# From a sequence and a summary to lives and spreads at each drop, and a reconstruction error.
Networks = Callable[[Singles, Singles], list[Singles]]
Forest = Callable[[Singles], Singles]

_STRANGE_REACHES = 1.6  # At this many reaches from the training cells, only generalists answer.


@dataclass(frozen=True, slots=True)
class Estimates:
    life: Floats  # Remaining cycles over age, at each drop.
    spread: Floats  # The specialists' own, before calibration.
    wide_spread: Floats  # The generalists'.
    group: NDArray[np.intp]
    distance: Floats
    familiarity: Floats  # From 0 to 1.
    reconstruction_error: Floats
    signals_used: list[list[str]]


@dataclass(frozen=True)
class Estimator:
    config: Config
    specialists: Networks
    generalists: Networks
    forest: Forest
    atlas: Atlas

    def estimate(
        self, snapshots: Snapshots, possible: NDArray[np.bool_] | None = None
    ) -> Estimates:
        """`possible[history, group]` is false where a stated chemistry rules that group out."""
        features = describe(snapshots, self.config.signal_scales)
        group, distance = self.atlas.nearest(features)
        reaches = distance / np.array([one.reach for one in self.config.groups])[group]
        familiarity = ((_STRANGE_REACHES - reaches) / (_STRANGE_REACHES - 1)).clip(0, 1)
        if possible is not None:
            familiarity *= possible[np.arange(len(group)), group]

        life, spread, error = (
            output.astype(float) for output in self.specialists(features.sequence, features.summary)
        )
        signals_used = self._refine(
            life, spread, snapshots, features, np.where(familiarity > 0, group, -1)
        )
        wide_spread = spread.copy()
        if len(rows := np.flatnonzero(familiarity < 1)):
            sequence = features.sequence[rows, :, :CAPACITY_CHANNELS]
            wide_life, wide_spread[rows], _ = self.generalists(sequence, features.summary[rows])
            share = familiarity[rows, None]
            life[rows] = life[rows] ** share * wide_life ** (1 - share)
        return Estimates(
            life, spread, wide_spread, group, distance, familiarity, error, signals_used
        )

    def half_widths(self, estimates: Estimates, trust: Floats) -> Floats:
        """Of the band, in soft logs. `trust` is the share that the specialists' calibration has."""
        quantile = np.array([one.quantile for one in self.config.groups])[estimates.group]
        narrow = (trust * quantile)[:, None] * estimates.spread
        wide = self.config.unfamiliar_quantile * estimates.wide_spread
        widths: Floats = narrow + (1 - trust)[:, None] * wide
        return widths

    def _refine(
        self,
        curves: Floats,
        spreads: Floats,
        snapshots: Snapshots,
        features: Features,
        group: NDArray[np.intp],
    ) -> list[list[str]]:
        """Stretch the curves to meet the forest and the signals at the model's own threshold."""
        life, spread = read_at(
            np.stack([curves, spreads]), snapshots.health - self.config.eol_fraction
        )
        from_forest = np.maximum(np.exp(self.forest(features.summary)) - OFFSET, 0)
        # Trees are too coarse for the last few cycles.
        refined = life + (from_forest - life) * self.config.forest_share * life / (life + 0.1)
        used: list[list[str]] = [[] for _ in group]
        for name in self.config.signal_scales.keys() & snapshots.tracks.keys():
            for row in np.flatnonzero(~np.isnan(snapshots.tracks[name][:, -1]) & (group >= 0)):
                used[row].append(name)
        for number, one in enumerate(self.config.groups if snapshots.tracks else ()):
            if one.correction and len(rows := np.flatnonzero(group == number)):
                refined[rows], known = one.correction.apply(
                    snapshots.take(rows), refined[rows], spread[rows]
                )
                for place, column in zip(*np.nonzero(known), strict=True):
                    used[rows[place]].append(one.correction.signals[column].name)
        curves *= ((refined + 1e-9) / (life + 1e-9))[:, None]
        return used


def band(life: Floats, half_width: Floats) -> Floats:
    """The low, middle and high lives, stacked."""
    factor = np.exp(half_width)
    soft = life + SOFTENING
    return np.stack([np.maximum(soft / factor - SOFTENING, 0), life, soft * factor - SOFTENING])
