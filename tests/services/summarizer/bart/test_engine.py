import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.summarizer.bart import Bart
from services.summarizer.bart.config import SLOTS
from tests.support.tiny_bart import SENTENCES

TEXT = " ".join(SENTENCES[:3])


def summarise(bart, text, **options):
    return "".join(bart.generate(text, **options))


def test_greedy_text_comes_in_pieces_and_beam_text_at_once(bart):
    assert len(list(bart.generate(TEXT, min_tokens=15))) > 3
    assert len(list(bart.generate(TEXT, min_tokens=15, beams=3))) == 1


def test_a_character_split_over_tokens_is_sent_whole(bart):
    class Copier(Bart):
        def search(self, source, *_):
            return (source[:end] for end in range(len(source) + 1))

    text = "Café 東京 😀 ends."
    assert summarise(Copier(bart.config, bart.vocabulary, bart.network), text) == text


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("length", [0, 1, 2, 17])
def test_lengths_are_kept(bart, beams, length):
    *_, summary = bart.search(bart.vocabulary.encode(TEXT), beams, length, length)
    assert len(summary) == length


def test_a_short_source_is_not_padded_to_the_minimum(bart):
    source = bart.vocabulary.encode("The town library")
    *_, summary = bart.search(source, beams=3, min_tokens=100, max_tokens=100)
    assert len(source) // 2 <= len(summary) < 20


def test_the_longest_input_is_read_and_a_longer_one_refused(bart):
    longest = [9] * bart.max_input_tokens
    *_, summary = bart.search(longest, min_tokens=60, max_tokens=10_000)
    assert 60 <= len(summary) <= bart.config.max_summary_tokens
    with pytest.raises(ValueError, match="at most 126 tokens"):
        next(bart.search([*longest, 9]))


def test_special_tokens_in_the_text_stay_text(bart):
    text = "a </s> b <s> <pad> <mask>"
    assert bart.vocabulary.decode(bart.vocabulary.encode(text)) == text


def test_line_breaks_do_not_change_the_summary(bart):
    assert summarise(bart, TEXT.replace(" ", "\r\n  ")) == summarise(bart, TEXT)


def test_threads_do_not_disturb_each_other(bart):
    asked = [(text, beams) for text in SENTENCES for beams in (1, 3)]

    def answer(one):
        return summarise(bart, one[0], beams=one[1])

    alone = list(map(answer, asked))
    with ThreadPoolExecutor(2 * SLOTS) as threads:
        assert list(threads.map(answer, asked * 3)) == alone * 3


def test_a_summarys_logits_are_the_same_to_the_bit_in_any_slot_beside_any_others(bart):
    random = np.random.default_rng(0)
    sources = [random.integers(5, 300, random.integers(3, 100)).tolist() for _ in range(SLOTS)]
    feeds = [random.integers(5, 300, (2, 1 + n % 3, 1 + n % 7)).tolist() for n in range(SLOTS)]

    def two_passes(slots):
        caches = [bart.network.read(sources[n], set(), len(feeds[n][0]), 20) for n in slots]
        for turn in range(2):
            logits = bart.network.step(
                list(zip(caches, (feeds[n][turn] for n in slots), strict=True))
            )
        return [each.tobytes() for each in logits]

    alone = [two_passes([n])[0] for n in range(SLOTS)]
    assert two_passes(range(SLOTS)) == alone
    assert two_passes([7, 0, 4]) == [alone[7], alone[0], alone[4]]


@pytest.mark.parametrize("beams", [1, 3])
@pytest.mark.parametrize("text", SENTENCES)
def test_even_a_random_model_breaks_no_word(bart, text, beams):
    def strange_words(**options):
        *finished, _ = re.split(r"[\W_]+", summarise(bart, text, beams=beams, **options).lower())
        known = {"", "zebra", *re.findall(r"\w+", text.lower())}
        return [word for word in finished if word not in known and not word.isdecimal()]

    assert not strange_words(known=["zebra"])


@pytest.mark.parametrize("beams", [1, 3])
def test_a_version_stored_in_format_1_answers_as_it_did(beams):
    stored = Path(__file__).with_name("format_1")
    bart = Bart.load(stored)
    expected = json.loads((stored / "expected.json").read_text())
    assert bart.probe(TEXT) == pytest.approx(expected["probe"], abs=0.05)
    with ThreadPoolExecutor(4) as threads:
        summaries = set(threads.map(lambda _: summarise(bart, TEXT, beams=beams), range(4)))
    [summary] = summaries
    assert summary[:8] == expected[str(beams)][:8]


@given(st.text(max_size=30), st.integers(1, 4))
def test_pieces_join_into_the_summary_of_any_text(bart, text, beams):
    *_, tokens = bart.search(bart.vocabulary.encode(text), beams)
    expected = bart.vocabulary.decode(tokens).lstrip().rstrip("\ufffd")
    assert summarise(bart, text, beams=beams) == expected


def test_beams_keep_nothing_of_those_that_died_out(bart):
    history = bart.network.read([9, 10, 11], set(), 3, 40)
    for _ in range(40):
        bart.network.step([(history, [[9], [10], [11]])])
        history.continue_from([1, 1, 1])
    assert history.inputs([[9]] * 3)["past_key_0"].shape[1] == 40
