import random
from unittest import mock

import pytest

from services.summarizer.bart import Bart
from services.summarizer.bart.drafts import Drafter
from tests.support.tiny_bart import SENTENCES, save_tiny_bart
from trainer.recipes.summarizer.bart.checkpoint import load_checkpoint
from trainer.recipes.summarizer.bart.export import export_checkpoint

LENGTH = 40


class Guesser(Drafter):
    """Drafts a known answer, with some of its tokens spoilt."""

    def __init__(self, answer, error_rate):
        self.rest, self.error_rate, self.random = list(answer), error_rate, random.Random(0)

    def follow(self, token):
        del self.rest[:1]

    def draft(self):
        return [7 if self.random.random() < self.error_rate else each for each in self.rest[:5]]


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exact")
    checkpoint = load_checkpoint(save_tiny_bart(folder / "source"), "en")
    export_checkpoint(checkpoint, folder, quantised=False)
    return Bart.load(folder)


def decode(bart, text, drafter):
    with mock.patch("services.summarizer.bart.engine.Drafter", lambda _: drafter):
        passes = list(bart.search(bart.vocabulary.encode(text * 3), 1, 20, LENGTH))
    return passes[-1], len(passes)


@pytest.mark.parametrize("error_rate", [0, 0.3, 1])
@pytest.mark.parametrize("text", SENTENCES[:3])
def test_drafts_save_passes_and_never_change_the_summary(bart, text, error_rate):
    plain, plain_passes = decode(bart, text, Guesser([], 0))
    drafted, passes = decode(bart, text, Guesser(plain, error_rate))
    assert drafted == plain
    if error_rate == 0:
        assert passes <= plain_passes // 6 + 1


def draft_after(source, summary):
    drafter = Drafter(source)
    for token in summary:
        drafter.draft()
        drafter.follow(token)
    return drafter.draft()


def test_the_longest_match_is_continued():
    assert draft_after([1, 2, 30, 4, 2, 50, 60], [4, 2])[:2] == [50, 60]


def test_a_tie_goes_to_the_next_match_in_reading_order():
    assert draft_after([2, 10, 5, 6, 7, 2, 20, 2, 30], [5, 6, 2])[0] == 20


def test_nothing_is_drafted_after_a_token_that_the_source_lacks():
    assert draft_after([1, 2, 3], [1, 9]) == []
