import csv
import io
import json
import re
from contextlib import closing

import pytest
from click.testing import CliRunner

from core.batch import MAX_BATCHES_AT_ONCE
from core.catalog import SERVICES
from core.tables import open_table
from quartet.cli import main
from quartet.results.journal import Journal
from tests.journeys.stack import EXAMPLES
from tests.support import KEY
from tests.support.processes import free_port


@pytest.fixture
def quartet(url):
    def run(*arguments, key=KEY):
        env = {"QUARTET_URL": url, "QUARTET_API_KEY": key}
        return CliRunner().invoke(main, list(map(str, arguments)), env=env, catch_exceptions=False)

    return run


def test_a_survey_as_a_german_spreadsheet_saves_it_is_scored_row_by_row(quartet, tmp_path):
    header = ";".join(["ID", *(f"PHQ9_{item}" for item in range(1, 10))])
    rows = [
        "=Zoë;0;1;2;3;0;1;2;3;1",
        ";;;;;;;;;",
        "b;0;oops;0;0;0;0;0;0;2",
        "c;0,0;0;0;0;0;0;0;0;0",
    ]
    (tmp_path / "in").write_bytes("\r\n".join(["Frühjahr", header, *rows]).encode("cp1252"))
    run = quartet("predict", "phq9", tmp_path / "in", "-o", tmp_path / "out.csv")
    assert run.exit_code == 0, run.output
    scored = list(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))
    assert [(row["id"], row["total"], row["self_harm"], row["error"][:5]) for row in scored] == [
        ("'=Zoë", "13", "True", ""),
        ("b", "", "True", "Row 5"),
        ("c", "0", "False", ""),
    ]
    assert "Flagged for self-harm: 2" in run.stderr


def test_an_interrupted_run_resumes_and_ends_like_an_undisturbed_one(
    quartet, tmp_path, monkeypatch
):
    arguments = ("predict", "depression-text", EXAMPLES / "labelled_posts.csv")
    whole = quartet(*arguments).stdout
    record = Journal.record

    def interrupted(journal, *given):
        yield next(record(journal, *given))
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "record", interrupted)
        stopped = quartet(*arguments, "-o", tmp_path / "out.jsonl").stderr
    kept = int(re.search(r"(\d+) results are kept", stopped)[1])
    assert 0 < kept < 120
    assert not (tmp_path / "out.jsonl").exists()
    assert f"Resuming after {kept}" in quartet(*arguments, "-o", tmp_path / "out.jsonl").stderr
    assert (tmp_path / "out.jsonl").read_text() == whole
    assert len(whole.splitlines()) == 120
    assert [path.name for path in tmp_path.iterdir()] == ["out.jsonl"]


def test_a_fleet_becomes_a_workbook_a_plot_and_a_ranking(quartet, tmp_path):
    output, plot = tmp_path / "out.xlsx", tmp_path / "fleet.png"
    run = quartet("predict", "battery", EXAMPLES / "fleet.csv", "-o", output, "--plot", plot)
    with open_table(output) as table:
        life = table.require("rul_cycles")
        lives = {table.text(row, 1): table.number(row, life) for row in table}
    assert lives.pop("rack2-c") is None
    assert f"Nearest their end:\n  {min(lives, key=lives.get)}" in run.stderr
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_a_document_comes_back_with_the_text_that_its_offsets_refer_to(quartet):
    run = quartet("predict", "summarizer", EXAMPLES / "article.txt", "--option", "max_sentences=1")
    result = json.loads(run.stdout)["result"]
    [[source]] = [sentence["sources"] for sentence in result["sentences"]]
    assert result["text"][source["start"] : source["end"]] == result["summary"]


def test_mistakes_get_a_message_with_the_remedy_and_leave_no_file(quartet, tmp_path):
    survey = tmp_path / "survey.csv"
    survey.write_bytes((EXAMPLES / "survey.csv").read_bytes())
    predict = ("predict", "phq9", survey, "-o", tmp_path / "out.csv")
    runs = {
        "QUARTET_API_KEY": quartet(*predict, key="wrong"),
        "colour: Unknown field": quartet(*predict, "--option", "colour=red"),
        "would replace the input": quartet(*predict, "-o", survey),
        "quartet up": quartet("status", "--url", f"http://127.0.0.1:{free_port()}"),
    }
    for message, run in runs.items():
        assert run.exit_code != 0
        assert message in run.stderr
    assert list(tmp_path.iterdir()) == [survey]


def test_status_shows_each_model_and_what_is_missing(quartet, client):
    run = quartet("status")
    assert run.exit_code == 0
    assert client.models.get("battery/life")["live"] in run.stdout
    assert "summarizer/bart-en has no live version" in run.stdout


def test_callers_who_leave_mid_batch_give_their_places_back(client):
    rows = b"answers\n" + b'"[0,0,0,0,0,0,0,0,0]"\n' * 5_000
    for _ in range(MAX_BATCHES_AT_ONCE + 2):
        with closing(iter(client.phq9.batch(io.BytesIO(rows)))) as lines:
            assert next(lines)["result"]["total"] == 0


@pytest.mark.parametrize("service", [*SERVICES, "training"])
def test_inspect_lists_a_files_columns(quartet, service):
    outline = json.loads(quartet("inspect", service, EXAMPLES / "labelled_posts.csv").stdout)
    assert [column["name"] for column in outline["columns"]] == ["text", "label"]


def test_check_fails_a_summary_that_its_text_does_not_support(quartet, tmp_path):
    text, summary = tmp_path / "text.txt", tmp_path / "summary.txt"
    text.write_text("The ferry will carry 40 cars from the first of June.")
    assert quartet("check", text, text).exit_code == 0
    summary.write_text("The ferry will carry 90 cars from the first of June.")
    run = quartet("check", text, summary)
    assert (run.exit_code, json.loads(run.stdout)["sentences"][0]["reason"]) == (1, "wrong_number")
