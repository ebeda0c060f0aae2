"""Compares a cell with the training cells of its data set, as they were at the same age.

At one age, differences too fine for the networks tell lives apart. Other signals enter here too,
because a charge time or a resistance means something else for each cell design.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from services.battery_rul.legacy.features import EARLY_CYCLES, SUMMARY, Singles
from services.battery_rul.legacy.kernel import Kernel, Regression
from services.battery_rul.legacy.snapshots import Snapshots
from services.battery_rul.trend import Floats

Flags = NDArray[np.bool_]

AGE_RATIO = 1.14  # From one cohort to the next.
_ANCHOR = 100  # There is a cohort at this age, at which the discharge-curve features are known.
_NEEDS = np.concatenate(list(SUMMARY.values()))
_STARTS = np.unique(_NEEDS[_NEEDS <= 0.75])
_MAX_Z = 6
_Z_STEP = _MAX_Z / 127  # Scores are stored in a byte.
_MIN_IN_RANGE = 0.6
_SMALL_COHORT = 1  # A cohort of n cells counts 1 - this / n.
_BEYOND_SEEN_LIVES = 0.4  # In logs.
_NEAR, _FAR = 1.5, 3  # From the nearest cell of a cohort, in its usual gaps.
_SHARE = 0.5  # Of the estimate, from capacity alone.


class Signal(BaseModel):
    name: str
    low: float  # Outside these bounds the signal is not used.
    high: float
    logged: bool


def signal_terms(signals: Sequence[Signal], snapshots: Snapshots) -> Floats:
    """Each signal's latest value. NaN if it is unknown or out of range."""
    terms = np.full((len(snapshots), len(signals)), np.nan)
    if not snapshots.tracks:
        return terms
    given = np.zeros(len(snapshots))
    for column, signal in enumerate(signals):
        if (track := snapshots.tracks.get(signal.name)) is not None:
            latest = track[:, -1]
            given += ~np.isnan(latest)
            latest = np.where((signal.low <= latest) & (latest <= signal.high), latest, np.nan)
            terms[:, column] = np.log(np.abs(latest)) if signal.logged else latest
    # With many out of range this is another design of cell, and the rest fit by chance.
    terms[(~np.isnan(terms)).sum(axis=1) < _MIN_IN_RANGE * given] = np.nan
    return terms


def strongest_signal(logs: Floats) -> Flags:
    """True for the signal with the most variance in that kernel's linear part."""
    variances = Kernel.from_logs(logs).linear[len(_NEEDS) :]
    strongest: Flags = np.arange(len(variances)) == variances.argmax()
    return strongest


class Cohort(NamedTuple):
    """The cells that were alive at one age. The terms are the summary, then the signals."""

    mean: Floats
    scale: Floats  # One over the deviation. 0 for a term that is not known at this age.
    scores: Floats
    lives: Floats  # The logs of their total lives, in rising order.

    def score(self, terms: Floats) -> Floats:
        return np.minimum(np.maximum((terms - self.mean) * self.scale, -_MAX_Z), _MAX_Z)

    def fit(self, logs: Floats, late: int, signals: Flags) -> Regression:
        """On those signals, and on what a history that starts at `_STARTS[late]` can tell."""
        used = np.concatenate([_STARTS[late] <= _NEEDS, signals])
        return Regression(Kernel.from_logs(logs, used), self.scores, self.lives)

    def bound(self, totals: Floats) -> Floats:
        lowest, highest = self.lives[0] - _BEYOND_SEEN_LIVES, self.lives[-1] + _BEYOND_SEEN_LIVES
        bounded: Floats = np.minimum(np.maximum(totals, lowest), highest)
        return bounded


@dataclass(frozen=True)
class Cohorts:
    by_number: Mapping[int, Cohort]
    # The logs of three kernels: for capacity alone, with all the signals, and with the strongest.
    plain: Floats
    informed: Floats
    cautious: Floats
    _plain_fits: dict[tuple[int, int], Regression] = field(default_factory=dict, init=False)

    def adjust(
        self, totals: Floats, snapshots: Snapshots, summary: Singles, signals: Floats
    ) -> tuple[Floats, Flags]:
        """What to add to `totals`, the logs of the lives that the other members expect; and
        which of the signals had a part in it."""
        known = ~np.isnan(signals)
        terms = np.concatenate([summary, np.where(known, signals, 0)], axis=1)
        place = np.log(snapshots.age / _ANCHOR) / np.log(AGE_RATIO)
        start = snapshots.start * (snapshots.start * snapshots.age > EARLY_CYCLES[0])
        lateness = _STARTS.searchsorted(start - 1e-3)
        alike = defaultdict(list)
        for row, (at, late) in enumerate(zip(place.tolist(), lateness.tolist(), strict=True)):
            for number in (int(at // 1), int(at // 1) + 1):
                if number in self.by_number and late < len(_STARTS):
                    alike[number, late, known[row].tobytes()].append(row)
        shifts, used = np.zeros(len(totals)), np.zeros_like(known)
        for (number, late, _), listed in alike.items():
            rows, size = np.array(listed), len(self.by_number[number].lives)
            shift, counted = self._shift(number, late, known[rows[0]], terms[rows], totals[rows])
            used[rows] |= counted
            shifts[rows] += shift * (1 - np.abs(place[rows] - number)) * (1 - _SMALL_COHORT / size)
        return shifts, used

    def _shift(
        self, number: int, late: int, known: Flags, terms: Floats, totals: Floats
    ) -> tuple[Floats, Flags]:
        cohort = self.by_number[number]
        scores = cohort.score(terms)
        if (plain := self._plain_fits.get((number, late))) is None:
            plain = cohort.fit(self.plain, late, np.zeros_like(known))
            self._plain_fits[number, late] = plain
        shift = cohort.bound(plain.predict(scores)) - totals
        if not (known := known & (cohort.scale[len(_NEEDS) :] > 0)).any():
            return _SHARE * shift, known

        def shift_by(fit: Regression) -> Floats:
            # The other members see only the capacity, so they count less as the signals tell more.
            left = min(fit.error / (plain.error + 1e-12), 1)
            return cohort.bound(fit.predict(scores)) - totals - left * (1 - _SHARE) * shift

        # With some of the signals, the kernel lies between those for none and for all.
        full = Kernel.from_logs(self.informed, cohort.scale > 0)
        worth = (full.linear + full.curved)[len(_NEEDS) :]
        share = worth @ known / (worth.sum() + 1e-12)
        every = cohort.fit(self.plain + share * (self.informed - self.plain), late, known)
        # Weak signals also tell batches apart, so they mislead about a cell from a new batch.
        strange = ((every.gaps(scores) - _NEAR) / (_FAR - _NEAR)).clip(0, 1)
        safer, lone = _SHARE * shift, known & strongest_signal(self.informed)
        if strange.any() and lone.any():
            safer = shift_by(cohort.fit(self.cautious, late, lone))
        counted = np.where(strange[:, None] < 1, known, lone)
        return (1 - strange) * shift_by(every) + strange * safer, counted

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> "Cohorts":
        scores = np.split(arrays["scores"].T.copy() * _Z_STEP, arrays["ends"])
        lives = np.split(arrays["lives"], arrays["ends"])
        cohorts = map(Cohort, *arrays["scales"], scores, lives)
        return cls(dict(zip(arrays["numbers"].tolist(), cohorts, strict=True)), *arrays["kernels"])
