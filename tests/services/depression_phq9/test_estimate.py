"""`/estimate` and `/next`, on the shipped model."""

import base64
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from core.errors import Problem
from services.depression_phq9.features import decode_image

FLOORS = {"minimal": 0, "mild": 5, "moderate": 10, "moderately_severe": 15, "severe": 20}
complete_forms = st.lists(st.integers(0, 3), min_size=9, max_size=9)


@given(complete_forms, st.sets(st.integers(0, 8), max_size=8))
def test_only_bands_that_the_answers_allow_get_probability(post, form, hidden):
    answers = [None if item in hidden else answer for item, answer in enumerate(form)]
    reply = post("estimate", answers=answers)
    lowest = sum(filter(None, answers))
    totals = range(lowest, lowest + 3 * len(hidden) + 1)
    possible = {[band for band, floor in FLOORS.items() if t >= floor][-1] for t in totals}
    assert {band for band, p in reply["probabilities"].items() if p > 0} == possible
    assert sum(reply["probabilities"].values()) == pytest.approx(1)
    assert reply["self_harm"] == (None if 8 in hidden else form[8] > 0)


def test_missing_answers_are_expected_to_resemble_those_given(post):
    assert post("estimate", answers=[0] * 5 + [None] * 4)["probabilities"]["minimal"] > 0.99
    assert post("estimate", answers=[3, 3, 3, *[None] * 4, 3, 3])["probabilities"]["severe"] > 0.9


def test_demographics_shift_the_estimate_a_little(post):
    answers = [1, 1, 2, *[None] * 6]
    chances = [
        post("estimate", answers=answers, demographics=person)["probability_10_or_more"]
        for person in ({"income": "high", "age": 70}, {"age": 12}, {"income": "low", "age": 50})
    ]
    assert chances == sorted(set(chances))
    assert chances[1] == post("estimate", answers=answers)["probability_10_or_more"]


@pytest.mark.parametrize("field", ["text", "image"])
def test_input_that_the_model_cannot_use_is_refused(post, field):
    problem = post("estimate", 422, answers=[None] + [1] * 8, **{field: "private words"})
    assert (problem["errors"][0]["pointer"], problem["self_harm"]) == (f"/{field}", True)
    assert "private" not in str(problem)


def test_an_empty_form_gets_no_estimate(post):
    assert post("estimate", 422, answers=[None] * 9)["code"] == "no_answers"


def test_images_are_decoded_or_refused():
    file = io.BytesIO()
    Image.new("L", (5, 300), 200).save(file, "PNG")
    encoded = base64.b64encode(file.getvalue()).decode()
    assert decode_image(f"data:image/png;base64,{encoded}").mean() == 200
    for broken in ("é", "abc", encoded[:60], base64.b64encode(b"GIF89a").decode()):
        with pytest.raises(Problem, match="not a PNG or JPEG"):
            decode_image(broken)


def interview(post, form, refuses=()):
    answers, declined, asked = [None] * 9, [], []
    while not (reply := post("next", answers=answers, declined=declined))["done"]:
        assert reply["screen_positive"] is None
        item = reply["next_item"]
        assert item not in asked
        asked.append(item)
        if item in refuses:
            declined.append(item)
        else:
            answers[item - 1] = form[item - 1]
    return reply, asked, answers


@settings(max_examples=25)
@given(complete_forms, st.sets(st.integers(1, 9), max_size=4))
def test_the_screen_always_asks_item_9_and_never_contradicts_the_answers(post, form, refuses):
    reply, asked, answers = interview(post, form, refuses)
    assert 9 in asked[1:]
    assert reply["next_item"] is None
    assert reply["self_harm"] == (None if 9 in refuses else form[8] > 0)
    lowest = sum(filter(None, answers))
    if lowest >= 10 or lowest + 3 * answers.count(None) < 10:
        assert reply["screen_positive"] is (lowest >= 10)


@pytest.mark.parametrize(("answer", "positive"), [(0, False), (3, True)])
def test_a_clear_case_takes_few_questions(post, answer, positive):
    reply, asked, _ = interview(post, [answer] * 9)
    assert (reply["screen_positive"], len(asked) <= 4) == (positive, True)


def test_declining_everything_is_not_a_negative_screen(post):
    reply = post("next", answers=[None] * 8 + [0], declined=list(range(1, 9)))
    assert (reply["done"], reply["screen_positive"]) == (True, None)
    assert "inconclusive" in [warning["code"] for warning in reply["warnings"]]
