import pytest
from hypothesis import given
from hypothesis import strategies as st
from rouge_metric import PyRouge
from rouge_score.rouge_scorer import RougeScorer

from services.summarizer.rouge import average, rouge

WORDS = ["the", "The", "bridge", "opens,", "on", "Monday.", "4.2", "well-kept", "it's"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=25).map(" ".join)
plain_texts = st.lists(st.sampled_from("abcde"), min_size=1, max_size=25).map(" ".join)


@given(texts, texts)
def test_n_grams_and_subsequence_match_googles_implementation(summary, reference):
    expected = RougeScorer(["rouge1", "rouge2", "rouge3", "rougeL"]).score(reference, summary)
    actual = rouge(summary, reference)
    for metric, score in expected.items():
        assert actual[metric] == pytest.approx(tuple(score))


@given(plain_texts, plain_texts)
def test_weighted_subsequence_matches_a_port_of_the_original_script(summary, reference):
    scorer = PyRouge(rouge_n=(), rouge_l=False, rouge_w=True)
    expected = scorer.evaluate([summary], [[reference]])["rouge-w-1.2"]
    assert rouge(summary, reference)["rougeW"] == pytest.approx([expected[key] for key in "prf"])


def test_an_empty_summary_scores_zero_and_counts_in_the_mean():
    mean = average([rouge("", "a b"), rouge("a b", "a b")])
    assert mean["rouge2"] == (0.5, 0.5, 0.5)


def test_accented_words_stay_whole():
    assert rouge("café", "cafè")["rouge1"].f == 0
