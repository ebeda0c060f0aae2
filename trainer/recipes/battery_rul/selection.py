"""The snake chooses the network's inputs, and a trial scores its settings, on folds left out."""

from collections.abc import Collection

import numpy as np

from services.battery_rul.files.log_signals import LATE_CYCLE
from services.battery_rul.outlook import Outlook
from services.battery_rul.references import remaining
from services.battery_rul.snapshots import take_snapshots
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.network import BLOCKS, Autoencoder
from trainer.recipes.battery_rul.scoring import THROUGH_LIFE, Questions
from trainer.recipes.battery_rul.training import Trained, train
from trainer.search import Params, select_features

_SNAKE_TRIALS = 40
# Labs left out cannot show what these are worth to a known design, or to a history that is cut.
_ALWAYS = ("age", "health", "sampling")


class Folds:
    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.questions = Questions.at(data.cells, THROUGH_LIFE, [LATE_CYCLE])
        self.snapshots = take_snapshots(self.questions.pasts, data.config)
        self.of_question = data.folds[self.questions.owner]
        self.numbers: list[int] = np.unique(self.of_question).tolist()

    def train(
        self, without: int | None, params: Params, inputs: Collection[str], steps: int, seed: int,
        *, hiding: bool = False,
    ) -> Trained:  # fmt: skip
        data = self.data
        odds = data.odds(np.array([fold != without for fold in data.folds]))
        return train(data.samples, odds, data.config, params, inputs, steps, seed, hiding=hiding)

    def error(self, network: Autoencoder, fold: int) -> float:
        """As a share of life. The mean over the folds weighs each campaign alike."""
        config, rows = self.data.config, self.of_question == fold
        outlook = Outlook.of(network.run, self.snapshots.take(rows))
        centre = outlook.at(np.full(rows.sum(), config.eol_fraction), config).centre
        lives = (1 + remaining(centre, 0, config)) * outlook.age
        errors = np.abs(lives / self.questions.life[rows] - 1)
        return float(self.questions.weights[rows] @ errors) * len(self.numbers)


def select_inputs(folds: Folds, params: Params, seed: int) -> list[str]:
    """Each fold's network learns to do without any input, so a subset is scored in one pass."""
    options, names = folds.data.options, list(BLOCKS)
    steps = 2 * options.trial_steps
    if options.signals == "network":
        names += [signal.name for signal in folds.data.config.signals]
    networks = {
        fold: folds.train(fold, params, names, steps, seed, hiding=True).network
        for fold in folds.numbers
    }

    def error(chosen: list[str]) -> float:
        for network in networks.values():
            network.kept = network.mask([*_ALWAYS, *chosen])
        return sum(folds.error(network, fold) for fold, network in networks.items())

    optional = [name for name in names if name not in _ALWAYS]
    unit, trials = error(optional), min(_SNAKE_TRIALS, options.trial_steps, 2 ** len(optional))
    kept = select_features(lambda kept: error(kept) / unit, optional, max_trials=trials, seed=seed)

    def retrained(inputs: list[str]) -> float:
        fits = {fold: folds.train(fold, params, inputs, steps, seed) for fold in folds.numbers}
        return sum(folds.error(fit.network, fold) for fold, fit in fits.items())

    # The best of many subsets flatters itself, so it must win again from a fresh start.
    return min(names, [*_ALWAYS, *kept], key=retrained)
