"""What holds whichever model is live. Every text here is made up."""

import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from services.depression_text.crisis import sentences_of
from services.depression_text.language import unread_spans
from services.depression_text.plain import plain
from services.depression_text.sentences import sentence_spans
from services.depression_text.typed import typed


def pieces(text, spans_of):
    return [text[start:end] for start, end in spans_of(text)]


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


@pytest.mark.parametrize("distance", ["10 km", "10km", "10 KMS", "10 kilometres"])
def test_a_distance_is_not_taken_for_slang(distance):
    assert plain(f"ran {distance} today") == plain("ran 10 miles today")


def test_a_long_run_of_marks_is_normalised_in_short_pieces(monkeypatch):
    normalize, lengths = unicodedata.normalize, []
    monkeypatch.setattr(
        unicodedata,
        "normalize",
        lambda form, text: lengths.append(len(text)) or normalize(form, text),
    )
    assert plain("a" + "\u0301\u0316" * 49_000 + " day") == "a day"
    assert max(lengths) < 100


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("I want to K1LL mys3lf", "i want to kill myself"),
        ("s u i c i d e, d.i.e.d", "suicide, died"),
        ("sooooo 𝓭𝓸𝓷𝓮!!!!", "soo done!!"),
        ("ran 5k, took 2 💊", "ran 5k, took 2 [pill]"),
        ("see https://example.org/a &amp; me", "see & me"),
    ],
)
def test_disguises_are_undone_and_digits_and_emoji_kept(text, spelling):
    assert typed(text) == spelling


@pytest.mark.parametrize(
    "text",
    [
        "ok",
        "Empty.",
        "Pizza tonight",
        "idk man this sucks tbh",
        "Ha ha ha, oh hi",
        "We watched a Hayao Miyazaki film in San Juan ¯\\_(ツ)_/¯",
        "I definately recieved it, see https://example.org/que-es-la-vida",
    ],
)
def test_english_is_read(text):
    assert unread_spans(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "Me voy a matar",
        "Me he cortado",
        "No me importa nada",
        "Quiero Morir Hoy",
        "ich will nicht mehr",
        "Je suis triste depuis des mois",
        "Saya sangat sedih hari ini",
        "nataka kufa",
        "我最近一直很难过",
        "мне очень плохо",
    ],
)
def test_other_languages_are_not(text):
    assert pieces(text, unread_spans) == [text]


@pytest.mark.parametrize(
    "part", ["quiero matarme esta noche", "voglio morire", "хочу умереть", "想死"]
)
@pytest.mark.parametrize(
    "around", ["I had a long day and I think that {}", "Nice day. {}. See you!"]
)
def test_the_foreign_part_of_an_english_text_is_named(part, around):
    assert pieces(around.format(part), unread_spans) == [part]


@given(st.text(st.characters()))
@example("&#" + "9" * 5000 + "; \ud800\x00 fine")
def test_any_text_can_be_read(text):
    assert typed(text).isascii()
    assert plain(text) == " ".join(plain(text).split())
    assert all(0 <= start < end <= len(text) for start, end in unread_spans(text))


@given(st.text('abC .!\n😔"', max_size=200))
def test_sentences_cover_all_but_the_spaces_once(text):
    assert "".join("".join(pieces(text, sentence_spans)).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "sentences",
    [
        ["Lovely day at the park.😊", "I feel hopeless.😭", "We had pasta.🍝"],
        ["so tired 😴", "Off to bed now"],
    ],
)
def test_an_emoji_stays_with_its_sentence(sentences):
    assert pieces(" ".join(sentences), sentence_spans) == sentences


@given(st.integers(1, 200), st.data())
def test_any_phrase_of_a_run_on_text_lies_whole_in_one_window(length, data):
    words = [f"w{number}" for number in range(length)]
    first = data.draw(st.integers(0, length - 1))
    phrase = set(words[first : first + 14])
    assert any(phrase <= set(one.split()) for one in pieces(" ".join(words), sentences_of))
