"""From cells and settings to a model: the network, the correction, then the intervals."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np

from services.battery_rul.config import Config, Quantiles
from services.battery_rul.estimator import LEVELS, Estimator, TrainingCells
from services.battery_rul.references import Neighbours, replay
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats, crossings
from trainer.recipes.battery_rul.correction import Corrector, fit_correction
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.made_up import made_up_cells
from trainer.recipes.battery_rul.network import Autoencoder
from trainer.recipes.battery_rul.rehearsals import Rehearsals, rehearse
from trainer.recipes.battery_rul.samples import joined
from trainer.recipes.battery_rul.scoring import too_few_readings
from trainer.recipes.battery_rul.selection import Folds
from trainer.recipes.battery_rul.training import Trained
from trainer.search import Params

_EARLIEST = 0.2  # Of life, for calibration. The margins are fitted on younger cells too.
_WEIGHTS = (1, 1.5, 1)  # Of the three kinds of rehearsal.
_MOST_ROUNDS = 600
_MOST_CORRECTION_STEPS = 500  # With more, it fits the labs at hand and does worse on others.


@dataclass(frozen=True)
class Fit:
    folds: Folds
    inputs: Collection[str]
    trained: Trained
    corrector: Corrector
    estimator: Estimator
    without: dict[int, Estimator]  # For each fold, one whose network never saw it.
    rehearsed: Neighbours  # Some inputs of the correction, to export it with.


def fit_model(
    folds: Folds, params: Params, inputs: Collection[str], seed: int, say: Callable[[str], None]
) -> Fit:
    data, steps = folds.data, folds.data.options.steps
    config = data.config.model_copy(deep=True)  # All the estimators share it.
    corrector, without = Corrector(config).eval(), {}
    for fold in folds.numbers:
        say(f"Training a network without fold {fold + 1}")
        network = folds.train(fold, params, inputs, steps, seed).network
        kept = np.flatnonzero(data.folds != fold)
        without[fold] = _assemble(folds, config, network, corrector, kept)
    say("Training the network on all cells")
    trained = folds.train(None, params, inputs, steps, seed)
    estimator = _assemble(folds, config, trained.network, corrector, np.arange(len(data.cells)))
    say("Fitting the correction from references")
    rehearsals = _rehearsals(data, estimator, without, seed)
    fit_correction(corrector, joined(*rehearsals), config, min(steps, _MOST_CORRECTION_STEPS), seed)
    say("Calibrating the intervals")
    some = Neighbours(*(one[::20].copy() for one in rehearsals[0].neighbours))
    fit = Fit(folds, inputs, trained, corrector, estimator, without, some)
    _calibrate(fit, rehearsals[0])
    return fit


def _assemble(
    folds: Folds, config: Config, network: Autoencoder, corrector: Corrector, kept: Places
) -> Estimator:
    cells = [folds.data.cells[at] for at in kept]
    lives = np.array([crossings(one.history.cycles, one.history.trend, LEVELS) for one in cells])
    stated = np.array([one.life for one in cells], float)
    lives[:, np.abs(LEVELS - config.eol_fraction).argmin()] = stated
    outlook = replay([one.history for one in cells], stated, network.run, config)
    campaigns = np.array([list(config.campaigns).index(one.campaign) for one in cells])
    training = TrainingCells(outlook, lives.astype("f4"), campaigns)
    return Estimator(config, network.run, corrector.run, training)


def _rehearsals(
    data: Dataset, estimator: Estimator, without: dict[int, Estimator], seed: int
) -> list[Rehearsals]:
    """Of cells left out, of the training cells, and of made-up batches."""
    rng = np.random.default_rng(seed)
    total = min(data.options.steps // 2 + 10, _MOST_ROUNDS)
    rounds = max(total // len(data.config.campaigns), 2)
    each = rounds if data.labs else rounds // len(without) + 2
    left_out: list[Rehearsals] = []
    for fold, other in without.items():
        cells = list(compress(data.cells, data.folds == fold))
        left_out += rehearse(other, cells, each, rng)
    made_up = made_up_cells(total // 3, 9, data.config.eol_fraction, seed + 1)
    kin = list(rehearse(estimator, data.cells, rounds, rng, trained_on=True))
    if not left_out or not kin:
        raise too_few_readings()
    parts = [joined(*one) for one in (left_out, kin, rehearse(estimator, made_up, 2, rng))]
    for part, weight in zip(parts, _WEIGHTS, strict=True):
        part.odds[:] *= weight / part.odds.sum()
    return parts


def _calibrate(fit: Fit, left_out: Rehearsals) -> None:
    config, (near, truth, odds, _, anomaly) = fit.estimator.config, left_out
    odds = odds * np.where(truth <= 1 / _EARLIEST, 1, 1e-9)
    usual = np.quantile(anomaly, 0.99, weights=odds, method="inverted_cdf")
    config.usual_reconstruction_error = float(usual)
    shift, margins, _ = fit.corrector.run(near)
    missed = np.log(truth - 1 + config.offset) - near.cell[:, 0] - shift
    scores = missed / np.where(missed < 0, *margins.T)
    cells = len(set(fit.folds.questions.owner))
    is_referenced = near.is_proof.any(axis=1)
    alone = odds * (~is_referenced + 1e-9)
    config.familiar = low, high = conformal_quantiles(scores, alone, cells, config.level)
    # With no labs to leave out, nothing is known of how far another lab's cells stray.
    least = (low, high) if fit.folds.data.labs else config.unfamiliar
    config.unfamiliar = min(low, least[0]), max(high, least[1])
    if is_referenced.any():
        config.referenced = conformal_quantiles(scores, odds * is_referenced, cells, config.level)


def conformal_quantiles(scores: Floats, weights: Floats, cells: int, level: float) -> Quantiles:
    """The split of the two tails that gives the shortest interval, with cells as the units.

    The level is raised by (n + 1) / n (Lei et al. 2018, JASA 113(523), algorithm 2). Where cells
    are too few for that, the interval is no narrower than the correction's margins.
    """
    missed = max(1 - level * (cells + 1) / cells, 0)
    below = missed * np.linspace(0.25, 0.75, 11)
    low, high = np.quantile(
        scores, [below, below + 1 - missed], weights=weights, method="inverted_cdf"
    )
    best = np.argmin(np.exp(0.6 * high) - np.exp(0.6 * low))
    least = 0.1 if missed else 1
    return min(float(low[best]), -least), max(float(high[best]), least)
