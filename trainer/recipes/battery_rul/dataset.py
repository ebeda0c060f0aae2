"""A set of cells, with what every stage derives from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.battery_rul.chemistry import cathodes_in
from services.battery_rul.config import Config
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.made_up import made_up_cells
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.samples import Samples, draw_samples, joined
from trainer.recipes.battery_rul.signals import usable_signals

FEWEST_LIVES = 3
_FEWEST_LABS = 3
_MADE_UP_WEIGHT = 0.7  # Beside 1 for the real cells.
_MOST_SAMPLES = 24_000


def lab_of(campaign: str) -> str:
    """Campaigns whose names begin alike, as `snl` and `snl_partial` do, are one lab's."""
    return re.split("[_/]", campaign)[0]


@dataclass
class Dataset:
    cells: Sequence[Cell]
    options: LifeOptions

    def __post_init__(self) -> None:
        # In this order, dealing cells out in turn gives each hand all campaigns and all lives.
        self.cells = sorted(self.cells, key=lambda one: (one.campaign, one.life or np.inf, one.id))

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
        return Dataset(development, self.options), Dataset(held_out, self.options)

    @cached_property
    def labs(self) -> list[str]:
        """Those with a known life, the largest first. None, if they are too few to leave out."""
        sizes = Counter(lab_of(cell.campaign) for cell in self.cells if cell.life)
        return [lab for lab, _ in sizes.most_common()] if len(sizes) >= _FEWEST_LABS else []

    @cached_property
    def folds(self) -> Places:
        """Each cell's. A lab without a known life is in none, and always trains."""
        if self.labs:
            turns = {lab: turn % self.options.folds for turn, lab in enumerate(self.labs)}
            return np.array([turns.get(lab_of(cell.campaign), -1) for cell in self.cells])
        is_known = np.array([cell.life is not None for cell in self.cells])
        return np.where(is_known, (is_known.cumsum() - 1) % self.options.folds, -1)

    @cached_property
    def config(self) -> Config:
        """Before anything is fitted."""
        cells, options = self.cells, self.options
        fewest = {"correction": 10, "network": 2, "none": len(cells) + 1}[options.signals]
        signals = usable_signals(cells, fewest)
        cathodes: dict[str, set[str]] = {cell.campaign: set() for cell in cells}
        for cell in cells:
            cathodes[cell.campaign] |= cathodes_in(cell.history.chemistry)
        return Config(
            eol_fraction=options.eol_fraction,
            eol_fractions=(options.lowest_fraction, max(options.eol_fraction, 0.9)),
            longest_life=max(cell.life or cell.history.cycles[-1] for cell in cells),
            campaigns={name: sorted(found) for name, found in cathodes.items()},
            signals=signals,
        )

    @cached_property
    def samples(self) -> Samples:
        """Of the real cells, then of made-up ones, whose `cell` is -1."""
        config, count = self.config, min(_MOST_SAMPLES, 30 * self.options.steps + 1000)
        if self.options.signals != "network":
            config = config.model_copy(update={"signals": []})
        real = draw_samples(self.cells, count, config, 0)
        made_up = draw_samples(
            made_up_cells(count // 12, 1, config.eol_fraction, 0), count // 3, config, 1
        )
        made_up.cell[:] = -1
        return Samples(*joined(real, made_up))

    def odds(self, is_kept: NDArray[np.bool_]) -> Floats:
        """Of each sample being drawn, for training on those cells."""
        is_made_up = self.samples.cell < 0
        is_real = is_kept[self.samples.cell] & ~is_made_up
        odds: Floats = (
            is_real / max(is_real.sum(), 1) + _MADE_UP_WEIGHT * is_made_up / is_made_up.sum()
        )
        return odds
