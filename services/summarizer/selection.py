"""Chooses whole sentences to a budget, without repetition.

A round tries every subset of the best few sentences, and keeps the one with the highest expected
overlap with a reference summary for its length. A larger budget takes more rounds, and a long text
shares its budget among its parts.
"""

from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from math import sqrt

import numpy as np
from pydantic import BaseModel

from services.summarizer.coverage import USES
from services.summarizer.document import Document, Flags, Floats, Integers

CANDIDATES = 10
SHORTEST_SENTENCE = 4
REPETITION = 0.75  # The share of a sentence's content words that makes it a repeat.
FULL_ENOUGH = 0.6
PART_WORDS = 1500
MOST_DEFAULT_ROUNDS = 6


class Style(BaseModel):
    """The kind of summary that the training data holds."""

    round_words: int
    """The default budget for an article."""
    length_offset: float
    """Stands for the reference's length in the F-measure. A smaller one favours brevity."""
    coverage_weight: float
    """How far a subset is judged by the words it covers, rather than by its sentences' scores."""


@dataclass(frozen=True)
class Budget:
    """Upper limits. With neither, the length follows the training data and the text's size."""

    words: int | None = None
    sentences: int | None = None


@dataclass(frozen=True)
class Ratings:
    document: Document
    scores: Floats
    chances: Floats
    style: Style

    def default_words(self) -> int:
        words = self.document.total_words
        growth = min(max(1.0, sqrt(words / PART_WORDS)), MOST_DEFAULT_ROUNDS)
        return int(min(self.style.round_words * growth, 0.6 * words))


def usable(document: Document) -> Flags:
    """Leaves out scraps and headings, unless the text consists of them."""
    keep: Flags = document.words >= SHORTEST_SENTENCE
    if document.words[document.finished].sum() >= 0.7 * document.total_words:
        keep &= document.finished
    return keep if keep.any() else ~keep


def select(ratings: Ratings, budget: Budget) -> list[int]:
    """Indices in the text's order. Empty only if no usable sentence fits `budget.words`."""
    document = ratings.document
    merit = ratings.scores * document.words**0.25
    ranked = np.argsort(-merit, kind="stable")
    ranked = ranked[usable(document)[ranked]]
    if budget == Budget():
        budget = Budget(max(ratings.default_words(), int(document.words[ranked[0]])))

    total = document.total_words
    words, sentences = budget.words or total, budget.sentences or len(document.sentences)
    parts = max(1, min(total // PART_WORDS, words // ratings.style.round_words, sentences))
    part_of = (np.cumsum(document.words) - 1) * parts // total
    summary = _Summary(ratings, limited=budget.words is not None)
    if parts > 1:
        for part in range(parts):
            share = (part + 1) / parts
            own = ranked[part_of[ranked] == part]
            summary.fill(own, round(words * share), round(sentences * share))
    summary.fill(ranked, words, sentences)
    return sorted(summary.chosen)


class _Summary:
    def __init__(self, ratings: Ratings, limited: bool) -> None:
        self.chosen: list[int] = []
        self._ratings = ratings
        self._document = ratings.document
        self._limited = limited
        self._words = 0
        self._uses = np.zeros(len(ratings.document.vocabulary))
        self._spent: set[int] = set()

    def fill(self, ranked: Integers, words: int, sentences: int) -> None:
        """Add rounds until the summary is near `words` or has `sentences`."""
        round_words = self._ratings.style.round_words
        spare = min((1 - FULL_ENOUGH) * words, round_words / 2) if self._limited else 0
        while len(self.chosen) < sentences and words - self._words > spare:
            room = words - self._words
            fitting = ranked[self._document.words[ranked] <= room].tolist()
            candidates = list(islice(filter(self._adds_something, fitting), CANDIDATES))
            if not candidates:
                return
            for index in self._best_subset(candidates, room, sentences - len(self.chosen)):
                self.chosen.append(index)
                self._spent.add(index)
                self._words += self._document.sentences[index].words
                np.add.at(self._uses, self._document.terms_of(index), 1)

    def _adds_something(self, index: int) -> bool:
        if self.chosen and index not in self._spent:
            terms = self._document.terms_of(index)
            content = terms[self._document.content[terms]]
            if np.count_nonzero(self._uses[content]) >= REPETITION * len(content):
                self._spent.add(index)
        return index not in self._spent

    def _best_subset(self, candidates: list[int], room: int, most: int) -> list[int]:
        document, style = self._document, self._ratings.style
        length = document.length[candidates]
        tokens = np.concatenate([document.terms_of(index) for index in candidates])
        terms, column = np.unique(tokens, return_inverse=True)
        cells = np.repeat(np.arange(len(candidates)) * len(terms), length) + column
        counts = np.bincount(cells, minlength=len(candidates) * len(terms)).astype(np.float64)
        counts = counts.reshape(len(candidates), len(terms))

        subsets = _subsets(len(candidates))
        subsets = subsets[subsets @ document.words[candidates] <= room]
        if most < len(candidates):
            subsets = subsets[subsets.sum(1) <= most]
        if (repeats := _repeats(counts[:, document.content[terms]])).any():
            subsets = subsets[((subsets @ repeats) * subsets).sum(1) == 0]

        before = self._uses[terms]
        after = subsets @ counts + before
        covered = sum(
            (after >= use) @ (self._ratings.chances[terms, place] * (before < use))
            for place, use in enumerate(USES)
        )
        rated = subsets @ (self._ratings.scores[candidates] * length)
        overlap = style.coverage_weight * covered + (1 - style.coverage_weight) * rated
        best = subsets[np.argmax(overlap / (subsets @ length + style.length_offset))]
        return [index for index, taken in zip(candidates, best, strict=True) if taken]


def _repeats(content_counts: Floats) -> Flags:
    """For each pair of sentences, whether one says little that the other does not."""
    present = np.minimum(content_counts, 1)
    shared = present @ present.T
    repeats: Flags = shared >= REPETITION * np.diag(shared)
    np.fill_diagonal(repeats, False)
    return repeats


@cache
def _subsets(size: int) -> Floats:
    return np.array(list(product((0.0, 1.0), repeat=size))[1:])
