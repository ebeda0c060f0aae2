"""What the forest learns to predict for each sentence."""

from collections.abc import Sequence
from itertools import count

import numpy as np

from services.summarizer.document import Floats
from services.summarizer.rouge import ngrams

Terms = Sequence[str]

SCRAP = 6  # A shorter sentence is counted as this long, or one lucky word would make it perfect.


class _Matches:
    """How often each sentence has each n-gram of the reference."""

    def __init__(self, sentences: Sequence[Terms], reference: Terms, n: int) -> None:
        wanted = ngrams(reference, n)
        column = dict(zip(wanted, count()))
        self.wanted = np.array(list(wanted.values()), dtype=float)
        self.counts = np.zeros((len(sentences), len(wanted)))
        for row, sentence in zip(self.counts, sentences, strict=True):
            offered = ngrams(sentence, n)
            for gram in offered.keys() & column.keys():
                row[column[gram]] = offered[gram]
        self.sizes = np.array([max(0, len(one) - n + 1) for one in sentences], dtype=float)

    def f_after_adding_each(self, chosen: Floats) -> Floats:
        hits = np.minimum(chosen @ self.counts + self.counts, self.wanted).sum(axis=1)
        sizes = chosen @ self.sizes + self.sizes + self.wanted.sum()
        return np.asarray(2 * hits / np.maximum(sizes, 1))


def greedy_labels(sentences: Sequence[Terms], reference: Terms) -> Floats:
    """Mark with 1 the sentence that most raises ROUGE-1 plus ROUGE-2, until none does."""
    unigrams, bigrams = (_Matches(sentences, reference, n) for n in (1, 2))
    labels, reached = np.zeros(len(sentences)), 0.0
    while True:
        scores = unigrams.f_after_adding_each(labels) + bigrams.f_after_adding_each(labels)
        scores[labels == 1] = 0
        if scores.max() <= reached:
            return labels
        labels[scores.argmax()], reached = 1, scores.max()


def shared(sentences: Sequence[Terms], reference: Terms, n: int) -> Floats:
    """The share of each sentence's n-grams that the reference has too."""
    grams = _Matches(sentences, reference, n)
    return np.asarray(np.minimum(grams.counts, grams.wanted).sum(axis=1) / grams.sizes.clip(SCRAP))
