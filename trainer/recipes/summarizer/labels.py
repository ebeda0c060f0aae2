"""What the forest learns to predict for each sentence."""

from collections.abc import Sequence

import numpy as np

from services.summarizer.document import Floats
from services.summarizer.rouge import ngrams

Terms = Sequence[str]


class _Matches:
    """How often each sentence has each n-gram of the reference."""

    def __init__(self, sentences: Sequence[Terms], reference: Terms, n: int) -> None:
        wanted = ngrams(reference, n)
        offered = [ngrams(sentence, n) for sentence in sentences]
        self.wanted = np.array(list(wanted.values()), dtype=float)
        self.counts = np.array([[one.get(gram, 0) for gram in wanted] for one in offered], float)
        self.sizes = np.array([one.total() for one in offered], dtype=float)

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


def shared_bigrams(sentences: Sequence[Terms], reference: Terms) -> Floats:
    """The share of each sentence's word pairs that the reference has too."""
    pairs = _Matches(sentences, reference, 2)
    return np.asarray(np.minimum(pairs.counts, pairs.wanted).sum(axis=1) / pairs.sizes.clip(1))
