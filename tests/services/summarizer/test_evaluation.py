import json

import pytest
from click.testing import CliRunner

from quartet.commands.evaluate import command
from services.summarizer.rouge import rouge
from services.summarizer.words import first_words
from tests.services.summarizer.texts import ENGLISH, FRENCH

REFERENCE = "The harbour bridge will reopen on Monday after a repair that cost $4.2 million."
RECORDS = "".join(
    json.dumps({"text": one, "summary": REFERENCE}) + "\n" for one in (ENGLISH, FRENCH)
)


def send(client, content, **form):
    return client.post("/v1/summarizer/evaluate", files={"file": ("a.jsonl", content)}, data=form)


def test_the_route_scores_what_is_served_beside_the_lead_of_the_same_length(client):
    reply = send(client, RECORDS, max_words=30).json()
    request = {"text": ENGLISH, "max_words": 30}
    summary = client.post("/v1/summarizer/summarize", json=request).json()["summary"]
    result = reply["methods"]["extractive"]
    for key, text in [("scores", summary), ("lead", first_words(ENGLISH, len(summary.split())))]:
        assert result[key] == {name: one._asdict() for name, one in rouge(text, REFERENCE).items()}
    assert (reply["articles"], list(reply["methods"])) == (1, ["extractive"])
    codes = [warning["code"] for warning in reply["warnings"]]
    assert codes == ["method_left_out", "method_left_out", "articles_left_out"]


def test_the_route_refuses_what_it_cannot_do(client):
    assert send(client, RECORDS, methods="hybrid").status_code == 503
    assert send(client, RECORDS * 51).json()["code"] == "too_many_articles"
    assert send(client, RECORDS * 51, limit=1).json()["articles"] == 1
    assert send(client, RECORDS, language="id").status_code == 422


@pytest.fixture
def run(forest_home, monkeypatch):
    monkeypatch.setenv("QUARTET_HOME", str(forest_home))
    return lambda *given: CliRunner().invoke(command, ["summarizer", *map(str, given)]).stdout


def test_the_command_agrees_with_the_route(client, run, tmp_path):
    (tmp_path / "a.jsonl").write_text(RECORDS)
    expected = send(client, RECORDS).json()
    assert json.loads(run(tmp_path / "a.jsonl", "--json")) == expected
    f = expected["methods"]["extractive"]["scores"]["rougeW"]["f"]
    assert f"{100 * f:.2f}" in run(tmp_path / "a.jsonl").splitlines()[-1]


@pytest.mark.parametrize("name", ["indosum_test", "cnndm_validation"])
def test_the_shipped_forests_beat_the_lead_on_real_news(run, shared_data, name):
    file = shared_data / "summaries" / f"{name}.jsonl.gz"
    result = json.loads(run(file, "--limit", 600, "--json"))["methods"]["extractive"]
    assert result["scores"]["rouge1"]["f"] > result["lead"]["rouge1"]["f"] + 0.01
