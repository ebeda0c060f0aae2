import json
import shutil

import httpx
import pytest
from fastapi.testclient import TestClient

from services.summarizer.app import create_app
from tests.services.summarizer.texts import ENGLISH, FRENCH, INDONESIAN
from tests.support import AUTH
from tests.support.processes import serving
from tests.support.stack import publish

PATH = "/v1/summarizer/summarize"


@pytest.fixture
def own_store(forest_home, home, store):
    shutil.copytree(forest_home / "store", home / "store", dirs_exist_ok=True)
    return store


def events(response):
    blocks = [block.splitlines() for block in response.text.strip().split("\n\n")]
    return [(name[len("event: ") :], json.loads(data[len("data: ") :])) for name, data in blocks]


@pytest.mark.parametrize(("text", "language"), [(f"😀\r\n\r\n{ENGLISH}", "en"), (INDONESIAN, "id")])
def test_the_default_copies_sentences_with_exact_offsets(client, text, language):
    reply = client.post(PATH, json={"text": text}).json()
    assert (reply["method"], reply["language"], reply["warnings"]) == ("extractive", language, [])
    assert reply["summary"] == " ".join(sentence["text"] for sentence in reply["sentences"])
    assert 0 < len(reply["summary"]) < 0.7 * len(text)
    for sentence in reply["sentences"]:
        [source] = sentence["sources"]
        assert text[source["start"] : source["end"]] == sentence["text"]
        assert not sentence["generated"]


def test_the_reply_says_when_no_sentence_fits(client):
    reply = client.post(PATH, json={"text": ENGLISH, "max_words": 5}).json()
    assert (reply["summary"], reply["sentences"]) == ("", [])
    assert reply["warnings"][0]["message"].endswith("at least 7 words.")


@pytest.mark.parametrize(
    ("fields", "code", "pointer"),
    [
        ({"text": " ... "}, "invalid_request", "/text"),
        ({"text": "1. !", "language": "en"}, "no_sentences", "/text"),
        ({"text": "word " * 100_001}, "invalid_request", "/text"),
        ({"text": FRENCH}, "unsupported_language", "/text"),
        ({"text": ENGLISH * 90, "method": "abstractive"}, "text_too_long", "/text"),
        ({"language": "id"}, "language_mismatch", "/language"),
        ({"language": "fr"}, "invalid_request", "/language"),
        ({"max_words": 0}, "invalid_request", "/max_words"),
        ({"max_words": "50"}, "invalid_request", "/max_words"),
        ({"max_sentences": True}, "invalid_request", "/max_sentences"),
        ({"ratio": 0.5}, "invalid_request", "/ratio"),
    ],
)
@pytest.mark.parametrize("stream", [False, True])
def test_bad_input_names_its_field(client, fields, code, pointer, stream):
    response = client.post(PATH, json={"text": ENGLISH, "stream": stream} | fields)
    assert (response.status_code, response.json()["code"]) == (422, code)
    assert response.json()["errors"][0]["pointer"] == pointer


def test_a_version_can_be_pinned(client):
    reply = client.post(PATH, json={"text": ENGLISH}).json()
    pinned = {"text": ENGLISH, "model_version": reply["model_version"]}
    assert client.post(PATH, json=pinned).json() == reply
    assert client.post(PATH, json=pinned | {"text": INDONESIAN}).status_code == 404


def test_bart_is_awaited_with_503_and_then_serves_only_its_language(own_store, publish_bart):
    with TestClient(create_app(), headers=AUTH) as client:
        request = {"text": ENGLISH, "method": "hybrid", "max_words": 40}
        waiting = client.post(PATH, json=request)
        assert (waiting.status_code, waiting.headers["Retry-After"]) == (503, "5")
        assert client.get("/readyz").status_code == 200
        assert client.post(PATH, json={"text": ENGLISH}).status_code == 200

        version = publish_bart(own_store)
        reply = client.post(PATH, json=request).json()
        assert reply["model_version"].startswith(f"{version}.")
        # A random model writes nonsense, and none of it may reach the caller.
        assert reply["sentences"]
        assert all(sentence["text"] in ENGLISH for sentence in reply["sentences"])
        assert client.post(PATH, json=request | {"text": INDONESIAN}).status_code == 503

        streamed = events(client.post(PATH, json=request | {"stream": True}))
        assert streamed == [*(("sentence", one) for one in reply["sentences"]), ("done", reply)]


def test_indonesian_is_loaded_only_when_asked_for(own_store, publish_bart):
    publish_bart(own_store)
    with serving("summarizer", until="/readyz") as server:
        client = httpx.Client(base_url=server.url, headers=AUTH, timeout=120)
        client.post(PATH, json={"text": ENGLISH, "method": "hybrid"}).raise_for_status()
        assert "forest-id" not in client.get("/metrics").text
        client.post(PATH, json={"text": INDONESIAN}).raise_for_status()
        assert "forest-id" in client.get("/metrics").text


def test_a_hybrid_pin_holds_the_forest_too(own_store, publish_bart, tmp_path):
    bart, name = publish_bart(own_store), "summarizer/forest-en"
    old = own_store.live_version(name)
    folder, manifest = own_store.fetch(name, old)
    copy = shutil.copytree(
        folder, tmp_path / "copy", ignore=shutil.ignore_patterns("manifest.json")
    )
    new = publish(own_store, copy, manifest.model_copy(update={"seed": 1}))
    with TestClient(create_app(), headers=AUTH) as client:

        def version(pin):
            request = {"text": ENGLISH, "method": "hybrid", "model_version": pin}
            return client.post(PATH, json=request).json().get("model_version")

        assert version(None) == version(bart) == f"{bart}.{new}"
        assert version(f"{bart}.{old}") == f"{bart}.{old}"
        assert version(f"{bart}.unknown") is None
