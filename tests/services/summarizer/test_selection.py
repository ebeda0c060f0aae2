import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from services.summarizer.document import Document
from services.summarizer.features import PAPER_FEATURES, sentence_features
from services.summarizer.selection import Budget, select
from tests.services.summarizer.texts import ENGLISH, made_up_sentences


def summary(forest, text, **limits):
    document = Document.read(text, "en")
    return [document.sentences[index] for index in select(forest.rate(document), Budget(**limits))]


def test_the_papers_eight_features_have_their_defined_values():
    text = "Boats left Oslo today. In summary 3 boats sank. Crews swam. Boats matter."
    features = sentence_features(Document.read(text, "en", title="Oslo boats"), PAPER_FEATURES)
    rare, common = np.log(4), np.log(4 / 3)
    expected = {
        "tf_isf": [(common + 3 * rare) / 4, (common + 4 * rare) / 5, rare, (common + rare) / 2],
        "capitals": [1, 0.4, 1, 1],
        "proper_nouns": [0.25, 0, 0, 0],
        "cue_phrases": [0, 0.2, 0, 0],
        "numbers": [0, 0.2, 0, 0],
        "relative_length": [0.8, 1, 0.4, 0.4],
        "position": [1, 0.75, 0.5, 1],
        "title_overlap": [2 / 4, 1 / 6, 0, 1 / 3],
    }
    for name in PAPER_FEATURES:
        assert features[name] == pytest.approx(expected[name]), name


@given(words=st.none() | st.integers(1, 150), sentences=st.none() | st.integers(1, 12))
def test_limits_hold_and_order_is_kept(forest, words, sentences):
    chosen = summary(forest, ENGLISH, words=words, sentences=sentences)
    assert sum(one.words for one in chosen) <= (words or 1000)
    assert len(chosen) <= (sentences or 100)
    assert [one.start for one in chosen] == sorted({one.start for one in chosen})
    assert bool(chosen) == (words is None or words >= 7)


@pytest.mark.parametrize("count", [1, 3, 5, 8])
def test_a_limit_in_sentences_alone_is_reached(forest, count):
    assert len(summary(forest, ENGLISH, sentences=count)) == count


def test_a_large_budget_is_used(forest):
    chosen = summary(forest, " ".join(made_up_sentences(100)), words=400)
    assert 350 < sum(one.words for one in chosen) <= 400


def test_a_repeated_sentence_is_taken_once(forest):
    reworded = "On Monday, the town of Marlow Bay will reopen its harbour bridge."
    chosen = summary(forest, f"{reworded} {ENGLISH} {ENGLISH}", sentences=20)
    assert len({one.text for one in chosen}) == len(chosen) == 8
    assert sum("Marlow Bay" in one.text for one in chosen) == 1


def test_a_heading_and_a_cut_off_last_sentence_are_not_chosen(forest):
    text = f"Harbour bridge of Marlow Bay to reopen\n\n{ENGLISH} The mayor promised that the"
    assert all(one.text.endswith(".") for one in summary(forest, text, sentences=20))


def test_a_long_text_is_summarised_from_all_its_parts(forest):
    text = " ".join(made_up_sentences(10_000))
    quarters = {4 * one.start // len(text) for one in summary(forest, text)}
    assert quarters == {0, 1, 2, 3}
