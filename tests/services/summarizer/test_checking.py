"""`/check`, with the shipped checker."""

import pytest
from fastapi.testclient import TestClient

from core.settings import Settings
from core.store import ModelStore
from services.summarizer.app import create_app
from services.summarizer.entailment import Entailment
from tests.services.summarizer.texts import ENGLISH, INDONESIAN
from tests.support import AUTH
from trainer.recipes.summarizer.checker.recipe import CheckerOptions, CheckerRecipe

PATH = "/v1/summarizer/check"
TEXT = (
    "The defeat left Rovers four points ahead of United. Ann Roe accused Tom Lind of taking "
    "bribes. The repair cost $4.2 million, the council said on Monday. There is no evidence that "
    "the paint harms fish. A storm killed 27 people in the old town, and the floods that came "
    "later wounded 151 sailors. The boy, whose birth mother was a drug addict, fell ill at the "
    "home of Mrs Hale, who had adopted him. A week later, charges were brought against the mother."
)
CLAIMS = {
    "The defeat left Rovers four points ahead of United.": True,
    "The defeat left Rovers four points behind United.": False,
    "Tom Lind accused Ann Roe of taking bribes.": False,
    "The repair cost $4.2 million.": True,
    "The repair cost $4.2 billion.": False,
    "The paint harms fish.": False,
    "A storm killed 27 people.": True,
    "A storm killed 151 people.": False,
    "The boy's birth mother, a drug addict, was charged.": False,
    "The town is a lovely spot for picnics.": False,
}


@pytest.mark.hub
def test_each_sentence_gets_a_verdict_and_its_sources(home, prepared_store, monkeypatch):
    monkeypatch.setenv("QUARTET_STORE_URL", str(prepared_store))
    request = {"text": TEXT, "summary": " ".join(CLAIMS)}
    with TestClient(create_app(), headers=AUTH) as client:
        reply = client.post(PATH, json=request).json()
        assert client.post(PATH, json=request | {"model_version": "other"}).status_code == 404
    assert {one["text"]: one["supported"] for one in reply["sentences"]} == CLAIMS
    [source] = reply["sentences"][1]["sources"]
    assert TEXT[source["start"] : source["end"]] == next(iter(CLAIMS))

    store = ModelStore.from_settings(Settings(store_url=str(prepared_store)))
    model = Entailment(store.fetch("summarizer/checker-en", reply["model_version"])[0])
    assert set(CheckerRecipe(CheckerOptions()).behaviours(model).values()) == {1}


def test_english_needs_the_checker(client):
    reply = client.post(PATH, json={"text": ENGLISH, "summary": "The ferry runs."})
    assert (reply.status_code, reply.json()["code"]) == (503, "model_unavailable")


def test_indonesian_is_checked_by_its_words_and_says_so(client):
    summary = "Feri tersebut tidak akan beroperasi setelah hari Jumat. Feri akan terus beroperasi."
    reply = client.post(PATH, json={"text": INDONESIAN, "summary": summary}).json()
    assert [one["reason"] for one in reply["sentences"]] == ["copied", "reworded"]
    assert [one["code"] for one in reply["warnings"]] == ["meaning_not_checked"]


@pytest.mark.parametrize("summary", ["", " ... ", "Feri itu berhenti. " * 301])
def test_a_summary_of_no_sentences_or_too_many_is_refused(client, summary):
    reply = client.post(PATH, json={"text": INDONESIAN, "summary": summary})
    assert (reply.status_code, reply.json()["errors"][0]["pointer"]) == (422, "/summary")
