"""A text as sentences and arrays of word ids, which every later step reads."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count, pairwise
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from core.errors import Problem
from services.summarizer.furniture import blank_furniture, is_notice
from services.summarizer.layout import is_law
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.rarity import zipf
from services.summarizer.sentences import Sentence, is_finished, split
from services.summarizer.spacing import respacer
from services.summarizer.words import terms, tokens

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Integers = NDArray[np.intp]

LONGEST_HEADING = 12
COMMON_WORD = 4.3

_ABSTRACT = frozenset({"abstract", "abstrak"})
_MISDECODED = ("Â", "Ã", "â€")  # UTF-8 that a scraper read as Windows-1252.
_LISTED_SECTION = re.compile(r"\W*Sec\.")


def initials_are(test: Callable[[str], bool], words: Collection[str]) -> Flags:
    return np.frombuffer(bytes(map(test, map(itemgetter(0), words))), np.bool_)


def own_sentences(text: str, language: Language) -> list[tuple[Sentence, list[str]]]:
    """The sentences that are not furniture, with their tokens."""
    sentences = split(blank_furniture(text), language)
    if any(sign in text for sign in _MISDECODED):
        from ftfy import fix_encoding

        sentences = [one.reworded(fix_encoding(one.wording)) for one in sentences]
    if mend := respacer(text, language):
        sentences = [one.reworded(mend(one.wording)) for one in sentences]
    found = [(one, tokens(one.wording)) for one in sentences]
    return [(one, words) for one, words in found if not is_notice(one.wording, words)]


@dataclass(frozen=True)
class Document:
    language: Language
    sentences: list[Sentence]
    """Those of the piece itself, without its furniture."""
    is_law: bool
    given_title: str | None
    title: frozenset[str]
    """The terms of the title, or of the first sentence when there is none."""
    vocabulary: dict[str, int]
    term: Integers
    """The vocabulary id of each token of the text."""
    owner: Integers
    """The sentence of each token."""
    offsets: Integers
    """Where each sentence's tokens begin, and then their total."""
    capitalised: Flags

    @classmethod
    def read(cls, text: str, language: Language, title: str | None = None) -> "Document":
        """A text of nothing but furniture is read as it is."""
        found = own_sentences(text, language) or [
            (one, tokens(one.wording)) for one in split(text, language)
        ]
        if not found:
            raise Problem(422, "no_sentences", "The text holds no sentence.", "/text")
        sentences, by_sentence = zip(*found, strict=True)
        cased = list(chain.from_iterable(by_sentence))
        spellings = dict(zip(dict.fromkeys(cased), count()))
        spelling = np.fromiter(map(spellings.__getitem__, cased), np.intp, len(cased))
        lowered = list(map(str.lower, spellings))
        vocabulary = dict(zip(dict.fromkeys(lowered), count()))
        lengths = [len(sentence) for sentence in by_sentence]
        return cls(
            language=language,
            sentences=list(sentences),
            is_law=is_law(text),
            given_title=title,
            title=frozenset(terms(title or sentences[0].wording)),
            vocabulary=vocabulary,
            term=np.fromiter(map(vocabulary.__getitem__, lowered), np.intp)[spelling],
            owner=np.repeat(np.arange(len(sentences)), lengths),
            offsets=np.cumsum([0, *lengths]),
            capitalised=initials_are(str.isupper, spellings)[spelling],
        )

    @cached_property
    def words(self) -> Integers:
        """Each sentence's length as a budget counts it."""
        return np.array([sentence.words for sentence in self.sentences], dtype=np.intp)

    @cached_property
    def total_words(self) -> int:
        return int(self.words.sum())

    @cached_property
    def length(self) -> Integers:
        """Each sentence's length in tokens."""
        return np.diff(self.offsets)

    @cached_property
    def finished(self) -> Flags:
        return np.array([is_finished(sentence.wording) for sentence in self.sentences])

    @cached_property
    def frequency(self) -> Integers:
        return np.bincount(self.term)

    @cached_property
    def distinct(self) -> Flags:
        """For each token, whether it is its term's first use in its sentence."""
        # The smallest type that holds the ids sorts in linear time.
        order = self.term.astype(np.min_scalar_type(len(self.vocabulary))).argsort(kind="stable")
        keys = (self.owner * len(self.vocabulary) + self.term)[order]
        distinct = np.ones(len(keys), np.bool_)
        distinct[order[1:]] = keys[1:] != keys[:-1]
        return distinct

    @cached_property
    def spread(self) -> Integers:
        """How many sentences use each term."""
        return np.bincount(self.term[self.distinct])

    @cached_property
    def first_sentence(self) -> Integers:
        # Ids are given in order of appearance, so a new term raises the running maximum.
        highest = np.maximum.accumulate(self.term)
        return self.owner[highest.searchsorted(np.arange(len(self.vocabulary)))]

    @cached_property
    def proper(self) -> Flags:
        """For each token, whether it has a capital that its place does not explain."""
        proper = self.capitalised.copy()
        proper[self.offsets[:-1]] = False
        return proper

    @cached_property
    def is_name(self) -> Flags:
        """For each term, whether it always has a capital, and is not a common opening word."""
        always = np.bincount(self.term, self.capitalised) == self.frequency
        inside = np.bincount(self.term, self.proper) > 0
        names: Flags = always & self.content & (inside | (self.zipf < COMMON_WORD))
        return names & ~self.among(LEXICONS[self.language].calendar)

    @cached_property
    def content(self) -> Flags:
        """For each term, whether it is more than a function word."""
        return ~self.among(LEXICONS[self.language].function_words)

    @cached_property
    def zipf(self) -> Floats:
        return zipf(self.vocabulary, self.language)

    @cached_property
    def keyness(self) -> Floats:
        """For each term, how surprising its use in so many sentences is."""
        expected = len(self.term) * 10 ** (self.zipf - 9)
        surprise = np.log1p(np.minimum(self.spread / (expected + 0.3), 30))
        return np.asarray(np.log(self.spread + 0.2) * surprise * self.content)

    @cached_property
    def speakers(self) -> frozenset[str]:
        return frozenset(one.speaker for one in self.sentences if one.speaker)

    @property
    def is_spoken(self) -> bool:
        return self.sentences[0].spoken

    @cached_property
    def is_heading(self) -> Flags:
        """Short and without a full stop, or in the capitals of a headline."""
        word = (self.content & ~initials_are(str.isdigit, self.vocabulary))[self.term]
        all_capitals = self.total(word & ~self.capitalised) == 0
        shouted = np.array([one.wording.isupper() for one in self.sentences])
        stopped = np.array([one.wording[-1] not in "?!" for one in self.sentences]) & self.finished
        listed = np.array([bool(one.marker) for one in self.sentences])
        bare = ~self.finished & ~listed & (self.words <= LONGEST_HEADING)
        headings: Flags = (bare | shouted | (all_capitals & ~stopped)) & (not self.is_spoken)
        if self.is_law:  # The lines of its table of contents.
            listing = {one.block for one in self.sentences if _LISTED_SECTION.match(one.wording)}
            headings |= [one.block in listing and one.words < 20 for one in self.sentences]
        return headings

    @cached_property
    def abstract(self) -> list[int]:
        """The sentences of a paper's own summary, if it has one."""
        if self.vocabulary.keys().isdisjoint(_ABSTRACT):
            return []
        for start, end in pairwise(np.flatnonzero(self.is_heading).tolist()):
            if self.sentences[start].wording.lower().strip(":") in _ABSTRACT:
                return list(range(start + 1, end))
        return []

    def among(self, words: frozenset[str]) -> Flags:
        """For each term of the vocabulary, whether it is one of these words."""
        found = np.zeros(len(self.vocabulary), dtype=bool)
        found[list(map(self.vocabulary.__getitem__, self.vocabulary.keys() & words))] = True
        return found

    def terms_of(self, sentence: int) -> Integers:
        return self.term[self.offsets[sentence] : self.offsets[sentence + 1]]

    def total(self, per_token: NDArray[np.generic]) -> Floats:
        """Add up a value over each sentence's tokens."""
        return np.add.reduceat(per_token, self.offsets[:-1], dtype=np.float64)
