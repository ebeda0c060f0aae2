"""Questions about cells of known life, put as callers put them, with the neighbours they find."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from services.battery_rul.estimator import Estimator
from services.battery_rul.files.log_signals import LATE_CYCLE
from services.battery_rul.history import History
from services.battery_rul.outlook import Outlook
from services.battery_rul.queries import Batch, Query
from services.battery_rul.references import TRUST, Neighbours
from services.battery_rul.screening import MIN_READINGS
from services.battery_rul.snapshots import take_snapshots
from services.battery_rul.trend import Floats, crossings
from trainer.recipes.battery_rul.cells import SPENT, Cell
from trainer.recipes.battery_rul.samples import FULL_CAMPAIGN, disturb

_ASKED = 12  # In a round.
_REFERENCES = (0, 0, 0, 0, 1, 2, 3, 5, 5, 8, 12, 24)
_OTHER_THRESHOLDS = (0, 0, 0.06, -0.06)


class Rehearsals(NamedTuple):
    neighbours: Neighbours
    truth: Floats  # Total life over age.
    odds: Floats
    is_stranger: NDArray[np.bool_]  # No training cell is of its campaign.
    anomaly: Floats


def rehearse(
    estimator: Estimator, cells: Sequence[Cell], rounds: int, rng: np.random.Generator,
    *, trained_on: bool = False,
) -> Iterator[Rehearsals]:  # fmt: skip
    """Each campaign so many times. With `trained_on`, the cells are the estimator's own."""
    config = estimator.config
    known = {name for at, name in enumerate(config.campaigns) if at in estimator.cells.campaigns}

    @cache
    def lives_of(campaign: str, threshold: float) -> dict[int, float]:
        return {
            at: life
            for at, cell in enumerate(cells)
            if cell.campaign == campaign
            and (life := _life(cell, threshold, config.eol_fraction)) > 0
        }

    for campaign in sorted({cell.campaign for cell in cells}) * rounds:
        threshold = config.eol_fraction + rng.choice(_OTHER_THRESHOLDS)
        lives = lives_of(campaign, threshold)
        references = 0 if trained_on and rng.random() < 0.7 else rng.choice(_REFERENCES)
        if lives and (queries := _queries(cells, lives, threshold, references, rng)):
            neighbours, anomaly = _put(estimator, queries, threshold, trained_on)
            truth = np.array([lives[one.number] / one.history.cycles[-1] for one in queries])
            odds = np.full(len(truth), min(len(lives) / FULL_CAMPAIGN, 1) / len(truth))
            yield Rehearsals(
                neighbours, truth, odds, np.full(len(truth), campaign not in known), anomaly
            )


def _life(cell: Cell, threshold: float, usual: float) -> float:
    """NaN if it is not known."""
    history = cell.history
    if threshold == usual and cell.life:
        return cell.life
    if history.trend.max() < threshold + SPENT:
        return np.nan
    return float(crossings(history.cycles, history.trend, np.array([threshold]))[0])


def _queries(
    cells: Sequence[Cell], lives: dict[int, float], threshold: float, references: int,
    rng: np.random.Generator,
) -> list[Query]:  # fmt: skip
    asked, has_signals = rng.choice(list(lives), _ASKED).tolist(), rng.random() < 0.5

    def sent(number: int, age: float) -> History:
        past = cells[number].history.until(age)
        return replace(past, chemistry=None, signals=past.signals if has_signals else {})

    ends = np.array([lives[at] for at in asked])
    ages, now = ends * rng.uniform(0.05, 0.9, _ASKED), np.inf
    if has_signals and cells[asked[0]].history.signals:
        ages[: _ASKED // 3] = LATE_CYCLE
    if references > 1 and rng.random() < 0.25:  # All began together, and many still run.
        ages[:] = now = np.median(ends) * rng.uniform(0.5, 1.2)
    chosen = rng.permutation(list(lives))[:references].tolist()
    batch = Batch({at: sent(at, now) for at in chosen}) if chosen else None
    return [
        Query(
            disturb(past, rng) if rng.random() < 0.25 else past, threshold, batch=batch, number=at
        )
        for at, age in zip(asked, ages, strict=True)
        if age < lives[at] and len((past := sent(at, age)).cycles) >= MIN_READINGS
    ]


def _put(
    estimator: Estimator, queries: Sequence[Query], threshold: float, trained_on: bool
) -> tuple[Neighbours, Floats]:
    config, thresholds = estimator.config, np.full(len(queries), threshold)
    snapshots = take_snapshots([one.history for one in queries], config)
    outlook = Outlook.of(estimator.network, snapshots)
    numbers = np.array([one.number for one in queries])[:, None]
    itself = (numbers == np.arange(len(estimator.cells.lives))) & trained_on
    [(_, near, _)] = estimator.compare(queries, thresholds, outlook.at(thresholds, config), itself)
    # With unused places, so that all rehearsals have one shape.
    used = near.moments.shape[1]
    widths = [(0, 0), (0, 2 * config.neighbours * config.nearest_moments - used), (0, 0)]
    moments = np.pad(near.moments, widths, "edge")
    moments[:, used:, TRUST] = 0
    padded = Neighbours(near.cell, np.pad(near.offsets, widths), moments)
    return padded, outlook.reconstruction_error.astype(float)
