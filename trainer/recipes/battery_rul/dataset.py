"""A set of cells, with what every stage derives from it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.history import Floats
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.cohorts import Roster
from trainer.recipes.battery_rul.crossing import crossed, outlines
from trainer.recipes.battery_rul.leaks import is_label
from trainer.recipes.battery_rul.made_up import made_up_cells
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.samples import Samples, draw_samples

FEWEST_LIVES = 3
_FEWEST_FOR_SIGNALS = 10
_MOMENTS = 40
_MOST_MADE_UP = 1500
_MADE_UP_MOMENTS = 6


@dataclass
class Dataset:
    cells: Sequence[Cell]
    options: LifeOptions
    left_out: int = 0

    def __post_init__(self) -> None:
        # In this order, dealing cells out in turn gives each hand all groups and all lives.
        self.cells = sorted(self.cells, key=lambda one: (one.group, one.life or np.inf, one.id))

    def require_lives(self) -> None:
        if sum(cell.life is not None for cell in self.cells) < FEWEST_LIVES:
            detail = (
                f"Training needs at least {FEWEST_LIVES} cells that start above "
                f"{self.options.eol_fraction:.0%} of nominal and reach it; 30 or more is advisable."
            )
            raise Problem(422, "too_few_cells", detail, "/file")

    def split(self, seed: int) -> tuple["Dataset", "Dataset"]:
        """Only cells with a known life are held out: the others could not be scored."""
        known = [cell for cell in self.cells if cell.life is not None]
        count = max(round(len(known) * self.options.held_out_share), 1)
        places = (np.arange(count) + np.random.default_rng(seed).random(count)) * len(known) / count
        held = {known[int(place)].id for place in places}
        development = [cell for cell in self.cells if cell.id not in held]
        held_out = [cell for cell in self.cells if cell.id in held]
        return Dataset(development, self.options, self.left_out), Dataset(held_out, self.options)

    @cached_property
    def folds(self) -> NDArray[np.intp]:
        """Each cell's."""
        is_known = np.array([cell.life is not None for cell in self.cells])
        turn = np.where(is_known, is_known.cumsum(), (~is_known).cumsum())
        folds: NDArray[np.intp] = turn % min(self.options.folds, is_known.sum())
        return folds

    @cached_property
    def groups(self) -> list[str]:
        """Those with enough known lives to be told apart, the largest first."""
        return self._groups_of(FEWEST_LIVES)

    def _groups_of(self, lives: int) -> list[str]:
        sizes = Counter(cell.group for cell in self.cells if cell.life is not None).most_common()
        return [name for name, size in sizes if size >= min(lives, sizes[0][1])]

    @cached_property
    def group_numbers(self) -> NDArray[np.intp]:
        """Each cell's place in `groups`. The small groups share the next number."""
        numbers = {name: number for number, name in enumerate(self.groups)}
        return np.array([numbers.get(cell.group, len(numbers)) for cell in self.cells])

    @cached_property
    def horizons(self) -> dict[str, float]:
        """The signals that may be used, and the last cycle that has each."""
        horizons: dict[str, float] = {}
        large = self._groups_of(_FEWEST_FOR_SIGNALS)
        cells = [cell for cell in self.cells if cell.group in large]
        for cell in cells if self.options.signals != "none" else ():
            for name, values in cell.history.signals.items():
                if len(known := cell.history.cycles[~np.isnan(values)]):
                    horizons[name] = max(horizons.get(name, 0), float(known[-1]))
        return {name: horizons[name] for name in sorted(horizons) if not is_label(name, cells)}

    @cached_property
    def samples(self) -> Samples:
        return draw_samples(self.cells, self.options.eol_fraction, self.horizons, _MOMENTS)

    @cached_property
    def milestones(self) -> Samples:
        return draw_samples(self.cells, self.options.eol_fraction, self.horizons, None)

    @cached_property
    def rosters(self) -> list[Roster]:
        """Each group's."""
        large = self._groups_of(_FEWEST_FOR_SIGNALS)
        return [
            Roster(
                [c for c in self.cells if c.group == name], self.horizons if name in large else {}
            )
            for name in self.groups
        ]

    @cached_property
    def _outlines(self) -> Floats:
        return outlines(self.cells)

    def without(self, fold: int | None) -> Samples:
        return self.samples.take(self.folds[self.samples.cell] != fold)

    def crossed(self, samples: Samples, times: float, seed: int) -> Samples:
        return crossed(samples, self.cells, self._outlines, round(times * len(samples)), seed)

    @cached_property
    def made_up(self) -> Samples:
        threshold = self.options.eol_fraction
        cells = made_up_cells(min(max(self.options.steps // 2, 20), _MOST_MADE_UP), threshold, 0)
        return draw_samples(cells, threshold, {}, _MADE_UP_MOMENTS)
