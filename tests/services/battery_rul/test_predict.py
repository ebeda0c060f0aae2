import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.battery_rul.schemas import EXAMPLE
from tests.services.battery_rul.cells import NOMINAL, fading, request

CYCLES = np.arange(1, 601)
CLEAN = fading(600)


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


def changed(where, factor):
    capacities = CLEAN.copy()
    capacities[where] *= factor
    return request(capacities)


def test_the_life_its_interval_and_the_forecast_agree(predict):
    reply = predict(request(CLEAN))
    forecast = reply["forecast"]
    assert (reply["status"], reply["as_of_cycle"]) == ("ok", 600)
    assert reply["interval"]["low"] < 200 < reply["interval"]["high"] < 800
    assert reply["soh"] == pytest.approx(CLEAN[-1] / NOMINAL, abs=0.001)
    assert reply["eol_cycle"] == 600 + reply["rul_cycles"] == forecast["cycle"][-1]
    assert forecast["capacity_ah"][-1] == pytest.approx(0.88)
    assert forecast["low_ah"][-1] < 0.88 < forecast["high_ah"][-1]
    assert forecast["later"]["cycle"][-1] == 600 + reply["interval"]["high"]
    assert forecast["later"]["high_ah"][-1] == pytest.approx(0.88, abs=0.002)
    assert reply["signals_used"] == ["discharge_capacity_ah"]
    assert reply["anomaly_score"] < 1


def test_the_example_gets_an_estimate(predict):
    assert predict(EXAMPLE)["status"] == "ok"


@pytest.mark.parametrize("slope", [1.5e-4, 4e-4, 1e-3, 2e-3])
def test_a_straight_fade_has_its_own_line_in_the_interval(predict, slope):
    age = round(0.12 / slope)
    interval = predict(request(3 * (1 - slope * np.arange(1, age + 1)), nominal=3))["interval"]
    assert interval["low"] <= 0.2 / slope - age <= interval["high"]


def test_a_lower_threshold_gives_a_longer_life(predict, client):
    lives = [predict(request(CLEAN, eol_fraction=share))["rul_cycles"] for share in (0.9, 0.8, 0.5)]
    assert lives[0] < lives[1] < lives[2]
    refusal = client.post("/v1/battery/predict", json=request(CLEAN, eol_fraction=0.45))
    assert (refusal.status_code, refusal.json()["code"]) == (422, "unsupported_threshold")


def test_order_repeats_and_the_size_of_the_cell_change_nothing(predict):
    order = np.random.default_rng(0).permutation(np.append(CYCLES - 1, [5, 5, 70]))
    expected = predict(request(CLEAN))
    assert predict(request(CLEAN[order], CYCLES[order])) == expected
    assert predict(request(CLEAN * 64, nominal=NOMINAL * 64))["interval"] == expected["interval"]


def test_a_second_life_cell_gets_an_answer_by_either_kind_of_threshold(predict):
    capacities = np.linspace(0.78, 0.70, 150) * NOMINAL
    assert "`eol_relative_to`" in predict(request(capacities))["reason"]["message"]
    by_nominal = predict(request(capacities, eol_fraction=0.624))
    by_first = predict(request(capacities, eol_relative_to="first"))
    assert by_first["eol_capacity_ah"] == pytest.approx(0.8 * capacities[0])
    assert by_first["rul_cycles"] == by_nominal["rul_cycles"] == pytest.approx(142, rel=0.35)


def test_three_check_ups_are_enough(predict):
    reply = predict(request([0.99, 0.94, 0.9], [1, 200, 400], nominal=1))
    assert (reply["status"], reply["soh"]) == ("ok", 0.9)
    assert reply["interval"]["low"] < 470 < reply["interval"]["high"]


def test_a_body_that_needs_the_general_parser_gets_the_same_answer(predict):
    body = request(CLEAN, chemistry="LFP", eol_fraction=0.85)
    with_null = body | {"cycles": [*body["cycles"], {"cycle": 601, "discharge_capacity_ah": None}]}
    assert predict(with_null) | {"warnings": []} == predict(body) | {"warnings": []}


KEPT = np.random.default_rng(0).random(600) < 0.6
KEPT[-1] = True
DISTURBED = {
    "gaps": request(CLEAN[KEPT], CYCLES[KEPT]),
    "a long gap": request(np.delete(CLEAN, slice(200, 400)), np.delete(CYCLES, slice(200, 400))),
    "every tenth cycle": request(CLEAN[9::10], CYCLES[9::10]),
    "check-ups": changed(slice(49, None, 50), 1.04),
    "a dip below the threshold": changed(300, 0.5),
    "a dip at the very end": changed(-1, 0.5),
    "a cold week": changed(slice(575, 585), 0.95),
    "a recovery": changed(slice(588, None), 1 + 0.02 * np.exp(-np.arange(12) / 6)),
    "a start in mid-life": request(CLEAN[300:], CYCLES[300:]),
    "a partial first cycle": changed(0, 0.3),
}


@pytest.mark.parametrize("name", DISTURBED)
def test_what_is_not_ageing_barely_moves_the_answer(predict, name):
    expected = predict(request(CLEAN))["eol_cycle"]
    assert predict(DISTURBED[name])["eol_cycle"] == pytest.approx(expected, rel=0.05)


def test_zero_needs_a_crossing_that_lasts(predict):
    just, lasting = predict(request(fading(803))), predict(request(fading(830)))
    assert (just["status"], just["rul_cycles"], "at_threshold" in codes(just)) == ("ok", 1, True)
    assert (lasting["status"], lasting["rul_cycles"]) == ("end_of_life", 0)
    assert lasting["eol_cycle"] == pytest.approx(800, abs=1)


def test_a_long_cold_spell_is_flagged_and_once_over_is_no_end_of_life(predict):
    assert predict(changed(slice(540, None), 0.7))["failed"]
    assert predict(changed(slice(480, 570), 0.7))["status"] != "end_of_life"


@pytest.mark.parametrize(("readings", "factor"), [(3, 0), (5, 0), (3, 0.5), (6, 0.5), (200, 0.5)])
def test_a_collapsed_cell_is_failed_and_has_the_health_that_was_measured(predict, readings, factor):
    reply = predict(changed(slice(-readings, None), factor))
    assert (reply["failed"], reply["status"], reply["rul_cycles"]) == (True, "end_of_life", 0)
    assert (reply["reason"]["code"], reply["as_of_cycle"]) == ("cell_failed", 600)
    assert reply["soh"] == pytest.approx(factor * CLEAN[-1] / NOMINAL, abs=0.002)
    assert reply["eol_cycle"] == 601 - readings


def test_a_knee_between_check_ups_is_an_end_of_life_and_no_failure(predict):
    reply = predict(request([1, 0.98, 0.9, 0.7, 0.5], [1, 100, 200, 300, 400], nominal=1))
    assert (reply["status"], reply["failed"]) == ("end_of_life", False)
    assert reply["eol_cycle"] == pytest.approx(250, abs=1)


REFUSED = {
    "too_few_cycles": request(CLEAN[:8]),
    "too_little_of_life": request(CLEAN[-25:], CYCLES[-25:]),
    "no_fade_yet": request(np.full(30, NOMINAL * 1.02)),
    "starts_below_threshold": request(CLEAN * 0.7),
    "above_nominal": request(CLEAN * 2),
    "sudden_change": changed(slice(592, None), 0.9),
    "erratic_capacity": request(np.random.default_rng(0).uniform(0.9, 1.1, 300)),
    "capacity_rising": request(np.linspace(0.93, 1.1, 400)),
    "beyond_training_lives": request(np.linspace(1.1, 1.08, 100), np.arange(1, 101) * 3000),
    "unsupported_chemistry": request(CLEAN, chemistry="Lead-acid"),
}


@pytest.mark.parametrize("code", REFUSED)
def test_a_history_that_cannot_be_judged_gets_its_reason_and_no_number(predict, code):
    reply = predict(REFUSED[code])
    assert reply["reason"]["code"] == code
    assert reply["status"] in ("insufficient_history", "out_of_distribution")
    assert reply["rul_cycles"] is reply["interval"] is reply["forecast"] is None


def test_a_chemistry_that_training_lacks_is_compared_with_no_training_cell(predict):
    usual, other = (predict(request(CLEAN, chemistry=name)) for name in (None, "LTO"))
    assert usual["familiarity"] > 0 == other["familiarity"]


def test_a_signal_from_another_design_of_cell_changes_nothing(predict):
    body = request(CLEAN)
    rows = [row | {"internal_resistance_ohm": 0.4} for row in body["cycles"]]
    foreign = predict(body | {"cycles": rows})
    assert foreign["rul_cycles"] == predict(body)["rul_cycles"]
    assert "signals_unused" in codes(foreign)


def one_row(**row):
    return {"nominal_capacity_ah": 1, "cycles": [{"cycle": 1, "discharge_capacity_ah": 1} | row]}


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        (request(CLEAN * 1000), "/nominal_capacity_ah"),
        (request(CLEAN, nominal=1100), "/nominal_capacity_ah"),
        (request(CLEAN, nominal=0), "/nominal_capacity_ah"),
        (request([]), "/cycles"),
        (request([0, 0]), "/cycles"),
        (request([1.0, 1.05], [7, 7]), "/cycles"),
        (one_row(cycle=1.5), "/cycles/0/cycle"),
        (one_row(cycle=True), "/cycles/0/cycle"),
        (one_row(discharge_capacity_ah=-1), "/cycles/0/discharge_capacity_ah"),
        (one_row(discharge_capacity_ah="1"), "/cycles/0/discharge_capacity_ah"),
        (one_row(discharge_capacity_ah=float("nan")), "/cycles/0/discharge_capacity_ah"),
        (one_row(temp_avg_c="warm"), "/cycles/0/temp_avg_c"),
        (one_row(rul=100), "/cycles/0/rul"),
        (one_row() | {"references": [one_row(), one_row(rul=1)]}, "/references/1/cycles/0/rul"),
        (one_row() | {"references": [one_row(cycle=0.5)]}, "/references/0/cycles/0/cycle"),
        (one_row() | {"references": [request([0, 0])]}, "/references/0/cycles"),
        (one_row() | {"model_version": "../x"}, "/model_version"),
        (one_row() | {"eol_relative_to": "last"}, "/eol_relative_to"),
    ],
)
def test_bad_input_is_refused_by_name(client, body, pointer):
    reply = client.post("/v1/battery/predict", content=json.dumps(body))
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, pointer)


@given(
    first=st.sampled_from([0, 1, 40, 900]),
    steps=st.lists(st.sampled_from([1, 1, 1, 2, 40]), min_size=1, max_size=90),
    fade=st.floats(-1e-3, 4e-3),
    noise=st.sampled_from([0, 0.001, 0.01, 0.2]),
    threshold=st.sampled_from([0.5, 0.8, 0.9]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_history_gets_a_coherent_reply(predict, first, steps, fade, noise, threshold):
    wobble = np.random.default_rng(0).normal(0, noise, len(steps))
    health = np.abs(0.97 - fade * np.arange(len(steps)) + wobble)
    reply = predict(request(health, first + np.cumsum(steps) - steps[0], 1, eol_fraction=threshold))
    assert (reply["rul_cycles"] is None or reply["failed"]) == (reply["reason"] is not None)
    if reply["status"] == "ok":
        assert 0 <= reply["interval"]["low"] < reply["rul_cycles"] < reply["interval"]["high"]
        lines = np.array([reply["forecast"][name] for name in ("low_ah", "capacity_ah", "high_ah")])
        assert (np.diff(lines, axis=0) >= 0).all()
        assert (np.diff(lines, axis=1) <= 0).all()
        assert (np.diff(reply["forecast"]["cycle"]) > 0).all()
