"""More cells of a data set's own kind: one cell, plus the difference between two similar ones.

Curves are compared at equal shares of their lives, so the share that is left stays the label.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.polynomial import legendre

from services.battery_rul.history import Floats
from services.battery_rul.smoothing import trend_of
from services.battery_rul.snapshots import POINTS
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.samples import Samples

_SHARES = np.linspace(0, 1, 257)  # Of a life.
_TIMES = np.append((np.arange(POINTS) + 0.5) / POINTS, 1)  # Of a trace, then today.
_DEGREE = 12
_NEIGHBOURS = 12
_STRENGTH = 0.5
_CROSSED = 0.85
_HEALTH_WEIGHT = 12  # Against the log of life, when neighbours are found.
_BALANCE = 0.5  # 0 draws each cell equally often, and 1 each data set.


def outlines(cells: Sequence[Cell]) -> Floats:
    """Each cell's health through its life, without its noise. NaN if either is not known."""
    curves = np.full((len(cells), len(_SHARES)), np.nan)
    for curve, cell in zip(curves, cells, strict=True):
        if cell.life and cell.history.cycles[0] < 0.1 * cell.life:
            health = np.interp(_SHARES * cell.life, cell.history.cycles, trend_of(cell.history))
            curve[:] = legendre.Legendre.fit(_SHARES, health, _DEGREE)(_SHARES)
    return curves


def crossed(
    samples: Samples, cells: Sequence[Cell], curves: Floats, count: int, seed: int
) -> Samples:
    """Only the cells that `samples` come from lend their curves."""
    rng = np.random.default_rng(seed)
    groups = np.unique([cell.group for cell in cells], return_inverse=True)[1]
    odds = np.bincount(groups[samples.cell])[groups[samples.cell]] ** -_BALANCE
    drawn = samples.take(rng.choice(len(samples), count, p=odds / odds.sum()))

    lives = np.log([cell.life or 1 for cell in cells])
    lenders = np.intersect1d(samples.cell, np.flatnonzero(~np.isnan(curves[:, 0])))
    pairs = np.zeros((2, count), dtype=int)  # A cell less itself changes nothing.
    for cell in lenders:
        kin = lenders[groups[lenders] == groups[cell]]
        apart = np.sum((_HEALTH_WEIGHT * (curves[kin] - curves[cell])[:, ::16]) ** 2, axis=1)
        near = kin[np.argsort(apart + (lives[kin] - lives[cell]) ** 2)[:_NEIGHBOURS]]
        rows = drawn.cell == cell
        pairs[:, rows] = rng.choice(near, (2, rows.sum()))
    strength = _STRENGTH * rng.standard_normal(count).clip(-2, 2) * (rng.random(count) < _CROSSED)

    before = drawn.snapshots
    now = (before.age / np.exp(lives[drawn.cell]))[:, None]
    shares = np.concatenate([now * _TIMES, now * (1 + drawn.life)], axis=1)
    plus, minus = _read(np.nan_to_num(curves), pairs, shares)
    change = strength[:, None] * (plus - minus)
    trace, today, later = np.split(change, [POINTS, POINTS + 1], axis=1)
    snapshots = replace(
        before,
        trace=before.trace + trace - today,
        health=before.health + today[:, 0],
        age=before.age * np.exp(strength * (lives[pairs[0]] - lives[pairs[1]])),
    )
    return replace(drawn, snapshots=snapshots, drop=drawn.drop + today - later)


def _read(curves: Floats, cells: np.ndarray, shares: Floats) -> Floats:
    place = np.minimum(shares * (len(_SHARES) - 1), len(_SHARES) - 1.001)
    left = place.astype(int)
    before = curves[cells[..., None], left]
    values: Floats = before + (curves[cells[..., None], left + 1] - before) * (place - left)
    return values
