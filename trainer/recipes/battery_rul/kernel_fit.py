"""Fits the correction's kernel, by rehearsing it on cells whose lives are known."""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import torch

from services.battery_rul.config import Config, Kernel
from services.battery_rul.outlook import Reading
from services.battery_rul.references import Neighbours, krige
from services.battery_rul.trend import Floats

_BATCH = 128
_SAMPLING = 4  # The term for the gap between readings.
_PRIOR = 0.1  # In cells: how firmly each weight is held where it started.


class Rehearsal(NamedTuple):
    near: Neighbours
    reading: Reading
    truth: Floats  # Total life over age.


def fit_kernel(
    rehearsals: Sequence[Rehearsal], config: Config, start: Kernel, cells: int, steps: int
) -> Kernel:
    """Minimises the error as a share of life, and a Laplace likelihood for the spread."""
    shape = (config.neighbours, len(start.curved))
    columns = zip(*(_padded(one, shape) for one in rehearsals), strict=True)
    *near, centre, spread, truth = (
        torch.from_numpy(np.concatenate(one)).float() for one in columns
    )
    given = {name: torch.tensor(value).float() for name, value in start.model_dump().items()}
    moves = {name: torch.zeros_like(value, requires_grad=True) for name, value in given.items()}

    def kernel() -> dict[str, torch.Tensor]:
        scaled = {name: given[name] * moves[name].exp() for name in given}
        # A slope is in units of its term's linear weight.
        return scaled | {"slope": given["slope"] + moves["slope"] * given["linear"] * 3}

    torch.manual_seed(0)
    optimizer = torch.optim.Adam(moves.values(), 0.06)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps)
    for rows in torch.randint(len(truth), (steps, _BATCH)):
        some = Neighbours._make(one[rows] for one in near)
        shift, _, width = krige(torch, SimpleNamespace(**kernel()), some, spread[rows])
        life = (centre[rows] + shift).exp() + 1 - config.offset
        miss = ((truth[rows] - 1 + config.offset).log() - centre[rows] - shift).abs().detach()
        loss = (life / truth[rows] - 1).abs().log1p() + 0.03 * (miss / width + width.log())
        prior = sum((move**2).sum() for move in moves.values()) * _PRIOR * 0.03 / cells
        optimizer.zero_grad()
        (loss.mean() + prior).backward()
        # Rehearsals are within a campaign, so they cannot show that check-ups and full records of
        # one shape need not be alike.
        moves["curved"].grad[_SAMPLING] = 0  # type: ignore[index]
        optimizer.step()
        schedule.step()
    return Kernel(**{name: value.tolist() for name, value in kernel().items()})


def _padded(rehearsal: Rehearsal, shape: tuple[int, int]) -> list[Floats]:
    """With unused neighbours and terms added, so that all rehearsals have one shape."""
    near, padded = rehearsal.near, []
    for name, values in zip(near._fields, near, strict=True):
        widths = [
            (0, 0),
            *((0, n - size) for n, size in zip(shape, values.shape[1:], strict=False)),
        ]
        padded.append(np.pad(values, widths, constant_values=1e6 if name == "doubt" else 0))
    return [*padded, rehearsal.reading.centre, rehearsal.reading.spread, rehearsal.truth]
