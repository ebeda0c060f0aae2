"""How likely a summary is to use each word of a text: once, and a second time.

The forest rates sentences one by one. These chances let the selection see what a set of them
covers together.
"""

from itertools import repeat

import numpy as np
from pydantic import BaseModel

from services.summarizer.document import Document, Floats
from services.summarizer.lexicon import LEXICONS
from services.summarizer.rarity import RAREST

USES = (1, 2)


class Coverage(BaseModel):
    """A logistic regression for each of `USES`."""

    common_words: dict[str, float]
    """The log-odds that a summary keeps the word, for words that many articles share."""
    weights: list[list[float]]

    def chances(self, document: Document, scores: Floats) -> Floats:
        """A row for each term of the vocabulary, and a column for each of `USES`."""
        features = term_features(document, scores, self.common_words)
        weights = np.array(self.weights)
        # A forest of an earlier release has weights for the first features only.
        log_odds: Floats = features[:, : weights.shape[1]] @ weights.T
        return 0.5 + 0.5 * np.tanh(log_odds / 2)


def term_features(document: Document, scores: Floats, common_words: dict[str, float]) -> Floats:
    size, term = len(document.vocabulary), document.term
    best = np.zeros(size)
    np.maximum.at(best, term, scores[document.owner])
    prior = np.fromiter(map(common_words.get, document.vocabulary, repeat(np.nan)), float, size)
    shared = np.array(
        [
            np.ones(size),
            np.log(document.frequency),
            document.frequency == 1,
            np.log(best + 0.01),
            np.log(np.bincount(term, scores[document.owner]) + 0.01),
            np.log1p(document.first_sentence),
            np.bincount(term, document.proper) / document.frequency,
            np.full(size, np.log(len(term))),
            np.full(size, scores.max()),
            np.isnan(prior),
            np.where(np.isnan(prior), 0, prior),
        ]
    )
    spoken, function = float(document.is_spoken), ~document.content
    general = np.array(
        [
            document.zipf,
            document.zipf * shared[1],
            document.zipf <= RAREST,
            document.keyness,
            document.among(document.title) & document.content,
            shared[1] * shared[7],
            np.full(size, spoken),
            spoken * shared[1],
            spoken * document.zipf,
            spoken * function,
            spoken * document.among(LEXICONS[document.language].personal),
        ]
    )
    return np.concatenate([shared, shared * function, general]).T
