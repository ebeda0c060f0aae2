import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.summarizer.sentences import split
from services.summarizer.words import count_words, terms, unwrap
from tests.services.summarizer.texts import ENGLISH


def pieces(text, language="en"):
    return [unwrap(sentence.text) for sentence in split(text, language)]


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["Dr. Lee paid $4.50 at 5 p.m. on Monday.", "U.S. Sen. Ann Roe did not."]),
        ("en", ['"Why?" he asked.', '"It fell. We ran," she said.', "Nobody was hurt."]),
        ("en", ['"It began at night.', '"Then it stopped."', "He left.", 'It was "over" now.']),
        ("en", ["we met at noon.", "it rained all day.", "nobody minded."]),
        ("en", ["😀 It opened.", "Café owners cheered."]),
        ("id", ["Brigjen Pol. Budi menyita Rp. 5.000 di Jl. Mawar No. 5.", "Ia lalu pergi."]),
        ("id", ["Saham PT. Maju Tbk. naik, kata Prof. Dr. H. Umar.", "Harganya Rp 1.500."]),
    ],
)
def test_abbreviations_and_quotations_split_sensibly(language, sentences):
    assert pieces(" ".join(sentences), language) == sentences


@pytest.mark.parametrize("width", [32, 40, 55, 72, 80, 100, 120, 200])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_wrapped_lines_give_the_same_sentences(width, newline):
    assert pieces(newline.join(textwrap.wrap(ENGLISH, width))) == pieces(ENGLISH)


def test_headings_and_list_items_stand_alone_without_their_markers():
    text = (
        "# Plans\nBridge Report\n\nWe agreed on three things:\n- repair the deck before the first\n"
        "  storms of the winter\n- paint the rails\n1. Open on Monday\n2) Tell the ferry crew"
    )
    assert pieces(text) == [
        "Plans",
        "Bridge Report",
        "We agreed on three things:",
        "repair the deck before the first storms of the winter",
        "paint the rails",
        "Open on Monday",
        "Tell the ferry crew",
    ]


def test_lines_without_full_stops_or_bullets_stand_alone():
    lines = [sentence.rstrip(".") for sentence in pieces(ENGLISH)]
    assert pieces("\n".join(lines)) == lines


def test_unpunctuated_text_is_cut_into_pieces_of_a_sentences_length():
    text = " ".join(terms(ENGLISH))
    sentences = split(text, "en")
    assert " ".join(sentence.text for sentence in sentences) == text
    assert all(sentence.guessed and 5 < sentence.words <= 36 for sentence in sentences)


def test_a_long_sentence_with_a_full_stop_stays_whole():
    sentence = "The deck " + "and the long rail " * 20 + "were painted."
    assert pieces(f"{sentence} It rained.") == [sentence, "It rained."]


@pytest.mark.parametrize(
    ("dateline", "language"),
    [
        ("(CNN)", "en"),
        ("OSLO, Norway (Reuters) -- ", "en"),
        ("Jakarta, CNN Indonesia -- ", "id"),
        ("Kabar.com - ", "id"),
        ("CAIRO — ", "en"),
        ("Kabar9.com, Jakarta -", "id"),
        ("Kabar9.com, Jakarta ", "id"),
        ("Kabar9.com, Tel Aviv -", "id"),
        ("WARTA.CO,Jakarta- ", "id"),
        ("WARTA.com-", "id"),
        ("JAKARTA- ", "id"),
        ("Jakarta - ", "id"),
    ],
)
def test_a_dateline_belongs_to_no_sentence(dateline, language):
    assert pieces(f"{dateline}Prices rose.", language) == ["Prices rose."]


@pytest.mark.parametrize(
    "text",
    [
        "FALSE - The bridge is safe.",
        "FALSE — The bridge is safe.",
        "Acme (ACM) - Shares fell.",
        "CNN said so.",
        "The Associated Press (AP) Stylebook changed.",
        "Amazon.com - America's largest shop - cut prices.",
        "-5 degrees was the low.",
    ],
)
def test_other_openings_are_kept(text):
    assert pieces(text) == [text]


FRAGMENTS = [*" \n\r\t\xa0\x00.?\"“”'()-•#é😀", "\n\n", "Dr.", "1.", "It", "rained ", "a b " * 30]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join) | st.text(max_size=60))
def test_offsets_are_exact_and_in_order(text):
    reached = 0
    for sentence in split(text, "en"):
        assert reached <= sentence.start < sentence.end
        assert sentence.text == text[sentence.start : sentence.end] == sentence.text.strip()
        assert sentence.words == count_words(sentence.text)
        reached = sentence.end
    assert sum(sentence.text.count("rained") for sentence in split(text, "en")) == text.count(
        "rained"
    )
