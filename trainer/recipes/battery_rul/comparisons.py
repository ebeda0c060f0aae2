"""The tables that say what each part of the pipeline is worth."""

from collections.abc import Mapping

import numpy as np

from services.battery_rul.cohorts import Cohorts
from services.battery_rul.config import Config
from services.battery_rul.history import Floats
from services.battery_rul.model import LifeModel
from trainer.recipes.battery_rul import baselines, folds, pipeline
from trainer.recipes.battery_rul.pipeline import Trained
from trainer.recipes.battery_rul.scoring import (
    Figures,
    Questions,
    ask,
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
    "With signals",
    "Coverage",
)


def validation_rows(trained: Trained) -> list[Row]:
    """RMSE at 20, 40, 60 and 80% of life, and coverage over the whole life, by data set."""
    data, samples = trained.data, trained.data.milestones
    age, fold = samples.snapshots.age, data.folds[samples.cell]
    rivals = np.zeros((2, len(samples)))
    for k in np.unique(fold):
        rows = np.flatnonzero(fold == k)
        seen = [cell for cell, its in zip(data.cells, data.folds, strict=True) if its != k]
        pasts = [data.cells[samples.cell[n]].history.until(age[n]) for n in rows]
        for place, fit in enumerate([baselines.boosting, baselines.mean_life_minus_cycle]):
            rivals[place, rows] = fit(seen)(pasts)
    alone, informed = (
        trained.validation.answers(one).life * age for one in (samples.without_signals(), samples)
    )
    squares = (np.array([alone, *rivals, informed]) - samples.remaining) ** 2
    groups, owners = np.array([cell.group for cell in data.cells]), data.samples.labelled().cell
    served = trained.estimator.config
    with_signals = {one.name for one in served.groups if one.signals or served.signal_scales}
    table: list[Row] = []
    for name in np.unique(groups[samples.cell]).tolist():
        scored, whole = groups[samples.cell] == name, groups[owners] == name
        *rmse, last = np.sqrt(squares[:, scored].mean(axis=1)).round().astype(int).tolist()
        lives, held = len(np.unique(owners[whole])), f"{trained.covered[whole].mean():.0%}"
        table.append([name, lives, *rmse, last if name in with_signals else "not used", held])
    return table


def ablation(trained: Trained, defaults: Params, questions: Questions) -> dict[str, Figures]:
    """Each variant has the first fold's network alone, so that only one needs training again."""
    data, seed, served = trained.data, trained.seed, trained.estimator
    scales = served.config.signal_scales

    def retrained(params: Params, scales: folds.Scales = scales) -> Member:
        if params == trained.params and scales == served.config.signal_scales:
            return trained.specialists[0]
        return folds.train_specialist(data, 0, params, data.options.steps, scales, seed)

    def predict(
        member: Member,
        config: Config = served.config,
        cohorts: Mapping[int, Cohorts] = served.cohorts,
    ) -> Floats:
        estimator = folds.assemble(
            config, [member], trained.generalists, trained.forest, served.atlas, cohorts
        )
        predicted: Floats = ask(LifeModel(estimator, "ablation"), questions)[1]
        return predicted

    def changed(**settings: object) -> Config:
        return served.config.model_copy(update=settings, deep=True)

    first = trained.specialists[0]
    variants = {
        "Served": ask(LifeModel(served, "served"), questions)[1],
        "One network": predict(first),
        "One network, without the forest": predict(first, changed(forest_share=0)),
        "One network, without the cohorts": predict(first, cohorts={}),
        "One network, without tuna": predict(retrained(defaults)),
        "One network, without the decoder": predict(
            retrained(trained.params | {"reconstruction_weight": 0})
        ),
        "One network, without signals": predict(first, changed(horizons={})),
    }
    other, without_snake = changed(), "One network, without snake"
    if data.options.signals == "correction":
        pairs = zip(data.rosters, other.groups, strict=True)
        chosen = [roster.select(seed) if group.signals else [] for roster, group in pairs]
        pipeline.use_signals(other, data, chosen)
        variants[f"{without_snake}, as served"] = variants["One network"]
        variants["One network, with snake"] = predict(
            first, other, pipeline.fit_cohorts(data, other)
        )
    else:
        other.signal_scales = dict(pipeline.network_signals(data, seed, snake=False))
        other.horizons = data.horizons
        variants[without_snake] = predict(retrained(trained.params, other.signal_scales), other)
    variants["Gradient boosting"] = baselines.boosting(data.cells)(questions.pasts)
    variants["Mean life minus cycle"] = baselines.mean_life_minus_cycle(data.cells)(questions.pasts)
    return on_shared_questions(questions.remaining, variants)
