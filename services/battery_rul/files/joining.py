"""Joins the files of one cell. Many cyclers count from 1 again in each."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from core.errors import Problem
from services.battery_rul.files.cells import Readings
from services.battery_rul.trend import middle

_LARGEST_RECOVERY = 1.06
_OUT_OF_ORDER = (
    "Capacity rises from one of this cell's files to the next. Send them oldest first, "
    "and give different cells different ids."
)


def join(parts: Sequence[Readings]) -> Readings:
    """In the order of their dates, or else of their cycles, or else as they were sent."""
    if len(parts) == 1:
        return parts[0]
    if all(part.started for part in parts):
        parts, order = sorted(parts, key=lambda part: part.started), "by their dates"
    elif len({part.cycles.min() for part in parts}) == len(parts) and not any(
        _restarts(*pair) for pair in _pairs_by_cycle(parts)
    ):
        parts, order = sorted(parts, key=lambda part: part.cycles.min()), "by their cycles"
    else:
        order = "in the order sent"
    shifts, renumbered = [0.0], 0
    for before, part in pairwise(parts):
        shifts.append(shifts[-1])
        if _restarts(before, part):
            _check_continues(before, part)
            shifts[-1] += before.cycles.max() + 1 - part.cycles.min()
            renumbered += 1
    nominals = {part.nominal_ah for part in parts} - {None}
    if len(nominals) > 1:
        raise Problem(422, "invalid_nominal", "This cell's files differ in their nominal.", "/file")
    shifted = list(zip(parts, shifts, strict=True))
    joined = Readings(
        np.concatenate([part.cycles + shift for part, shift in shifted]),
        np.concatenate([part.capacity_ah for part in parts]),
        next(iter(nominals), None),
        {
            name: np.concatenate([part.signals.get(name, part.cycles * np.nan) for part in parts])
            for name in sorted({name for part in parts for name in part.signals})
        },
        list({notice.code: notice for part in parts for notice in part.notices}.values()),
        {at + shift: curve for part, shift in shifted for at, curve in part.curves.items()},
    )
    message = f"{len(parts)} files were joined {order}, and {renumbered} of them renumbered."
    joined.note("files_joined", message)
    return joined


def _pairs_by_cycle(parts: Sequence[Readings]) -> Iterator[tuple[Readings, Readings]]:
    return pairwise(sorted(parts, key=lambda part: part.cycles.min()))


def _restarts(before: Readings, part: Readings) -> bool:
    """False if it goes on counting, or repeats cycles as a later export of the same test does."""
    if part.cycles.min() >= before.cycles.max() and part.cycles.min() > before.cycles.min():
        last, first = before.capacity_ah[before.cycles.argmax()], part.capacity_ah[0]
        return bool(part.cycles.min() == before.cycles.max() and 0 < last != first)
    _, ours, theirs = np.intersect1d(before.cycles, part.cycles, return_indices=True)
    earlier, later = before.capacity_ah[ours], part.capacity_ah[theirs]
    return not len(ours) or bool(((earlier != later) & (earlier > 0)).any())


def _check_continues(before: Readings, part: Readings) -> None:
    earlier, later = (one.capacity_ah[one.capacity_ah > 0] for one in (before, part))
    if min(len(earlier), len(later)) and middle(later[:5]) > _LARGEST_RECOVERY * earlier[-5:].max():
        raise Problem(422, "files_out_of_order", _OUT_OF_ORDER, "/file")
