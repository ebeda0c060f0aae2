"""One call to each service, with the made-up examples."""

import csv
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
EXAMPLES = CHECKOUT / "examples"
ARTICLE = (EXAMPLES / "article.txt").read_text(encoding="utf-8")


def post(client, path, **body):
    reply = client.post(path, json=body)
    assert reply.status_code == 200, reply.text
    return reply.json()


def predict_life(client):
    with (EXAMPLES / "fleet.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["cell_id"] == "rack1-a"]
    cycles = [
        {"cycle": int(row["cycle"]), "discharge_capacity_ah": float(row["discharge_capacity_ah"])}
        for row in rows
    ]
    return post(client, "/v1/battery/predict", nominal_capacity_ah=1.1, cycles=cycles)


def assert_all_four_answer(client):
    scored = post(client, "/v1/phq9/score", answers=[0, 0, 0, 0, 0, 0, 0, 0, 1])
    assert (scored["total"], scored["severity"], scored["self_harm"]) == (1, "minimal", True)

    estimated = post(client, "/v1/phq9/estimate", answers=[3, 3, 3, 3, 3, 3, None, None, None])
    assert (estimated["severity"], estimated["self_harm"]) == ("severe", None)

    texts = [
        "I have felt empty and worthless for months, and I cannot see the point of getting up.",
        "We finally tried the new bakery by the station, and the cinnamon buns were wonderful.",
    ]
    results = post(client, "/v1/depression-text/classify", texts=texts)["results"]
    assert [result["label"] for result in results] == ["signs", "no_signs"]

    sentences = post(client, "/v1/summarizer/summarize", text=ARTICLE)["sentences"]
    assert sentences
    for sentence in sentences:
        [source] = sentence["sources"]
        assert ARTICLE[source["start"] : source["end"]].split() == sentence["text"].split()

    life = predict_life(client)
    assert life["status"] == "ok"
    assert 0 < life["interval"]["low"] <= life["rul_cycles"] <= life["interval"]["high"]
