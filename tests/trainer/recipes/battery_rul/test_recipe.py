from dataclasses import replace

import numpy as np
import pytest
import torch

from core.errors import Problem
from core.manifest import Manifest
from core.reports import Report
from tests.services.battery_rul.cells import NOMINAL, fading, table
from trainer.recipes.base import Context
from trainer.recipes.battery_rul.calibration import conformal_quantile, equal_weights
from trainer.recipes.battery_rul.folds import answer
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.recipe import LifeRecipe
from trainer.recipes.battery_rul.samples import draw_samples
from trainer.recipes.battery_rul.scoring import evaluate_baseline, on_shared_questions, through_life
from trainer.recipes.battery_rul.training import life_loss
from trainer.search import minimize

LIVES = [100 + 6 * number for number in range(20)]
HEADER = "cell_id,cycle,discharge_capacity_ah,heat_c,noise_v,RUL,countdown,total"
QUICK = {"nominal_capacity_ah": NOMINAL, "steps": 40, "trial_steps": 10, "folds": 2}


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


def run_recipe(path, folder, **options):
    recipe, context = LifeRecipe(LifeOptions(**QUICK | options)), Context(0, folder)
    development, held_out = recipe.split(recipe.read([path]), 0)
    (folder / "weights").mkdir()
    fitted = recipe.fit(development, recipe.defaults() | {"latent": 8}, folder / "weights", context)
    manifest = Manifest(name=recipe.model_name, kind=fitted.kind)
    recipe.export(folder / "weights", manifest, folder / "model")
    served = recipe.load(folder / "model", manifest)
    assert recipe.deviation(fitted, served, held_out) < recipe.max_deviation
    return recipe, development, held_out, fitted, served


@pytest.fixture(scope="module")
def trained(cells_file, tmp_path_factory):
    return run_recipe(cells_file, tmp_path_factory.mktemp("run"))


def test_the_model_beats_the_baseline_on_cells_it_never_saw(trained):
    recipe, development, held_out, _, served = trained
    assert not {cell.id for cell in development.cells} & {cell.id for cell in held_out.cells}
    ours, baseline = recipe.evaluate(served, held_out), recipe.baseline(development, held_out)
    assert ours.metrics["rmse"] < 0.7 * baseline.metrics["rmse"]
    assert "heat_c" in served.config.horizons


def test_the_report_has_the_ablation_and_the_plots(trained):
    recipe, _, held_out, fitted, served = trained
    report = Report("Battery")
    recipe.report(report, fitted, recipe.evaluate(served, held_out))
    page = report.html()
    parts = ["without snake", "without tuna", "without the decoder", "Gradient boosting", "mape"]
    assert all(part in page for part in [*parts, "scaled_rmse", "Correlation matrix"])
    assert page.count("<img") == 3


def test_the_papers_variant_feeds_the_selected_signals_to_the_lstm(cells_file, tmp_path):
    *_, held_out, _, served = run_recipe(
        cells_file, tmp_path, signals="network", forest_share=0, steps=10
    )
    samples = held_out.samples.labelled()
    lives = [answer(served.estimator, one)[0] for one in (samples, samples.without_signals())]
    assert "heat_c" in served.config.signal_scales
    assert not np.allclose(*lives)


def test_tuna_can_search_the_space(trained, tmp_path):
    recipe, development, *_ = trained
    context = Context(0, tmp_path)
    prepared = recipe.prepare(development, context)
    study = minimize(
        lambda params: next(recipe.trial(prepared, params, context)),
        recipe.space(),
        optimizer=recipe.optimizer,
        max_trials=3,
        start=recipe.defaults(),
    )
    assert len({trial.loss for trial in study.history if trial.loss < 10}) == 3


def test_no_prediction_changes_when_later_cycles_do(trained):
    *_, held_out, _, served = trained
    cell = held_out.cells[0]
    later = cell.history.cycles > 60
    other = replace(
        cell.history,
        health=cell.history.health - 0.01 * later,
        signals={name: values + later for name, values in cell.history.signals.items()},
    )
    answers = []
    for one in (cell, replace(cell, history=other)):
        samples = draw_samples([one], 0.8, served.config.horizons, 30)
        answers.append(answer(served.estimator, samples.take(np.arange(30)))[0])
    age, same = samples.snapshots.age[:30], answers[0] == answers[1]
    assert set(same[age <= 60]) == {True}
    assert set(same[age > 65]) == {False}  # The first changed readings pass for a dip.


def test_life_columns_are_never_inputs_whatever_their_names(cells_file):
    data = LifeRecipe(LifeOptions(**QUICK)).read([cells_file])
    assert list(data.horizons) == ["heat_c", "noise_v"]


def test_a_stopped_test_gets_no_life_only_a_lower_bound(cells_file):
    data = LifeRecipe(LifeOptions(**QUICK)).read([cells_file])
    assert [cell.life for cell in data.cells] == [*LIVES, None]
    assert data.samples.is_bound[:, 0].tolist() == (data.samples.cell == len(LIVES)).tolist()

    def loss(life):
        curve, one = torch.full((1, 2), life), torch.ones(1, 1)
        return life_loss(curve, curve * 0 + 1, one.long() - 1, one, one * 0, one.bool(), one)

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


def test_a_cell_with_many_moments_counts_once_in_the_interval():
    cells = np.concatenate([np.arange(100), np.zeros(900, int)])
    assert conformal_quantile(cells + 1.0, cells, equal_weights(cells)) == 91


def test_a_refusal_stays_out_of_the_errors_but_counts_against_promotion(trained):
    recipe, _, held_out, *_ = trained
    questions = through_life(held_out.cells)
    is_hard = questions.remaining < 10
    guesses = questions.remaining + np.where(is_hard, 50, 5)
    answering, refusing = (
        evaluate_baseline(lambda _, answers=answers: answers, questions).metrics
        for answers in (guesses, np.where(is_hard, np.nan, guesses))
    )
    assert refusing["rmse"] == pytest.approx(5)
    assert refusing["answered"] == pytest.approx(1 - is_hard.mean())
    assert answering["rmse"] == pytest.approx(answering[recipe.metric])
    assert refusing[recipe.metric] > answering[recipe.metric]


def test_models_are_compared_on_the_questions_that_all_answered():
    answers = {"ours": np.array([11, 21, np.nan]), "theirs": np.array([12.0, 22, 900])}
    figures = on_shared_questions(np.array([10.0, 20, 30]), answers)
    assert [one["rmse"] for one in figures.values()] == [1, 2]


def test_signals_improve_a_young_cells_estimate_and_fade_out_near_the_end(trained):
    *_, held_out, _, served = trained
    samples = held_out.samples.labelled()
    informed, alone = (
        answer(served.estimator, one)[0] * samples.snapshots.age
        for one in (samples, samples.without_signals())
    )
    young, old = samples.snapshots.age < 50, samples.remaining < 5
    misses = [np.abs(one - samples.remaining)[young].mean() for one in (informed, alone)]
    assert misses[0] < 0.5 * misses[1]
    assert np.abs(informed - alone)[old].mean() < 0.3 * np.abs(informed - alone)[young].mean()
