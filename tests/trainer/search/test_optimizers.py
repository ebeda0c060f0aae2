"""One contract for every optimiser."""

import json
import math

import numpy as np
import pytest

from trainer.search import (
    FAILED_LOSS,
    OPTIMIZERS,
    Boolean,
    Categorical,
    Float,
    Integer,
    Study,
    minimize,
    select_features,
)

MIXED = {
    "rate": Float(1e-4, 1, log=True),
    "share": Float(0, 1),
    "depth": Integer(1, 12),
    "kernel": Categorical(["linear", "rbf", "poly"]),
    "balanced": Boolean(),
}

every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)


def mixed_loss(p):
    numeric = abs(math.log10(p["rate"]) + 1) + abs(p["share"] - 0.8) + abs(p["depth"] - 9) / 6
    return numeric + (p["kernel"] != "poly") + (not p["balanced"])


def tried(study):
    return [json.dumps(result.params) for result in study.history]


@every_optimizer
@pytest.mark.parametrize("population", [2, 3, 10])
def test_the_budget_goes_to_distinct_configurations_in_range(optimizer, population):
    study = minimize(mixed_loss, MIXED, optimizer=optimizer, max_trials=57, population=population)
    assert len(study.history) == len(set(tried(study))) == 57
    for result in study.history:
        assert 1e-4 <= result.params["rate"] <= 1
        assert result.params["depth"] in range(1, 13)
        assert [type(value) for value in result.params.values()] == [float, float, int, str, bool]
    assert study.best.loss == min(mixed_loss(result.params) for result in study.history)


@every_optimizer
def test_a_seed_repeats_and_another_differs(optimizer):
    first, again, other = (
        tried(minimize(mixed_loss, MIXED, optimizer=optimizer, max_trials=40, seed=seed))
        for seed in (1, 1, 2)
    )
    assert first == again != other


@every_optimizer
def test_a_whole_phase_is_handed_out_until_it_is_told(optimizer):
    start = {"rate": 0.01, "share": 0.5, "depth": 3, "kernel": "rbf", "balanced": False}
    study = Study(MIXED, optimizer=optimizer, max_trials=30, start=start)
    phase = study.ask()
    assert len(phase) == 10
    assert phase[0] == start
    assert study.ask() == phase


@every_optimizer
def test_a_small_space_is_tried_whole_and_then_the_search_stops(optimizer):
    space = {"kernel": Categorical(["linear", "poly"]), "degree": Integer(1, 20)}

    def canonical(params):
        return params | {"degree": 1} if params["kernel"] == "linear" else params

    study = Study(space, optimizer=optimizer, max_trials=1000, canonical=canonical)
    while phase := study.ask():
        study.tell([params["degree"] for params in phase])
    assert len(study.history) == len(set(tried(study))) == 21


@every_optimizer
def test_a_space_without_dimensions_has_one_trial(optimizer):
    assert tried(minimize(lambda _: 1.0, {}, optimizer=optimizer, max_trials=5)) == ["{}"]


@every_optimizer
@pytest.mark.parametrize("failure", [math.nan, math.inf, -math.inf])
def test_failed_trials_never_win(optimizer, failure):
    def loss(params):
        return failure if params["balanced"] else params["share"] - 0.5

    study = minimize(loss, MIXED, optimizer=optimizer, max_trials=80)
    assert not study.best.params["balanced"]
    assert max(result.loss for result in study.history) == FAILED_LOSS


@pytest.mark.parametrize("optimizer", sorted(set(OPTIMIZERS) - {"random"}))
def test_it_beats_random_search_when_the_optimum_is_shifted(optimizer):
    space = {f"x{axis}": Float(-5, 5) for axis in range(6)}

    def median_best(name):
        best = []
        for seed in range(7):
            optimum = np.random.default_rng(100 + seed).uniform(-4, 4, len(space))

            def loss(params, optimum=optimum):
                return float(np.square([*params.values()] - optimum).sum())

            best.append(minimize(loss, space, optimizer=name, max_trials=300, seed=seed).best.loss)
        return np.median(best)

    assert median_best(optimizer) < median_best("random") / 1.5


def test_binary_snake_keeps_the_features_that_matter_and_drops_most_others():
    features = [f"f{n}" for n in range(12)]
    useful = {"f2", "f7", "f9"}
    chosen = select_features(lambda kept: len(useful - set(kept)), features, max_trials=200)
    assert useful <= set(chosen)
    assert len(chosen) <= 5
