"""The tables that say what each part of the pipeline is worth."""

import numpy as np

from services.battery_rul.config import Config
from services.battery_rul.history import Floats
from services.battery_rul.model import LifeModel
from trainer.recipes.battery_rul import baselines, folds, pipeline
from trainer.recipes.battery_rul.pipeline import Trained
from trainer.recipes.battery_rul.scoring import (
    Figures,
    Questions,
    ask,
    coverage,
    on_shared_questions,
)
from trainer.recipes.battery_rul.training import Member
from trainer.search import Params

Row = list[object]

VALIDATION_HEADER = (
    "Data set",
    "Lives",
    "RMSE",
    "Boosting",
    "Mean life minus cycle",
    "Coverage",
    "Generalist RMSE",
    "Generalist coverage",
)


def validation_rows(trained: Trained) -> list[Row]:
    """RMSE at 20, 40, 60 and 80% of life, and coverage over the whole life, by data set."""
    data, validation = trained.data, trained.validation
    samples = validation.samples
    truth, fold = samples.remaining, data.folds[samples.cell]
    rivals = np.zeros((2, len(samples)))
    for k in np.unique(fold):
        rows = np.flatnonzero((fold == k) & samples.is_milestone)
        seen = [cell for cell, its in zip(data.cells, data.folds, strict=True) if its != k]
        pasts = [data.cells[samples.cell[n]].history.until(samples.snapshots.age[n]) for n in rows]
        for place, fit in enumerate([baselines.boosting, baselines.mean_life_minus_cycle]):
            rivals[place, rows] = fit(seen)(pasts) if pasts else []
    groups = np.array([cell.group for cell in data.cells])[samples.cell]
    table: list[Row] = []
    for name in np.unique(groups[samples.is_milestone]):
        scored, whole = (
            (groups == name) & samples.is_milestone,
            (groups == name) & ~samples.is_milestone,
        )
        usual, unseen = validation.cycles, validation.unseen_group_cycles
        misses = np.array([usual[1], *rivals, unseen[1]])[:, scored] - truth[scored]
        *rmse, unseen_rmse = np.sqrt(np.mean(misses**2, axis=1)).round().astype(int).tolist()
        held, unseen_held = (
            f"{coverage(truth[whole], *cycles[::2, whole].round()):.0%}"
            for cycles in (usual, unseen)
        )
        lives = len(np.unique(samples.cell[whole]))
        table.append([str(name), lives, *rmse, held, unseen_rmse, unseen_held])
    return table


def ablation(trained: Trained, defaults: Params, questions: Questions) -> dict[str, Figures]:
    """Each variant has the first fold's network alone, so that only one needs training again."""
    data, seed, served = trained.data, trained.seed, trained.estimator
    scales = served.config.signal_scales

    def retrained(params: Params, scales: folds.Scales = scales) -> Member:
        if params == trained.params and scales == served.config.signal_scales:
            return trained.specialists[0]
        return folds.train_specialist(data, 0, params, data.options.steps, scales, seed)

    def predict(member: Member, config: Config | None = None, **changes: object) -> Floats:
        chosen = (config or served.config).model_copy(update=changes)
        estimator = folds.assemble(
            chosen, [member], trained.generalists, trained.forest, served.atlas
        )
        predicted: Floats = ask(LifeModel(estimator, "ablation"), questions)[1]
        return predicted

    first = trained.specialists[0]
    variants = {
        "Served": ask(LifeModel(served, "served"), questions)[1],
        "One network": predict(first),
        "One network, without the forest": predict(first, forest_share=0),
        "One network, without tuna": predict(retrained(defaults)),
        "One network, without the decoder": predict(
            retrained(trained.params | {"reconstruction_weight": 0})
        ),
        "One network, without signals": predict(first, horizons={}),
    }
    every = served.config.model_copy(deep=True)
    if data.options.signals == "correction":
        capacity = trained.validation.capacity
        fits = pipeline.group_signals(data, data.samples.labelled(), capacity, seed, snake=False)
        pipeline.use_signals(every, data, fits)
    else:
        every.signal_scales = dict(pipeline.network_signals(data, seed, snake=False))
        every.horizons = data.horizons
    unselected = retrained(trained.params, every.signal_scales)
    variants["One network, without snake"] = predict(unselected, every)
    variants["Gradient boosting"] = baselines.boosting(data.cells)(questions.pasts)
    variants["Mean life minus cycle"] = baselines.mean_life_minus_cycle(data.cells)(questions.pasts)
    return on_shared_questions(questions.remaining, variants)
