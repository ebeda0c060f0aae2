from pathlib import Path

import numpy as np
import pytest

from core.errors import Problem
from tests.support.surveys import made_up_answers, write_survey
from trainer.recipes.base import Context
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.base import SurveyOptions
from trainer.recipes.depression_phq9.latent_class import LatentClassRecipe

STARTER = Path(__file__).parents[4] / "trainer/starters/phq9/estimate"
RECIPE = LatentClassRecipe(SurveyOptions())
rng = np.random.default_rng(0)
ANSWERS = made_up_answers(rng.normal(size=1500), rng)


def test_it_exports_exactly_and_beats_the_baseline(train, tmp_path):
    sexes = np.where(ANSWERS.sum(axis=1) + rng.normal(0, 9, 1500) > 9, "F", "Male")
    file = write_survey(tmp_path / "s.csv", ANSWERS, Gender=sexes)
    served, fitted, development, held_out = train(RECIPE, file, RECIPE.defaults() | {"classes": 6})
    assert abs(fitted.source.demographics).max() > 0.1
    assert RECIPE.deviation(fitted, served, held_out) < 1e-5
    found, baseline = RECIPE.evaluate(served, held_out), RECIPE.baseline(development, held_out)
    assert found.metrics["log_loss"] < baseline.metrics["log_loss"]
    assert found.metrics["screen_sensitivity"] > 0.95


def test_a_trial_sees_that_one_class_is_too_few(tmp_path):
    context = Context(0, tmp_path)
    prepared = RECIPE.prepare(RECIPE.read([write_survey(tmp_path / "s.csv", ANSWERS)]), context)
    [one], [five] = (
        RECIPE.trial(prepared, RECIPE.defaults() | {"classes": k}, context) for k in (1, 5)
    )
    assert five < one


@pytest.mark.parametrize("cycles", [["a"] * 1500, sorted("abc" * 500)])
def test_no_person_is_on_both_sides_of_the_split(tmp_path, cycles):
    ids = [*range(1400), *range(100)]
    people = RECIPE.read([write_survey(tmp_path / "s.csv", ANSWERS, id=ids, cycle=cycles)])
    development, held_out = RECIPE.split(people, 0)
    assert not set(development.ids) & set(held_out.ids)
    assert set(held_out.cycles) == {cycles[-1]}
    assert len(development.ids) > len(held_out.ids) > 250


def test_every_row_is_accounted_for(tmp_path):
    recipe = LatentClassRecipe(SurveyOptions(answer_map=["Often=3"]))
    odd = [["Often"] * 9, ["?", *[0] * 8], ["", *[0] * 8]]
    recipe.read([write_survey(tmp_path / "s.csv", [*odd, *[[0] * 9] * 100])])
    assert (recipe.rows.read, list(recipe.rows.dropped.values())) == (103, [1, 1])
    assert recipe.rows.labels == {"minimal": 100, "severe": 1}


def test_the_starter_keeps_every_behaviour(tmp_path):
    RECIPE.export(STARTER / "weights", None, tmp_path)
    served = RECIPE.load(tmp_path, None)
    assert set(RECIPE.behaviours(served).values()) == {1.0}
    assert not RECIPE.outputs(served)


def test_too_few_complete_forms_are_refused(tmp_path):
    with pytest.raises(Problem, match="needs 100 complete forms, and the data has 99"):
        RECIPE.read([write_survey(tmp_path / "s.csv", [*ANSWERS[:99], [9] * 9])])


def test_the_papers_rates_average_each_band_against_the_rest():
    found = metrics.paper_metrics(np.eye(5)[[0, 0, 1, 1]], np.array([0, 1, 1, 1]))
    rates = [found[name] for name in ("specificity", "npv", "fpr", "fnr")]
    assert rates == pytest.approx([5 / 6, 3 / 4, 1 / 6, 1 / 6])


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.array([[0.9, 0.1]] * 10 + [[0.4, 0.6]] * 10)
    bands = np.array([0] * 7 + [1] * 3 + [1] * 6 + [0] * 4)
    assert metrics.calibration_error(probabilities, bands) == pytest.approx(0.1)
