import re

import numpy as np
import pytest

from services.summarizer.bart.config import Frame, Generation
from services.summarizer.bart.rules import Rules
from services.summarizer.bart.spelling import Spelling, dictionary

SOURCE = "More than 1,700 hal|ib|ut lie four points ahead of McKay in the cold deep sea near Oslo."


class Pieces:
    """A token is a word with its space, a mark, or a part of a word after a bar."""

    def __init__(self):
        self.pieces = ["</s>"]

    def encode(self, text):
        found = [one.lstrip("|") for one in re.findall(r"[ |]?\w+|[^\w |]", text)]
        self.pieces += [one for one in dict.fromkeys(found) if one not in self.pieces]
        return [self.pieces.index(one) for one in found]

    def decode(self, tokens):
        return "".join(self.pieces[token] for token in tokens)


def choice(written, *favourites):
    pieces = Pieces()
    source, summary = pieces.encode(SOURCE), pieces.encode(written)
    ranked = [pieces.encode(one)[0] for one in favourites]
    scores = np.full(len(pieces.pieces), -np.inf, np.float32)
    scores[ranked] = -np.arange(len(ranked))
    rules = Rules(
        Frame(before_source=[], after_source=[], before_summary=[], end=0),
        Generation(min_tokens=0, max_tokens=99, no_repeat_ngram_size=3),
        pieces,
        source,
        Spelling(pieces.decode(source), dictionary("en")),
    )
    return pieces.pieces[next(rules.choices(scores, summary))[1]]


@pytest.mark.parametrize(
    ("written", "favourites", "chosen"),
    [
        ("A hal|ib|ut met a hal|ib", ["ut", "UT"], "ut"),
        ("A hal|ib", ["UT", "ot", " swam", ".", "ut"], "ut"),
        ("More than", ["1", " 1"], " 1"),
        ("It is four points ahead. They are four points", [" ahead", " behind"], " ahead"),
        ("He says so now. She says so", [" now", " too"], " too"),
        (
            "We lie four points ahead of McKay in the cold. Cod lie four points ahead of McKay in",
            [" the", " Oslo"],
            " Oslo",
        ),
        ("A hal|ib", [" swam"], "</s>"),
        ("Says", [" McKAy", " McKay"], " McKay"),
    ],
)
def test_the_best_token_that_breaks_no_word_and_repeats_nothing(written, favourites, chosen):
    assert choice(written, *favourites) == chosen
