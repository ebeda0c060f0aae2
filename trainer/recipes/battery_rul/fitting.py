"""From cells and settings to a calibrated model: the network, the kernel, then the intervals."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

import numpy as np

from services.battery_rul.config import Config, Quantiles
from services.battery_rul.estimator import LEVELS, Estimator, TrainingCells
from services.battery_rul.outlook import Outlook, Reading
from services.battery_rul.queries import Batch, Query
from services.battery_rul.references import Neighbours, References, replay
from services.battery_rul.snapshots import Places
from services.battery_rul.trend import Floats, crossings
from trainer.recipes.battery_rul.kernel_fit import Rehearsal, fit_kernel
from trainer.recipes.battery_rul.network import Autoencoder
from trainer.recipes.battery_rul.selection import Folds
from trainer.recipes.battery_rul.training import Trained
from trainer.search import Params

_BATCH_SIZES = (1, 2, 3, 5, 8, 12, 24)  # Of the references in a rehearsal.
_ASKED = 32
# Of the training cells' own histories. Among many labs a stranger is often near one by chance.
_FAMILIAR_AMONG_LABS, _FAMILIAR_IN_ONE = 0.5, 0.99


@dataclass(frozen=True)
class Fit:
    folds: Folds
    inputs: Collection[str]
    trained: Trained
    estimator: Estimator
    without: dict[int, Estimator]  # For each fold, one that never saw it.


def fit_model(
    folds: Folds, params: Params, inputs: Collection[str], seed: int, say: Callable[[str], None]
) -> Fit:
    data, steps = folds.data, folds.data.options.steps
    config = data.config.model_copy(deep=True)  # All the estimators share it.
    without = {}
    for fold in folds.numbers:
        say(f"Training a network without fold {fold + 1}")
        network = folds.train(fold, params, inputs, steps, seed).network
        without[fold] = _assemble(folds, config, network, np.flatnonzero(data.folds != fold))
    say("Training the network on all cells")
    trained = folds.train(None, params, inputs, steps, seed)
    estimator = _assemble(folds, config, trained.network, np.arange(len(data.cells)))
    fit = Fit(folds, inputs, trained, estimator, without)

    say("Fitting the correction from references")
    rng, finished = np.random.default_rng(seed), len(set(folds.questions.owner))
    for _ in range(2):  # The kernel also chooses the neighbours that it is fitted on.
        rehearsals = [_among_training_cells(fit, rng), *_with_references(fit, rng)]
        start = data.config.kernel
        config.kernel = fit_kernel(rehearsals, config, start, finished, min(steps // 5, 150))
    distances = _among_training_cells(fit, rng).near.third_distance
    share = _FAMILIAR_AMONG_LABS if data.labs else _FAMILIAR_IN_ONE
    config.similar_within = float(np.quantile(distances, share).clip(0.01, 1))
    say("Calibrating the intervals")
    _calibrate(fit, rng)
    return fit


def _assemble(folds: Folds, config: Config, network: Autoencoder, kept: Places) -> Estimator:
    cells = [folds.data.cells[at] for at in kept]
    lives = np.array([crossings(one.history.cycles, one.history.trend, LEVELS) for one in cells])
    stated = np.array([one.life for one in cells], float)
    lives[:, np.abs(LEVELS - config.eol_fraction).argmin()] = stated
    outlook = replay([one.history for one in cells], stated, config.moments, network.run, config)
    campaigns = np.array([list(config.campaigns).index(one.campaign) for one in cells])
    return Estimator(config, network.run, TrainingCells(outlook, lives.astype("f4"), campaigns))


def _outlook(fit: Fit, estimator: Estimator, rows: Places) -> tuple[Outlook, Reading]:
    snapshots, config = fit.folds.snapshots, estimator.config
    outlook = Outlook.of(estimator.network, snapshots.take(rows))
    return outlook, outlook.at(np.full(len(rows), config.eol_fraction), config)


def _truth(fit: Fit, rows: Places) -> Floats:
    return (fit.folds.questions.life / fit.folds.questions.age)[rows]


def _among_training_cells(fit: Fit, rng: np.random.Generator) -> Rehearsal:
    """Each cell is corrected by the other training cells, as a new cell of their kind will be."""
    questions, estimator = fit.folds.questions, fit.estimator
    odds = np.sqrt(questions.weights)
    rows = rng.choice(len(odds), min(len(odds), 3000), p=odds / odds.sum())
    reading = _outlook(fit, estimator, rows)[1]
    estimator.training_references.cache_clear()
    level = int(np.abs(LEVELS - estimator.config.eol_fraction).argmin())
    references = estimator.training_references(level)
    parts = [
        references.nearest(reading.take(some), questions.owner[rows[some]])
        for some in np.array_split(np.arange(len(rows)), 1 + len(rows) // 200)
    ]
    terms = max(part.offsets.shape[2] for part in parts)
    padding = [[(0, 0), (0, 0), (0, terms - part.offsets.shape[2])] for part in parts]
    parts = [
        one._replace(offsets=np.pad(one.offsets, pad))
        for one, pad in zip(parts, padding, strict=True)
    ]
    near = Neighbours(*map(np.concatenate, zip(*parts, strict=True)))
    return Rehearsal(near, reading, _truth(fit, rows))


def _batches(fit: Fit, rng: np.random.Generator) -> Iterator[tuple[Estimator, Places, Places]]:
    """An estimator, some finished cells of a campaign, and questions that it never trained on."""
    questions, of_question = fit.folds.questions, fit.folds.of_question
    for campaign, fold in sorted(set(zip(questions.campaign, of_question, strict=True))):
        is_kin = questions.campaign == campaign
        kin = np.unique(questions.owner[is_kin])
        for size in [size for size in _BATCH_SIZES * 2 if size < len(kin)]:
            chosen = rng.choice(kin, size, replace=False)
            asked = is_kin & (of_question == fold) & ~np.isin(questions.owner, chosen)
            if asked.any():
                yield fit.without[fold], chosen, rng.choice(np.flatnonzero(asked), _ASKED)


def _with_references(fit: Fit, rng: np.random.Generator) -> Iterator[Rehearsal]:
    for estimator, chosen, rows in _batches(fit, rng):
        config, histories = estimator.config, [fit.folds.data.cells[at].history for at in chosen]
        thresholds = np.full(len(chosen), config.eol_fraction)
        reading = _outlook(fit, estimator, rows)[1]
        near = References.of(histories, thresholds, estimator.network, config).nearest(reading)
        yield Rehearsal(near, reading, _truth(fit, rows))


def _scores(fit: Fit, estimator: Estimator, rows: Places, batch: Batch | None) -> Floats:
    """Each answer's error in its own spreads, through the code that serves."""
    config = estimator.config
    queries = [Query(fit.folds.questions.pasts[at], batch=batch) for at in rows]
    thresholds = np.full(len(rows), config.eol_fraction)
    found = estimator.correct(queries, thresholds, _outlook(fit, estimator, rows)[1])
    return (np.log(_truth(fit, rows) - 1 + config.offset) - found.centre) / found.spread


def _calibrate(fit: Fit, rng: np.random.Generator) -> None:
    """On folds left out, at 20 to 80% of life."""
    config, folds, cells = fit.estimator.config, fit.folds, fit.folds.data.cells
    scores, rebuilt = np.zeros((2, len(folds.of_question)))
    for fold, estimator in fit.without.items():
        rows = np.flatnonzero(folds.of_question == fold)
        scores[rows] = _scores(fit, estimator, rows, None)
        rebuilt[rows] = _outlook(fit, estimator, rows)[0].reconstruction_error
    weights, count = folds.questions.weights, len(set(folds.questions.owner))
    is_midlife = np.abs(folds.questions.age / folds.questions.life - 0.5) < 0.35
    usual = np.quantile(rebuilt, 0.99, weights=weights, method="inverted_cdf")
    config.usual_reconstruction_error = float(usual)
    config.familiar = low, high = conformal_quantiles(
        scores, weights * (is_midlife + 1e-9), count, config.level
    )
    # With no labs to leave out, nothing is known of how far another lab's cells stray.
    least = (low, high) if folds.data.labs else config.unfamiliar
    config.unfamiliar = min(low, least[0]), max(high, least[1])
    referenced = [
        (_scores(fit, estimator, rows, batch), is_midlife[rows])
        for estimator, chosen, rows in _batches(fit, rng)
        for batch in [Batch({at: cells[at].history for at in chosen})]
    ]
    if referenced:
        scores, weights = map(np.concatenate, zip(*referenced, strict=True))
        config.referenced = conformal_quantiles(scores, weights + 1e-9, count, config.level)


def conformal_quantiles(scores: Floats, weights: Floats, cells: int, level: float) -> Quantiles:
    """The split of the two tails that gives the shortest interval, with cells as the units.

    The level is raised by (n + 1) / n (Lei et al. 2018, JASA 113(523), algorithm 2). Where cells
    are too few for that, the interval is no narrower than the network's own.
    """
    missed = max(1 - level * (cells + 1) / cells, 0)
    below = missed * np.linspace(0.25, 0.75, 11)
    low, high = np.quantile(
        scores, [below, below + 1 - missed], weights=weights, method="inverted_cdf"
    )
    best = np.argmin(np.exp(0.3 * high) - np.exp(0.3 * low))
    least = 0.3 if missed else 2.3
    return min(float(low[best]), -least), max(float(high[best]), least)
