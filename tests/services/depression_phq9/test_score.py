import json
import subprocess
import sys
from fractions import Fraction

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from core.errors import Problem
from services.depression_phq9.app import create_app
from services.depression_phq9.schemas import ScoreRequest
from services.depression_phq9.scoring import score
from tests.support import AUTH


def with_total(total):
    return [min(3, max(0, total - 3 * item)) for item in range(9)]


@pytest.mark.parametrize(
    ("scheme", "bands"),
    [
        ("standard", {"minimal": 5, "mild": 5, "moderate": 5, "moderately_severe": 5, "severe": 8}),
        ("paper", {"normal": 10, "mild": 4, "moderate": 7, "severe": 7}),
    ],
)
def test_every_total_is_in_its_band(post, scheme, bands):
    replies = [post("score", answers=with_total(total), scheme=scheme) for total in range(28)]
    assert [reply["total"] for reply in replies] == list(range(28))
    assert [r["severity"] for r in replies] == [b for b, size in bands.items() for _ in range(size)]
    assert [reply["screen_positive"] for reply in replies] == [False] * 10 + [True] * 18


@given(st.lists(st.sampled_from([0, 1, 2, 3, 0, 1, 2, 3, None]), min_size=9, max_size=9))
def test_any_form_is_prorated_or_refused_and_never_loses_item_9(answers):
    flag = None if answers[8] is None else answers[8] > 0
    known = [answer for answer in answers if answer is not None]
    if len(known) < 7:
        with pytest.raises(Problem) as refusal:
            score(ScoreRequest(answers=answers))
        assert refusal.value.extra["self_harm"] is flag
        return
    reply = score(ScoreRequest(answers=answers))
    assert reply.total == int(Fraction(9 * sum(known), len(known)) + Fraction(1, 2))
    assert (reply.self_harm, reply.prorated) == (flag, len(known) < 9)


def test_a_half_rounds_up_into_the_next_band(post):
    reply = post("score", answers=[1, 1, 1, 1, None, 0, 0, 0, 0])
    assert (reply["total"], reply["severity"], reply["missing_items"]) == (5, "mild", [5])


def test_item_9_is_flagged_at_the_lowest_total(post):
    reply = post("score", answers=[0] * 8 + [1])
    assert (reply["severity"], reply["self_harm"]) == ("minimal", True)
    assert reply["warnings"][0]["code"] == "self_harm"


def test_a_refusal_points_to_estimate_and_shows_item_9(post):
    problem = post("score", 422, answers=[None] * 3 + [0] * 5 + [2])
    assert (problem["code"], problem["self_harm"]) == ("too_many_missing", True)
    assert "/v1/phq9/estimate" in problem["detail"]


def test_words_in_any_spelling(post):
    words = ["Not at all", " SEVERAL DAYS ", "more_than_half_the_days", "Nearly everyday"]
    assert post("score", answers=[*words, "1 - Not at all", "2", 3.0, 0, 0])["total"] == 11


@pytest.mark.parametrize("bad", [4, -1, 1.5, True, "", "sometimes", "4", [1], {}, 10**30])
def test_a_bad_answer_is_named_and_not_repeated(post, bad):
    problem = post("score", 422, answers=[0, 0, bad, 0, 0, 0, 0, 0, 0])
    assert problem["errors"][0]["pointer"] == "/answers/2"
    assert "sometimes" not in str(problem)


@pytest.mark.parametrize("count", [0, 2, 8, 10])
def test_the_phq9_needs_nine_answers(post, count):
    assert post("score", 422, answers=[1] * count)["errors"][0]["pointer"] == "/answers"


def test_the_short_forms_come_with_a_full_one(post):
    reply = post("score", answers=[2, 1, 1, 1, 1, 1, 1, 1, 3], difficulty="Very difficult")
    assert (reply["phq2_total"], reply["phq2_positive"], reply["phq8_total"]) == (3, True, 9)
    assert (reply["total"], reply["difficulty"]) == (12, "very_difficult")


def test_the_short_forms_stand_alone(post):
    two = post("score", instrument="phq2", answers=[1, 2])
    assert (two["total"], two["screen_positive"], two["severity"]) == (3, True, None)
    assert (two["self_harm"], two["phq8_total"]) == (None, None)
    eight = post("score", instrument="phq8", answers=[2] * 7 + [None])
    assert (eight["total"], eight["prorated"], eight["self_harm"]) == (16, True, None)
    assert post("score", instrument="phq8", answers=[0] * 8 + [1])["self_harm"] is True
    post("score", 422, instrument="phq2", answers=[1, None])


@pytest.mark.parametrize(
    ("before", "now", "direction", "response", "remission"),
    [
        (20, 10, "improved", True, False),
        (19, 10, "improved", False, False),
        (10, 6, "unchanged", False, False),
        (10, 4, "improved", True, True),
        (9, 4, "improved", None, None),
        (5, 10, "worsened", None, None),
        (0, 4, "unchanged", None, None),
        (4, 2, "unchanged", None, None),
    ],
)
def test_change_between_visits(post, before, now, direction, response, remission):
    change = post("score", answers=with_total(now), previous_total=before)["change"]
    assert list(change.values()) == [now - before, direction, response, remission]


def test_scoring_needs_no_model(home):
    with TestClient(create_app(), headers=AUTH) as client:
        form = {"answers": [1] * 9}
        assert client.post("/v1/phq9/score", json=form).json()["total"] == 9
        refusal = client.post("/v1/phq9/estimate", json=form)
        assert (refusal.status_code, refusal.json()["self_harm"]) == (503, True)


def test_the_service_starts_without_the_statistics_libraries():
    code = "import sys, services.depression_phq9.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "pandas", "statsmodels", "matplotlib", "PIL"}.intersection(loaded)


@pytest.mark.parametrize("route", ["score", "estimate", "next"])
@pytest.mark.parametrize(
    ("body", "flag"),
    [
        ({"answers": [7, *[0] * 7, 2]}, True),
        ({"answers": [*[0] * 8, "Several days"], "patient": "a"}, True),
        ({"answers": [7, *[0] * 8]}, False),
        ({"answers": [*[0] * 8, 7]}, None),
        ({"answers": [7, *[0] * 7, None]}, None),
        ({"answers": [0] * 10}, None),
        ({}, None),
    ],
)
def test_a_slip_elsewhere_in_a_form_does_not_hide_item_9(post, route, body, flag):
    assert post(route, 422, **body)["self_harm"] is flag


def test_a_slip_in_a_batch_of_requests_does_not_hide_item_9(client):
    rows = '{"answers": [7, 0, 0, 0, 0, 0, 0, 0, 2]}\n'
    line = client.post("/v1/phq9/batch", files={"file": rows}).text.splitlines()[0]
    error = json.loads(line)["error"]
    assert (error["self_harm"], error["errors"][0]["pointer"]) == (True, "/answers/0")
