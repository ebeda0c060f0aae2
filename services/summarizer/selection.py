"""Chooses whole sentences to a budget, without repetition.

A candidate is a sentence with those that it needs. A round tries every subset of the best few
candidates, and keeps the one with the highest expected overlap with a reference summary for its
length. A larger budget takes more rounds, and a very long text shares its budget among its parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, islice, product
from math import inf

import numpy as np
from numpy.typing import NDArray

from services.summarizer.context import Context
from services.summarizer.document import Document, Flags, Floats, Integers
from services.summarizer.length import Style, default_words

CANDIDATES = 8
REPETITION = 0.75  # The share of a sentence's content words that makes it a repeat.
FULL_ENOUGH = 0.6
FULL_ABSTRACT = 60  # With this many words, an abstract is all that a default summary draws on.
FOCUSED_ROUNDS = 2  # An answer is short, however long the text.

Candidate = list[int]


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
    """For each term, how likely a summary is to use it once, twice, and so on."""
    style: Style
    naming: Flags | None = None
    """The sentences that name the subject. A summary has one of them, if one fits."""
    relevant: Flags | None = None
    """With a focus, the sentences that bear on it."""

    @property
    def is_focused(self) -> bool:
        return self.relevant is not None

    @cached_property
    def context(self) -> Context:
        return Context(self.document)

    def default_words(self) -> int:
        words = default_words(self.document, self.style)
        return min(words, FOCUSED_ROUNDS * self.style.round_words) if self.is_focused else words


def select(ratings: Ratings, budget: Budget) -> list[int]:
    """Indices in the text's order. Empty only if `budget.words` is below `fewest_words`."""
    document, usable = ratings.document, np.flatnonzero(ratings.context.usable)
    summary = _Summary(ratings, limited=budget.words is not None or budget.sentences is None)
    total = document.total_words
    words, sentences = budget.words or total, budget.sentences or len(document.sentences)
    if budget == Budget():
        if not ratings.is_focused and document.words[document.abstract].sum() >= FULL_ABSTRACT:
            in_abstract = np.intersect1d(usable, document.abstract)
            usable = in_abstract if summary.best_opening_words(in_abstract) else usable
        words = max(ratings.default_words(), summary.best_opening_words(usable))

    parts = min(total // ratings.style.part_words, words // ratings.style.round_words, sentences)
    if parts > 1 and not ratings.is_focused:
        part_of = (np.cumsum(document.words) - 1) * parts // total
        for part in range(parts):
            share = (part + 1) / parts
            own = usable[part_of[usable] == part]
            summary.fill(own, round(words * share), round(sentences * share))
    if ratings.relevant is not None:
        summary.fill(usable[ratings.relevant[usable]], words, sentences)
    if not (ratings.is_focused and summary.chosen):
        summary.fill(usable, words, sentences)
    return sorted(summary.chosen)


def fewest_words(ratings: Ratings) -> int:
    """The length of the shortest summary."""
    context, words = ratings.context, ratings.document.words
    wholes = map(context.needed, np.flatnonzero(context.usable).tolist())
    return min(int(words[one].sum()) for one in wholes if one and context.may_open(one[0]))


class _Summary:
    def __init__(self, ratings: Ratings, limited: bool) -> None:
        self.chosen: set[int] = set()
        self._ratings = ratings
        self._document = ratings.document
        self._context = ratings.context
        self._limited = limited
        self._lengths: list[int] = ratings.document.words.tolist()
        self._words = 0
        self._uses = np.zeros(len(ratings.document.vocabulary), np.intp)
        self._spent: set[int] = set()
        self._merit = ratings.scores * ratings.document.words**0.25

    def best_opening_words(self, among: Integers) -> int:
        """The default length stretches to hold the best sentence, and one with the subject."""
        document = self._document
        everything = document.total_words, len(document.sentences)
        best = islice(self._openers(self._ranked(among), *everything), 1)
        wanted = [*best, *self._naming(*everything)[:1]]
        return max((sum(self._lengths[index] for index in one) for one in wanted), default=0)

    def fill(self, among: Integers, words: int, sentences: int) -> None:
        """Add rounds until the summary is near `words` or has `sentences`."""
        round_words = self._ratings.style.round_words
        spare = min((1 - FULL_ENOUGH) * words, round_words / 2) if self._limited else 0
        while len(self.chosen) < sentences and words - self._words > spare:
            room, most = words - self._words, sentences - len(self.chosen)
            ranked = self._ranked(among[self._document.words[among] <= room])
            candidates = list(islice(self._candidates(ranked, room, most), CANDIDATES))
            if not self.chosen:
                candidates += [one for one in self._naming(room, most) if one not in candidates]
                if not any(self._context.may_open(one[0]) for one in candidates):
                    if (opener := next(self._openers(ranked, room, most), None)) is None:
                        return
                    candidates.append(opener)
            if not candidates:
                return
            for index in self._best_subset(candidates, room, most):
                self.chosen.add(index)
                self._spent.add(index)
                self._words += self._lengths[index]
                np.add.at(self._uses, self._document.terms_of(index), 1)

    def _ranked(self, among: Integers) -> list[int]:
        return list(among[np.argsort(-self._merit[among], kind="stable")].tolist())

    def _candidates(
        self, ranked: list[int], room: int, most: int, opening: float | None = None
    ) -> Iterator[Candidate]:
        """One that would stand before `opening`, the summary's first sentence, must open well."""
        context, seen = self._context, set()
        opening = min(self.chosen, default=-1) if opening is None else opening
        for index in filter(self._adds_something, ranked):
            if not (forms := list(context.forms(index))):
                self._spent.add(index)
            for whole in forms:
                new = [one for one in whole if one not in self.chosen]
                fits = 0 < len(new) <= most and sum(self._lengths[one] for one in new) <= room
                if fits and (new[0] > opening or context.may_open(new[0])):
                    if tuple(new) not in seen:
                        seen.add(tuple(new))
                        yield new
                    break

    def _openers(self, ranked: list[int], room: int, most: int) -> Iterator[Candidate]:
        return self._candidates(ranked, room, most, opening=inf)

    def _naming(self, room: int, most: int) -> list[Candidate]:
        if self._ratings.naming is None:
            return []
        ranked = self._ranked(np.flatnonzero(self._ratings.naming & self._context.usable))
        return [
            *islice(self._openers(ranked, room, most), 1),
            *islice(self._candidates(ranked, room, most), 1),
        ]

    def _adds_something(self, index: int) -> bool:
        if self.chosen and index not in self._spent:
            terms = self._document.terms_of(index)
            content = terms[self._document.content[terms]]
            if np.count_nonzero(self._uses[content]) >= REPETITION * len(content):
                self._spent.add(index)
        return index not in self._spent

    def _best_subset(self, candidates: list[Candidate], room: int, most: int) -> list[int]:
        document, ratings = self._document, self._ratings
        indices = sorted(set(chain.from_iterable(candidates)))
        members = np.array([[index in one for index in indices] for one in candidates], np.float32)
        subsets = np.minimum(_subsets(len(candidates)) @ members, 1)
        subsets = subsets[(subsets @ document.words[indices] <= room) & (subsets.sum(1) <= most)]

        length = document.length[indices]
        tokens = np.concatenate([document.terms_of(index) for index in indices])
        terms, column = np.unique(tokens, return_inverse=True)
        cells = np.repeat(np.arange(len(indices)) * len(terms), length) + column
        counts = np.bincount(cells, minlength=len(indices) * len(terms)).astype(np.float32)
        counts = counts.reshape(len(indices), len(terms))

        repeats = _repeats(counts[:, document.content[terms]]) & (members.T @ members == 0)
        if repeats.any():
            subsets = subsets[((subsets @ repeats) * subsets).sum(1) == 0]
        if not self.chosen:
            opens = np.array([self._context.may_open(index) for index in indices])
            subsets = subsets[opens[subsets.argmax(1)]]
            if (
                ratings.naming is not None
                and (named := subsets @ ratings.naming[indices] > 0).any()
            ):
                subsets = subsets[named]

        before = self._uses[terms]
        after = subsets @ counts + before
        covered = sum(
            (after > use) @ (chance * (before <= use))
            for use, chance in enumerate(ratings.chances[terms].T.astype(np.float32))
        )
        rated = subsets @ (ratings.scores[indices] * length)
        weight = ratings.style.coverage_weight
        overlap = weight * covered + (1 - weight) * rated
        best = subsets[np.argmax(overlap / (subsets @ length + ratings.style.length_offset))]
        return [index for index, taken in zip(indices, best, strict=True) if taken]


def _repeats(content_counts: NDArray[np.float32]) -> Flags:
    """For each pair of sentences, whether one says little that the other does not."""
    present = np.minimum(content_counts, 1)
    shared = present @ present.T
    repeats: Flags = shared >= REPETITION * np.diag(shared)
    return repeats


@cache
def _subsets(size: int) -> Floats:
    return np.array(list(product((0.0, 1.0), repeat=size))[1:], np.float32)
