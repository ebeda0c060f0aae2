"""`/cohort`, `/batch` and `quartet cohort`."""

import json

import numpy as np
import psutil
import pytest
from click.testing import CliRunner

from quartet.cli import main
from tests.support.surveys import ITEM_NAMES, made_up_answers, write_csv, write_survey

rng = np.random.default_rng(0)
ANSWERS = made_up_answers(rng.normal(size=80), rng)
MARKUP = "<script>alert($1$)</script>"


@pytest.fixture
def upload(client):
    def call(route, file, **fields):
        return client.post(f"/v1/phq9/{route}", files={"file": file.read_bytes()}, data=fields)

    return call


def lines(reply):
    return [json.loads(line) for line in reply.text.splitlines()]


def test_a_cohort_is_analysed_in_a_process_that_ends_with_the_request(upload, tmp_path):
    names = [f"D{item}" for item in range(1, 10)]
    file = write_csv(tmp_path / "s.csv", names, ANSWERS)
    refusal = upload("cohort", file).json()
    assert (refusal["status"], refusal["errors"][0]["pointer"]) == (422, "/items")
    assert "D1 to D9" in refusal["detail"]
    before = psutil.Process().children(recursive=True)  # With the server that they fork from.
    cohort = upload("cohort", file, items=names, weight="").json()
    assert (cohort["n"], cohort["columns"]["items"]) == (80, names)
    assert cohort["prevalence"]["estimate"] == (ANSWERS.sum(axis=1) >= 10).mean()
    assert set(psutil.Process().children(recursive=True)) <= set(before)


def test_the_command_writes_a_self_contained_report_in_which_text_stays_text(tmp_path):
    file = write_survey(tmp_path / "s.csv", ANSWERS, gender=["woman", MARKUP] * 40)
    result = CliRunner().invoke(main, ["cohort", str(file), "-o", str(tmp_path / "report.html")])
    assert result.exit_code == 0, result.output
    assert "Item 9 (thoughts of death or self-harm)" in result.stderr
    page = (tmp_path / "report.html").read_text()
    assert page.count('src="data:image/svg') == page.count("src=") == 4
    assert "<script" not in page
    for part in ("&lt;script", "MANOVA", "Estimated marginal means", "Regression", 'class="alert"'):
        assert part in page


def test_the_command_prints_json_and_spares_its_input(tmp_path):
    file = str(write_survey(tmp_path / "s.csv", ANSWERS))
    result = CliRunner().invoke(main, ["cohort", file, "--items", ",".join(ITEM_NAMES)])
    assert json.loads(result.stdout)["n"] == 80
    assert CliRunner().invoke(main, ["cohort", file, "-o", file]).exit_code == 2


def test_a_batch_keeps_order_and_ids_and_a_bad_row_fails_alone(upload, tmp_path):
    rows = [[0] * 9, ["often", *[1] * 8], ["", 99, 7, *[2] * 6], ["Several days"] * 8 + [""]]
    *results, end = lines(upload("batch", write_survey(tmp_path / "s.csv", rows, record_id="dcba")))
    assert [line["id"] for line in results] == list("dcba")
    first, unreadable, incomplete, last = results
    assert (first["result"]["total"], last["result"]["total"], end["count"]) == (0, 9, 4)
    assert "Row 3, column 'phq9_1'" in unreadable["error"]["detail"]
    assert unreadable["error"]["self_harm"] is incomplete["error"]["self_harm"] is True
    assert last["result"]["self_harm"] is None


def test_a_batch_that_may_be_coded_from_one_gives_no_score_unasked(upload, tmp_path):
    file = write_survey(tmp_path / "s.csv", [[1] * 9] * 500 + [[4] * 9])
    assert upload("batch", file).json()["code"] == "ambiguous_coding"
    *results, _ = lines(upload("batch", file, coding="1-4"))
    assert [results[row]["result"]["total"] for row in (0, -1)] == [0, 27]


def test_a_batch_of_score_requests(upload, tmp_path):
    requests = [{"id": 1, "answers": [1] * 9, "previous_total": 20}, {"id": 2, "answers": [5] * 9}]
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, requests)))
    good, bad, _ = lines(upload("batch", tmp_path / "s.jsonl"))
    assert (good["result"]["change"]["response"], bad["error"]["status"]) == (True, 422)
