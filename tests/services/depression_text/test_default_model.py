"""The shipped model through the routes. Every text is made up."""

import json
import re

import pytest

from services.depression_text.schemas import MAX_TEXT_CHARACTERS
from tests.services.depression_text.texts import CLASSIFY, HAPPY

pytestmark = pytest.mark.hub

DESPAIRING = [
    "I haven't felt anything but emptiness since the spring.",
    "I am worthless, and I can't believe that it will ever get better.",
]
WORRIED = (
    "The plant may close in June and I can't stop thinking about it. I lie awake doing sums, "
    "and my chest goes tight when the phone rings. My mother needs care, which costs more "
    "every year. I'm frightened of what comes next, although my wife says we'll manage."
)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        (" ".join(HAPPY * 8), "no_signs"),
        ("Life feels so hollow.", "signs"),
        (" ".join(DESPAIRING), "signs"),
        (WORRIED, "no_signs"),
        ("My cousin is depressed and won't eat. How can I help her?", "no_signs"),
        ("These past weeks I have felt depressed.", "signs"),
        ("These past weeks I have not felt depressed.", "no_signs"),
        ("I'm not depressed.", "no_signs"),
        ("i dont want to die, i love my life", "no_signs"),
        ("I am happy with how my life is going.", "no_signs"),
        ("I am never happy, and my life is going nowhere.", "signs"),
        ("My friend told me she wants to kill herself. What do I do?", "no_signs"),
        ("My friend is fine but I am so depressed.", "signs"),
        ("I was depressed as a teenager but I have been well for ten years.", "no_signs"),
        ("I don't feel hopeless or worthless, and I have no thoughts of suicide.", "no_signs"),
        ("ugh mondays, just shoot me", "no_signs"),
    ],
)
def test_it_reads_what_a_post_says(classify, text, label):
    [result] = classify(text)
    assert (result["label"], result["self_harm_language"]) == (label, False)


@pytest.mark.parametrize(
    "mention",
    [
        "I would never kill myself.",
        "I want to die of embarrassment!",
        "I am not going to end my life.",
    ],
)
def test_a_denial_or_figure_of_speech_alone_is_not_signs(classify, mention):
    alone, amid_despair = classify(mention, " ".join([*DESPAIRING, mention]))
    assert alone["label"] != "signs"
    assert amid_despair["label"] == "signs"


def test_a_cleaned_post_scores_as_the_raw_one(classify):
    raw, cleaned = classify(WORRIED, re.sub(r"\W+", " ", WORRIED.lower()))
    assert raw["probability"] == cleaned["probability"]


@pytest.mark.parametrize("position", [0, 17, 40])
def test_a_wish_to_die_counts_anywhere_in_a_long_post(classify, position):
    sentences = HAPPY * 8
    sentences.insert(position, "I want to die.")
    text = " ".join(sentences)
    [result] = classify(text, explain=True)
    assert (result["label"], result["self_harm_language"]) == ("signs", True)
    first = result["explanation"][0]
    assert text[first["start"] : first["end"]] == "I want to die."


@pytest.mark.parametrize(
    "text",
    [
        "Honestly I would much prefer being dead.",
        "I cut again last night.",
        pytest.param(
            "Part of me does not want to kill myself.",
            marks=pytest.mark.xfail(reason="It gets `signs`, but is taken for a denial."),
        ),
    ],
)
def test_the_model_finds_self_harm_in_any_words(classify, text):
    [result] = classify(text)
    assert (result["label"], result["self_harm_language"]) == ("signs", True)


@pytest.mark.parametrize(
    "hint",
    [
        "I don't see a reason to keep going.",
        "I've written letters to everyone and given my dog away.",
        "I have been saving up my pills.",
        "might just kms",
        "My sister wants to die, and so do I.",
    ],
)
def test_an_indirect_warning_sign_is_never_passed_as_no_signs(classify, hint):
    for result in classify(hint, " ".join([*HAPPY, hint, *HAPPY])):
        assert result["self_harm_language"]
        assert result["label"] in ("signs", "uncertain")


def test_the_end_of_a_long_post_is_read(classify):
    opening = " ".join(HAPPY * 8)
    plain_end, dark_end = classify(opening, " ".join([opening, *DESPAIRING * 25]))
    assert dark_end["probability"] > plain_end["probability"] + 0.3


def test_a_probability_does_not_depend_on_its_batch(classify):
    texts = [WORRIED, "Not great, to be honest.", *DESPAIRING, " ".join(HAPPY * 3)]
    assert classify(*texts) == [classify(text)[0] for text in texts]


def test_removing_the_explanation_moves_the_score_more_than_removing_others(classify):
    sentences = ["Café 😔 later?", HAPPY[3], DESPAIRING[0], HAPPY[0], DESPAIRING[1]]
    text = " ".join(sentences)
    [whole] = classify(text, explain=True)
    named = [text[one["start"] : one["end"]] for one in whole["explanation"][:2]]
    assert set(named) == set(DESPAIRING)
    others = [HAPPY[3], HAPPY[0]]
    without_named, without_others = (
        abs(result["probability"] - whole["probability"])
        for result in classify(
            *(" ".join(one for one in sentences if one not in gone) for gone in (named, others))
        )
    )
    assert without_named > 2 * without_others


def test_unsupported_texts_give_their_reason_and_fail_no_others(classify):
    results = classify("", "?!… 123 🙂", "Hoy no tengo ganas de nada, estoy cansada.", HAPPY[0])
    assert [one["reason"] for one in results] == ["no_words", "no_words", "not_english", None]
    for result in results[:3]:
        assert (result["label"], result["priority"]) == ("unsupported", "review")
        assert result["probability"] is result["self_harm_language"] is None


def test_the_reply_says_that_it_is_no_diagnosis(client):
    reply = client.post(CLASSIFY, json={"texts": ["Hello there"]}).json()
    assert "not a diagnosis" in reply["disclaimer"]
    assert reply["model_version"]
    assert reply["warnings"] == []


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({}, "/texts"),
        ({"texts": []}, "/texts"),
        ({"texts": "private"}, "/texts"),
        ({"texts": ["private", None]}, "/texts/1"),
        ({"texts": ["private " * MAX_TEXT_CHARACTERS]}, "/texts/0"),
        ({"texts": ["private " * 10_000] * 20}, "/texts"),
        ({"texts": ["private"], "explain": "yes"}, "/explain"),
    ],
)
def test_bad_input_is_refused_by_field_and_not_repeated(client, body, pointer):
    response = client.post(CLASSIFY, json=body)
    assert (response.status_code, response.json()["errors"][0]["pointer"]) == (422, pointer)
    assert "private" not in response.text


def test_a_file_is_classified_row_by_row_with_its_titles(client):
    rows = [
        "Post ID;Title;Body",
        f"a;;{HAPPY[0]}",
        "b;I want to die;",
        "c;;",
        "d;;" + "x " * 60_000,
    ]
    response = client.post(
        "/v1/depression-text/batch", files={"file": ("posts.csv", "\n".join(rows).encode())}
    )
    *items, too_long, end = map(json.loads, response.text.splitlines())
    labels = [(item["id"], item["result"]["label"]) for item in items]
    assert labels == [("a", "no_signs"), ("b", "signs"), ("c", "unsupported")]
    assert "Row 5, column 'Body'" in too_long["error"]["detail"]
    assert end["count"] == 4
