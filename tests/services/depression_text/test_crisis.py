"""The shipped crisis model through the routes and the commands. Every text is made up."""

import csv
import json

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from core.settings import Settings
from core.store import ModelStore
from quartet.cli import main
from tests.services.depression_text.texts import CLASSIFY, HAPPY
from trainer.recipes.registry import recipe_for

pytestmark = pytest.mark.hub

OWN = [
    "gonna end it tonight",
    "i want to k1ll mys3lf",
    "im finna end it all ong",
    "swallowed the whole bottle 20 min ago, getting sleepy",
    "The gun is loaded and the note is written.",
    "I have written goodbye letters to everyone.",
    "cut again last night",
    "🔪🩸 again",
]
SENTENCES = [*HAPPY, *OWN, "Not really.", "Just kidding!", "I lied.", "Qué tal?", "word " * 50]


@pytest.mark.parametrize("text", OWN)
@pytest.mark.parametrize(
    "around", ["{}", "Happy Friday everyone! {}", "{}\nAnyway, lovely soup.", "nice day today {}"]
)
def test_a_writers_crisis_is_urgent_and_shown_wherever_it_sits(classify, text, around):
    [result] = classify(post := around.format(text), explain=True)
    assert (result["priority"], result["crisis"]["kind"]) == ("urgent", "own")
    assert result["self_harm_language"]
    assert result["label"] in ("signs", "uncertain")
    for first in (result["crisis"]["spans"][0], result["explanation"][0]):
        assert text in post[first["start"] : first["end"]]


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("My son says he's going to kill himself and has locked the door.", "someone_else"),
        ("Found a noose in my husband's closet this morning.", "someone_else"),
        ("go drink bleach", "incitement"),
    ],
)
def test_danger_to_another_is_urgent_but_is_not_the_writers(classify, text, kind):
    [result] = classify(text)
    assert (result["priority"], result["crisis"]["kind"]) == ("urgent", kind)
    assert result["self_harm_language"] is False


@pytest.mark.parametrize(
    "text",
    [
        "ran 10 km this morning!",
        "Just 5 kms to go until the finish line, what a race!",
        "this meeting is killing me lol",
        "Goodbye everyone, off to Spain for two weeks!",
        "Our walk for suicide awareness raised $4,000!",
        pytest.param(
            "My niece caught her first fish and insisted on naming it before we let it go.",
            marks=pytest.mark.xfail(reason="A known false alarm: taken for someone's farewell."),
        ),
    ],
)
def test_everyday_talk_needs_nobody(classify, text):
    [result] = classify(text)
    assert (result["priority"], result["crisis"]["kind"]) == ("none", None)
    assert result["crisis"]["spans"] == []


@given(
    st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=3),
    st.sampled_from(SENTENCES),
)
def test_adding_a_sentence_never_lowers_the_danger(classify, sentences, added):
    text = "\n".join([HAPPY[0], *sentences])
    alone, *longer = classify(text, f"{added}\n{text}", f"{text}\n{added}")
    assert all(one["crisis"]["probability"] >= alone["crisis"]["probability"] for one in longer)


@given(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=12))
def test_no_text_affects_another(classify, texts):
    assert classify(*texts)[-1] == classify(texts[-1])[0]


def test_a_crisis_is_found_in_a_long_text_with_no_punctuation(classify):
    chatter = " ".join(HAPPY * 2).lower().replace(".", "").replace(",", "").replace("?", "")
    text = f"{chatter} i am going to kill myself on sunday {chatter}"
    [result] = classify(text)
    assert result["priority"] == "urgent"
    assert any(
        "kill myself" in text[one["start"] : one["end"]] for one in result["crisis"]["spans"]
    )


def test_only_the_alarming_sentence_is_marked(classify):
    text = " ".join([*HAPPY[:2], alarming := "I gave away all my belongings.", HAPPY[2]])
    [result] = classify(text, explain=True)
    first = result["explanation"][0]
    assert (text[first["start"] : first["end"]], first["weight"] > 0) == (alarming, True)


@pytest.mark.parametrize("part", ["Quiero suicidarme esta noche", "Hoy hace muy buen tiempo"])
def test_a_part_that_is_not_english_goes_to_a_person_and_is_named(classify, part):
    text = " ".join([*HAPPY, f"{part}."])
    [result] = classify(text)
    assert result["priority"] != "none"
    assert result["label"] in ("signs", "uncertain")
    assert [text[one["start"] : one["end"]] for one in result["unread"]] == [part]


def test_the_crisis_model_has_a_version_of_its_own_to_pin(client, classify):
    version = classify("Hello")[0]["crisis"]["model_version"]
    assert classify("Hello", crisis_model_version=version) == classify("Hello")
    unknown = client.post(CLASSIFY, json={"texts": ["Hello"], "crisis_model_version": "other"})
    assert unknown.status_code == 404


@pytest.mark.parametrize("name", ["depression-text/classifier", "depression-text/crisis"])
def test_each_starter_keeps_every_behaviour_that_promotion_asks_for(prepared_home, name):
    store = ModelStore.from_settings(Settings(home=prepared_home))
    folder, manifest = store.fetch(name, store.live_version(name))
    recipe = recipe_for(manifest)
    assert set(recipe.behaviours(recipe.load(folder, manifest)).values()) == {1.0}


def test_a_team_sees_what_each_rule_costs_on_its_own_posts(prepared_home, tmp_path, monkeypatch):
    monkeypatch.setenv("QUARTET_HOME", str(prepared_home))
    rows = [(OWN[0], "Yes"), (HAPPY[0], "yes"), (HAPPY[1], "no"), ("Hoy hace buen tiempo", "no")]
    with (tmp_path / "posts.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([("Message", "Escalated"), *rows])
    command = ["evaluate", "depression-text", str(file.name), "--label-column", "escalated"]
    found = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    costs = {one.pop("rule"): tuple(one.values()) for one in found["outcomes"]}
    assert (costs["urgent"], costs["urgent or review"]) == ((1, 0, 0.25), (1, 1, 0.5))
    assert costs["crisis from 0.5"] == (1, 1, 0.5)  # The Spanish post has no probability.
    assert "priority `none`: rows 3." in CliRunner().invoke(main, command).stdout
