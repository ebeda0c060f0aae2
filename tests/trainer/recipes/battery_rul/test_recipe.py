from dataclasses import replace

import numpy as np
import pytest
import torch

from core.errors import Problem
from core.manifest import Manifest
from core.reports import Report
from services.battery_rul.evaluation import ask
from services.battery_rul.history import History
from services.battery_rul.queries import Query
from tests.services.battery_rul.cells import NOMINAL, fading, table
from trainer.recipes.base import Context
from trainer.recipes.battery_rul.cells import Cell
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.fitting import conformal_quantiles
from trainer.recipes.battery_rul.network import BLOCKS
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.recipe import LifeRecipe
from trainer.recipes.battery_rul.scoring import THROUGH_LIFE, Questions, evaluation
from trainer.recipes.battery_rul.selection import Folds
from trainer.recipes.battery_rul.training import life_loss
from trainer.search import minimize

LIVES = [100 + 6 * number for number in range(20)]
HEADER = "cell_id,cycle,discharge_capacity_ah,heat_c,noise_v,RUL,countdown,total"
QUICK = {"nominal_capacity_ah": NOMINAL, "steps": 60, "trial_steps": 10, "folds": 2}


@pytest.fixture(scope="module")
def cells_file(tmp_path_factory):
    """The cells fade alike until their knee, which `heat_c` foretells. One stops early."""
    rng, rows = np.random.default_rng(0), []
    for life in [*LIVES, 400]:
        cycles = np.arange(1, min(life + 15, 240))
        knee = np.maximum(cycles - life + 40, 0) / 40
        health = 1 - 2e-4 * cycles - (0.2 - 2e-4 * life) * knee**2 - 1e-6
        heat, noise = 60 - life / 10 + rng.normal(0, 0.2), rng.normal(4, 1)
        rows += [
            (f"c{life}", n, NOMINAL * soh, heat, noise, life - n, (life - n) / life, 2 * life)
            for n, soh in zip(cycles, health, strict=True)
        ]
    path = tmp_path_factory.mktemp("cells") / "cells.csv"
    path.write_text(table(HEADER, rows))
    return path


@pytest.fixture(scope="module")
def trained(cells_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    recipe, context = LifeRecipe(LifeOptions(**QUICK)), Context(0, folder)
    development, held_out = recipe.split(recipe.read([cells_file]), 0)
    (folder / "weights").mkdir()
    fitted = recipe.fit(development, recipe.defaults(), folder / "weights", context)
    served = recipe.load(folder / "weights", Manifest(name=recipe.model_name, kind=fitted.kind))
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    return recipe, development, held_out, fitted, served


def test_the_model_beats_a_line_on_cells_it_never_saw(trained):
    recipe, development, held_out, _, served = trained
    assert not {cell.id for cell in development.cells} & {cell.id for cell in held_out.cells}
    ours, baseline = recipe.evaluate(served, held_out), recipe.baseline(development, held_out)
    assert ours.metrics[recipe.metric] < 0.5 * baseline.metrics[recipe.metric]


def test_a_signal_that_foretells_the_knee_improves_a_young_cells_estimate(trained):
    *_, held_out, _, served = trained
    questions = Questions.at(held_out.cells, [0.4, 0.5])
    informed, alone = (
        np.abs(ask(served, list(map(Query, pasts)))[1] + questions.age - questions.life).mean()
        for pasts in (questions.pasts, [replace(past, signals={}) for past in questions.pasts])
    )
    assert informed < alone


def test_one_labs_model_keeps_wide_margins_for_a_stranger(trained):
    low, high = trained[-1].config.unfamiliar
    assert low <= -1.5
    assert high >= 1.5


def test_the_report_has_the_folds_the_snakes_choice_and_the_plots(trained):
    recipe, _, held_out, fitted, served = trained
    report = Report("Battery")
    recipe.report(report, fitted, recipe.evaluate(served, held_out))
    page = report.html()
    assert all(part in page for part in ["by cell", "The snake kept", "Correlation matrix"])
    assert page.count("<img") == 3


def test_the_papers_variant_feeds_signals_to_the_lstm(cells_file):
    recipe = LifeRecipe(LifeOptions(**QUICK | {"signals": "network", "steps": 10}))
    folds = Folds(recipe.read([cells_file]))
    network = folds.train(None, recipe.defaults(), [*BLOCKS, "heat_c"], 10, 0).network
    lives = [
        network.run(folds.snapshots._replace(signals=folds.snapshots.signals * kept))[0]
        for kept in np.array([[1, 1], [1, 0], [0, 1]], np.float32)
    ]
    assert np.array_equal(lives[0], lives[1])
    assert not np.array_equal(lives[0], lives[2])


def test_tuna_can_search_the_space(trained, tmp_path):
    recipe, _, _, fitted, _ = trained
    prepared = fitted.source.folds, fitted.source.inputs
    study = minimize(
        lambda params: next(recipe.trial(prepared, params, Context(0, tmp_path))),
        recipe.space(),
        optimizer=recipe.optimizer,
        max_trials=3,
        start=recipe.defaults(),
    )
    assert len({trial.loss for trial in study.history if trial.loss < 10}) == 3


def test_folds_leave_out_whole_labs_and_campaigns_weigh_alike():
    history = History(np.arange(1.0, 211), fading(210, life=200) / NOMINAL, NOMINAL)
    sizes = {"north": 100, "north_cold": 12, "east": 12, "south": 12}
    cells = [Cell(f"{name}{n}", name, history, 200) for name in sizes for n in range(sizes[name])]
    data = Dataset(cells, LifeOptions(steps=10, folds=3))
    campaigns = np.array([cell.campaign for cell in data.cells])
    folds = {name: set(data.folds[campaigns == name].tolist()) for name in sizes}
    assert folds["north"] == folds["north_cold"] == {0}
    assert folds["east"] | folds["south"] == {1, 2}
    drawn = campaigns[data.samples.cell[data.samples.cell >= 0]]
    assert np.mean(drawn == "north") == pytest.approx(0.25, abs=0.05)
    odds = data.odds(data.folds != 0)
    assert not odds[np.isin(data.samples.cell, np.flatnonzero(data.folds == 0))].any()


def test_life_columns_are_never_inputs_whatever_their_names(trained):
    assert trained[-1].estimator.signal_names == ["heat_c", "noise_v"]


def test_a_stopped_test_gets_no_life_only_a_lower_bound(cells_file):
    recipe = LifeRecipe(LifeOptions(**QUICK))
    data = recipe.read([cells_file])
    assert [cell.life for cell in data.cells] == [*LIVES, None]
    assert recipe.rows.labels["unfinished"] == 239
    assert recipe.rows.read == recipe.rows.labels.total()
    assert data.samples.censored[data.samples.cell == len(LIVES), 0].all()

    def loss(life):
        one = torch.ones(1, 1)
        return life_loss(life * one, one, one, one.bool(), one, 0.3)

    assert loss(0.5) > loss(2.0) == loss(20.0)


def test_a_life_stated_for_another_threshold_is_worked_out_again(tmp_path):
    rows = [
        (life, n, capacity, life + 30 - n)
        for life in (200, 250, 300)
        for n, capacity in enumerate(fading(life + 30, life), start=1)
    ]
    (tmp_path / "cells.csv").write_text(table("cell,cycle,capacity,RUL", rows))
    data = LifeRecipe(LifeOptions(**QUICK)).read([tmp_path / "cells.csv"])
    assert [cell.life for cell in data.cells] == pytest.approx([200, 250, 300], abs=1)


def test_too_few_finished_cells_are_refused(tmp_path):
    (tmp_path / "one.csv").write_text(table("cycle,capacity", enumerate(fading(300, 250), 1)))
    with pytest.raises(Problem, match="at least 3 cells"):
        LifeRecipe(LifeOptions(**QUICK)).read([tmp_path / "one.csv"])


@pytest.mark.parametrize(("cells", "covered"), [(10_000, 0.9), (30, 0.93), (5, 1)])
def test_fewer_calibration_cells_give_a_wider_interval(cells, covered):
    scores = np.random.default_rng(0).laplace(size=2000)
    low, high = conformal_quantiles(scores, np.ones(2000), cells, 0.9)
    assert np.mean((low <= scores) & (scores <= high)) == pytest.approx(covered, abs=0.002)


def test_a_refusal_stays_out_of_the_errors_but_counts_against_promotion(trained):
    recipe, _, held_out, *_ = trained
    questions = Questions.at(held_out.cells, THROUGH_LIFE)
    remaining = questions.life - questions.age
    is_hard = remaining < 30
    guesses = remaining + np.where(is_hard, 50, 5)
    answering, refusing = (
        evaluation(questions, answers - 1, answers, answers + 1).metrics
        for answers in (guesses, np.where(is_hard, np.nan, guesses))
    )
    assert refusing["rmse"] == pytest.approx(5)
    assert refusing["answered"] == pytest.approx(1 - is_hard.mean())
    assert refusing[recipe.metric] > answering[recipe.metric]
