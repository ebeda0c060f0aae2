"""What holds whichever model is live. Every text here is made up."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from services.depression_text.language import is_english
from services.depression_text.plain import plain
from services.depression_text.self_harm import states_self_harm
from services.depression_text.sentences import sentence_spans


def states(text):
    return states_self_harm(text, plain(text))


@pytest.mark.parametrize(
    "spelling",
    [
        "I'm sure it's fine, but I CAN'T say it doesn't hurt!!",
        "I’m sure it’s fine, but I can’t say it doesn’t hurt 😔",
        '<p>I&#39;m sure its <a href="https://a.org">fine</a> but I cant say it doesnt hurt',
        "i m sure it s fine but i can t say it doesn t hurt",
        "im sure its fine but i cant say it doesnt hurt https://example.org/a?b=c",
        "I am sure it is fine &amp; but I cannot say it does not h\u200bürt",
    ],
)
def test_spellings_of_one_text_have_one_plain_form(spelling):
    assert plain(spelling) == "i am sure it is fine but i can not say it does not hurt"


STATEMENTS = [
    "I want to die",
    "i wanna die",
    "WANT TO DIE",
    "I just really want to fucking die",
    "I want so badly to just die",
    "I'm going to kill myself",
    "I almost killed myself in March",
    "gonna kms",
    "I wish I was dead",
    "I wish I'd never been born",
    "I don't want to live",
    "I dont want to live anymore",
    "I do not want to be alive",
    "I've decided to end my life",
    "I am thinking about ending it all",
    "Everyone would be better off without me",
    "I've been feeling really suicidal",
    "I have suicidal thoughts",
    "I want to go to sleep and never wake up",
    "I started cutting myself again",
    "I can't stop thinking about hurting myself",
]


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize(
    "around", ["{}", "Sadly not. {}. Happy now?", "Thanks to you, {}. In my view it is early."]
)
def test_a_statement_counts_whatever_surrounds_it(statement, around):
    assert states(around.format(statement))


@pytest.mark.parametrize("text", ["I... want... to... die", "I want\nto die"])
def test_punctuation_inside_a_statement_does_not_hide_it(text):
    assert states(text)


@pytest.mark.parametrize(
    "text",
    [
        "I don't want to die, the scan scares me",
        "I would never kill myself",
        "I am not suicidal",
        "I have no suicidal thoughts",
        "I have no thoughts of harming myself",
        "I don't have any thoughts of hurting myself",
        "I have never wanted to die",
        "My friend wants to die",
        "She has been feeling suicidal",
        "They want to die on that hill",
        "I want to die of embarrassment",
        "I was killing myself laughing",
        "I cut myself shaving",
        "I need to cut myself some slack, so I cut myself a slice",
        "I don't want to live in Leeds",
        "I want to take my life back",
        "We ran five kms",
    ],
)
def test_denials_figures_of_speech_and_other_people_do_not_count(text):
    assert not states(text)


@pytest.mark.parametrize("text", ["ok", "Empty.", "Pizza tonight", "idk man this sucks tbh"])
def test_short_english_is_english(text):
    assert is_english(plain(text))


@pytest.mark.parametrize(
    "text",
    [
        "no me siento bien",
        "ich will nicht mehr",
        "Je suis triste depuis des mois",
        "Saya sangat sedih hari ini",
        "我最近一直很难过 ok",
        "мне очень плохо",
        "I am sad. Estoy muy triste y no quiero salir de la cama nunca más en mi vida",
    ],
)
def test_other_languages_are_not(text):
    assert not is_english(plain(text))


@given(st.text(st.characters()))
@example("&#" + "9" * 5000 + "; \ud800\x00 fine")
def test_any_text_can_be_read(text):
    states(text)
    if words := plain(text):
        assert is_english(words) in (True, False)


@given(st.text('ab .!\n😔"', max_size=200))
def test_sentences_cover_all_but_the_spaces_once(text):
    pieces = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(pieces).split()) == "".join(text.split())


def test_a_run_on_post_is_cut_into_pieces():
    assert len(sentence_spans("word " * 100)) == 3
