import json

import numpy as np
import pytest

from core.errors import Problem
from services.depression_phq9.schemas import ScoreRequest
from services.depression_phq9.scoring import score
from tests.support.surveys import ITEM_NAMES, write_csv, write_survey


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


def test_every_row_gets_what_it_would_get_alone(batch, tmp_path):
    rng = np.random.default_rng(0)
    forms = rng.choice([0, 1, 2, 3, None], (12_000, 9), p=[0.5, 0.2, 0.1, 0.1, 0.1]).tolist()
    previous, difficulty = rng.choice(
        [[None] * 2, [4, "Very"], [20, "Very"], [20, "Somewhat"]], len(forms)
    ).T
    file = write_survey(tmp_path / "s.csv", forms, previous_total=previous, difficulty=difficulty)
    *lines, _ = batch(file)
    for line, answers, before, hard in zip(lines, forms, previous, difficulty, strict=True):
        try:
            alone = score(ScoreRequest(answers=answers, previous_total=before, difficulty=hard))
            assert line["result"] == alone.model_dump()
        except Problem as problem:
            assert line["error"] == problem.document().model_dump()


def test_it_keeps_order_and_ids_and_a_bad_row_fails_alone(batch, tmp_path):
    rows = [[0] * 9, ["often", *[1] * 8], ["", 99, 7, *[2] * 6], ["More than half"] * 8 + [""]]
    *results, end = batch(write_survey(tmp_path / "s.csv", rows, record_id="dcba"))
    assert [line["id"] for line in results] == list("dcba")
    first, unreadable, incomplete, last = results
    assert (first["result"]["total"], last["result"]["total"], end["count"]) == (0, 18, 4)
    assert "Row 3, column 'phq9_1'" in unreadable["error"]["detail"]
    assert unreadable["error"]["self_harm"] is incomplete["error"]["self_harm"] is True
    assert last["result"]["self_harm"] is None


def test_a_file_that_may_be_coded_from_one_gives_no_score_unasked(upload, batch, tmp_path):
    file = write_survey(tmp_path / "s.csv", [[1] * 9] * 500 + [[4] * 9])
    assert upload("batch", file).json()["code"] == "ambiguous_coding"
    *results, _ = batch(file, coding="1-4")
    assert [results[row]["result"]["total"] for row in (0, -1)] == [0, 27]


@pytest.mark.parametrize("name", ["sum_phq9", "total", "total_phq9", "SumScore", "PHQ-9 Score"])
def test_a_stated_total_that_disagrees_is_pointed_out(batch, tmp_path, name):
    file = write_survey(tmp_path / "s.csv", [[1] * 7 + [0, 0]] * 4, **{name: [7, 12, "", 40]})
    found = [codes(line["result"]) for line in batch(file)[:-1]]
    assert found == [[], ["total_mismatch"], [], ["total_mismatch"]]


def test_a_previous_total_that_cannot_be_one_is_pointed_out(batch, tmp_path):
    [line, _] = batch(write_survey(tmp_path / "s.csv", [[0] * 9], previous_total=[31]))
    assert (line["result"]["change"], codes(line["result"])) == (
        None,
        ["previous_total_unreadable"],
    )


def test_a_phq8(batch, tmp_path):
    line, end = batch(write_csv(tmp_path / "s.csv", ITEM_NAMES[:8], [[0, *[2] * 7]]))
    wanted = {"total": 14, "instrument": "phq8", "prorated": False, "self_harm": None}
    assert (line["result"].items() >= wanted.items(), codes(end)) == (True, ["phq8"])


def test_items_that_disagree_within_a_form_are_not_chosen_between(batch, tmp_path):
    rows = [[person, item, item % 2] for person in "ab" for item in range(1, 10)]
    file = write_csv(
        tmp_path / "s.csv", ["patient", "item", "answer"], [*rows, rows[0], ["b", 2, 3]]
    )
    a, b, _ = batch(file)
    assert (a["id"], a["result"]["total"], b["error"]["self_harm"]) == ("a", 5, True)


def test_score_requests(batch, tmp_path):
    requests = [
        {"id": 1, "answers": ["Rarely", *[1] * 8], "previous_total": 20},
        {"id": 2, "answers": [5] * 9},
    ]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, requests)))
    good, bad, _ = batch(tmp_path / "s.jsonl", answer_map="rarely=1")
    assert (good["result"]["change"]["response"], bad["error"]["status"]) == (True, 422)
