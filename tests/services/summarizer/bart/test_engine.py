from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.summarizer.bart import Bart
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
@pytest.mark.parametrize("allowed", [0, 1, 3])
def test_cancelling_stops_within_a_pass(bart, beams, allowed):
    asked = []

    def cancelled():
        asked.append(True)
        return len(asked) > allowed

    pieces = list(bart.generate(TEXT, beams=beams, min_tokens=15, cancelled=cancelled))
    assert len(asked) == allowed + 1
    assert len(pieces) <= max(allowed - 1, 0)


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
        bart.search([*longest, 9])


def test_special_tokens_in_the_text_stay_text(bart):
    text = "a </s> b <s> <pad> <mask>"
    assert bart.vocabulary.decode(bart.vocabulary.encode(text)) == text


def test_line_breaks_do_not_change_the_summary(bart):
    assert summarise(bart, TEXT.replace(" ", "\r\n  ")) == summarise(bart, TEXT)


def test_threads_do_not_disturb_each_other(bart):
    alone = [summarise(bart, text) for text in SENTENCES]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(lambda text: summarise(bart, text), SENTENCES * 4)) == alone * 4


@given(st.text(max_size=30), st.integers(1, 4))
def test_pieces_join_into_the_summary_of_any_text(bart, text, beams):
    *_, tokens = bart.search(bart.vocabulary.encode(text), beams)
    expected = bart.vocabulary.decode(tokens).lstrip().rstrip("\ufffd")
    assert summarise(bart, text, beams=beams) == expected
