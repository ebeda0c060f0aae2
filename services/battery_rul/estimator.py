"""Combines the networks, the forest and the cohorts into one curve with its band.

Specialists learn the training cells as they are. Generalists learn them stretched, shifted and
mixed with made-up curves, and are calibrated on data sets they never saw. A history gets the
first kind's answer when it looks like the training cells, and the second's when it does not.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.atlas import Atlas
from services.battery_rul.cohorts import Cohorts, signal_terms
from services.battery_rul.config import FEWEST_CALIBRATION_CELLS, Config
from services.battery_rul.curves import OFFSET, SOFTENING, read_at
from services.battery_rul.features import CAPACITY_CHANNELS, Features, Singles, describe
from services.battery_rul.history import Floats
from services.battery_rul.snapshots import Snapshots

# From a sequence and a summary to lives and spreads at each drop, and a reconstruction error.
Networks = Callable[[Singles, Singles], list[Singles]]
Forest = Callable[[Singles], Singles]

_NEARLY_OVER = 0.1  # A life, over age.
_STRANGE_REACHES = 1.6  # At this many reaches from the training cells, only generalists answer.
# On data sets that they never saw, the generalists err by more than their own spreads: most of
# all for a rough history, as they see only its trend.
_LEAST_EXTRA, _EXTRA_FOR_ROUGHNESS, _MOST_EXTRA = 0.1, 100, 0.6


@dataclass(frozen=True, slots=True)
class Estimates:
    life: Floats  # Remaining cycles over age, at each drop.
    spread: Floats  # The specialists' own, before calibration.
    wide_spread: Floats  # The generalists', with an allowance for a rough history.
    group: NDArray[np.intp]
    distance: Floats
    familiarity: Floats  # From 0 to 1.
    trust: Floats  # The share of the band that the group's own calibration sets.
    reconstruction_error: Floats
    signals_used: list[list[str]]


@dataclass(frozen=True)
class Estimator:
    config: Config
    specialists: Networks
    generalists: Networks
    forest: Forest
    atlas: Atlas
    cohorts: Mapping[int, Cohorts]  # By group.

    def estimate(
        self,
        snapshots: Snapshots,
        possible: NDArray[np.bool_] | None = None,
        thresholds: Floats | float = 1,
    ) -> Estimates:
        """`possible[history, group]` is false where a stated chemistry rules that group out."""
        features = describe(snapshots, self.config.signal_scales)
        group, distance = self.atlas.nearest(features)
        facts = [(one.reach, one.cells, one.lowest_health) for one in self.config.groups]
        reach, cells, lowest_health = np.array(facts)[group].T
        familiarity = ((_STRANGE_REACHES - distance / reach) / (_STRANGE_REACHES - 1)).clip(0, 1)
        if possible is not None:
            familiarity *= possible[np.arange(len(group)), group]
        trust = familiarity * (cells >= FEWEST_CALIBRATION_CELLS) * (thresholds >= lowest_health)

        life, spread, error = (
            output.astype(float) for output in self.specialists(features.sequence, features.summary)
        )
        signals_used = self._refine(life, snapshots, features, np.where(familiarity > 0, group, -1))
        wide_spread = spread.copy()
        if len(rows := (trust < 1).nonzero()[0]):
            sequence = features.sequence[rows, :, :CAPACITY_CHANNELS]
            wide_life, wide_spread[rows], _ = self.generalists(sequence, features.summary[rows])
            extra = _LEAST_EXTRA + _EXTRA_FOR_ROUGHNESS * snapshots.roughness[rows, None]
            wide_spread[rows] += np.minimum(extra, _MOST_EXTRA)
            share = familiarity[rows, None]
            life[rows] = life[rows] ** share * wide_life ** (1 - share)
        return Estimates(
            life, spread, wide_spread, group, distance, familiarity, trust, error, signals_used
        )

    def half_widths(self, estimates: Estimates) -> Floats:
        """Of the band, in soft logs."""
        trust = estimates.trust
        quantile = np.array([one.quantile for one in self.config.groups])[estimates.group]
        narrow = (trust * quantile)[:, None] * estimates.spread
        wide = self.config.unfamiliar_quantile * estimates.wide_spread
        widths: Floats = narrow + (1 - trust)[:, None] * wide
        return widths

    def _refine(
        self, curves: Floats, snapshots: Snapshots, features: Features, group: NDArray[np.intp]
    ) -> list[list[str]]:
        """Stretch the curves to meet the forest and the cohorts at the model's own threshold."""
        life = read_at(curves, snapshots.health - self.config.eol_fraction)
        from_forest = np.maximum(np.exp(self.forest(features.summary)) - OFFSET, 0)
        # Trees are too coarse for the last few cycles.
        share = self.config.forest_share * life / (life + _NEARLY_OVER)
        refined = life + share * (from_forest - life)
        used: list[list[str]] = [[] for _ in group]
        for name in self.config.signal_scales.keys() & snapshots.tracks.keys():
            for row in np.flatnonzero(~np.isnan(snapshots.tracks[name][:, -1]) & (group >= 0)):
                used[row].append(name)
        for number in self.cohorts.keys() & set(group.tolist()):
            rows, signals = (group == number).nonzero()[0], self.config.groups[number].signals
            some, before = snapshots.take(rows), refined[rows]
            terms = signal_terms(signals, some)
            totals = np.log((1 + before) * some.age)
            shift, heard = self.cohorts[number].adjust(totals, some, features.summary[rows], terms)
            # A total life is too coarse for the last few cycles, too.
            change = (1 + before) * np.expm1(shift) * before / (before + _NEARLY_OVER)
            refined[rows] = np.maximum(before + change, before / 3)
            for place, column in zip(*heard.nonzero(), strict=True):
                used[rows[place]].append(signals[column].name)
        curves *= ((refined + 1e-9) / (life + 1e-9))[:, None]
        return used


def band(life: Floats, half_width: Floats) -> Floats:
    """The low, middle and high lives, stacked."""
    factor = np.exp(half_width)
    soft = life + SOFTENING
    return np.array([np.maximum(soft / factor - SOFTENING, 0), life, soft * factor - SOFTENING])
