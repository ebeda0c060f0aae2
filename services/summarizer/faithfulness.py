"""Traces a generated sentence to its sources, and finds where it departs from them.

The checks compare words. They err towards refusal, which only costs the rewording.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import Literal

from services.summarizer.lexicon import Lexicon
from services.summarizer.sentences import Sentence

Fault = Literal["number", "name", "negation", "wording"]

MOST_SOURCES = 3
SUPPORTED_SHARE = 0.6
STEM_LETTERS = 5
NEARBY = 4

_WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[,;:]")
_CONTRACTION = re.compile(r"(?<=\w)n['’]t\b|(?<=\b[Cc]an)not\b")
_NUMBER_SIGN = re.compile(r"\bNo\.(?= ?\d)")
_THOUSANDS_MARK = re.compile(r"(?<=[1-9])[.,](?=\d{3}\b)|(?<=\d\d)[.,](?=\d{3}\b)")
_PAUSES = frozenset(",;:")


@dataclass(frozen=True, slots=True)
class Word:
    written: str
    plain: str
    """Lower case; for a number, its digits and scale."""
    is_number: bool

    @property
    def stem(self) -> str:
        return self.plain if self.is_number else self.plain[:STEM_LETTERS].removesuffix("s")


class Reading:
    """One sentence, in the terms that the checks use."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self.words = list(_words(text, lexicon))
        self.content = self.content_of(self.words)
        self.plain = {word.plain for word in self.words}
        self.pairs = set(pairwise(word.plain for word in self.words))
        self.negations = [
            at for at, word in enumerate(self.words) if word.plain in lexicon.negations
        ]

    def is_content(self, word: Word) -> bool:
        small = self._lexicon.function_words, self._lexicon.negations, _PAUSES
        return not any(word.plain in words for words in small)

    def content_of(self, words: Sequence[Word]) -> set[str]:
        return {word.stem for word in words if self.is_content(word)}

    def around(self, at: int) -> list[Word]:
        return self.words[max(0, at - NEARBY) : at] + self.words[at + 1 : at + 1 + NEARBY]

    def scope(self, negation: int) -> list[str]:
        """The content words from a negation to the end of its clause."""
        clause = takewhile(lambda word: word.plain not in _PAUSES, self.words[negation + 1 :])
        return [word.stem for word in clause if self.is_content(word)]

    def negated(self, reach: int) -> set[str]:
        return {stem for at in self.negations for stem in self.scope(at)[:reach]}


@dataclass(frozen=True)
class Verdict:
    sources: list[Sentence]
    """The best first."""
    fault: Fault | None


class Checker:
    def __init__(self, sentences: Sequence[Sentence], lexicon: Lexicon, cased: bool) -> None:
        """`cased` is false for a model that writes in lower case: any new word may be a name."""
        self._lexicon = lexicon
        self._cased = cased
        self._readings = {sentence: Reading(sentence.text, lexicon) for sentence in sentences}
        words = [word for reading in self._readings.values() for word in reading.words]
        self._known = {word.plain for word in words}
        self._common_stems = {word.stem for word in words if word.written.islower()}

    def check(self, text: str) -> Verdict:
        claim = Reading(text, self._lexicon)
        sources = self._trace(claim)
        return Verdict(sources, self._fault(claim, [self._readings[one] for one in sources]))

    def _trace(self, claim: Reading) -> list[Sentence]:
        """The fewest sentences that account for the claim's words."""
        content, pairs = set(claim.content), set(claim.pairs)
        telling = {word.stem for word in claim.words if word.is_number or word.written.istitle()}

        def gain(sentence: Sentence) -> float:
            reading = self._readings[sentence]
            found = content & reading.content
            return len(found) + len(found & telling) + len(pairs & reading.pairs) / 2

        sources: list[Sentence] = []
        while len(sources) < MOST_SOURCES:
            best = max(self._readings, key=gain)
            if sources and (gain(best) < 2 or not content & self._readings[best].content):
                break
            sources.append(best)
            content -= self._readings[best].content
            pairs -= self._readings[best].pairs
        return sources

    def _fault(self, claim: Reading, sources: list[Reading]) -> Fault | None:
        numbers = (at for at, word in enumerate(claim.words) if word.is_number)
        if not all(_number_is_backed(claim, at, sources) for at in numbers):
            return "number"
        if self._has_new_name(claim) or self._has_mixed_name(claim):
            return "name"
        if _adds_negation(claim, sources) or _drops_negation(claim, sources):
            return "negation"
        backed = claim.content & set().union(*(source.content for source in sources))
        return None if backed and len(backed) >= SUPPORTED_SHARE * len(claim.content) else "wording"

    def _has_new_name(self, claim: Reading) -> bool:
        for at, word in enumerate(claim.words):
            if word.plain in self._known or not claim.is_content(word) or word.is_number:
                continue
            if self._cased and word.written.islower():
                continue
            # An opening capital says nothing, so that word may be a form of an ordinary one.
            ambiguous = at == 0 or not self._cased
            if not (ambiguous and word.stem in self._common_stems):
                return True
        return False

    def _has_mixed_name(self, claim: Reading) -> bool:
        """One person's first name with another's surname, say."""
        for first, second in pairwise(claim.words):
            is_name = all(w.written.istitle() and claim.is_content(w) for w in (first, second))
            if is_name and not any(
                word.plain == first.plain and second.plain in _following(reading, at)
                for reading in self._readings.values()
                if second.plain in reading.plain
                for at, word in enumerate(reading.words)
            ):
                return True
        return False


def _following(reading: Reading, at: int) -> list[str]:
    """The rest of a name or title: the words after this one, up to the first in lower case."""
    rest = takewhile(lambda word: not word.written.islower(), reading.words[at + 1 : at + NEARBY])
    return [word.plain for word in rest]


def _number_is_backed(claim: Reading, at: int, sources: list[Reading]) -> bool:
    """The sources must have the number, and next to one of the same words."""
    context = claim.content_of(claim.around(at))
    return any(
        word.plain == claim.words[at].plain
        and (not context or context & source.content_of(source.around(place)))
        for source in sources
        for place, word in enumerate(source.words)
    )


def _adds_negation(claim: Reading, sources: list[Reading]) -> bool:
    if claim.negations and not any(source.negations for source in sources):
        return True
    negated = set().union(*(source.negated(NEARBY) for source in sources))
    heads = (set(claim.scope(at)[:2]) for at in claim.negations)
    return any(head and not head & negated for head in heads)


def _drops_negation(claim: Reading, sources: list[Reading]) -> bool:
    asserted = claim.content - claim.negated(NEARBY)
    for source in sources:
        for at in source.negations:
            scope = source.scope(at)
            # A word that the sentence also uses before the negation is not denied by it.
            denied = set(scope) - source.content_of(source.words[:at])
            if denied & asserted & set(scope[:1]):
                return True
            if not claim.negations and denied and 2 * len(denied & asserted) >= len(denied):
                return True
    return False


def _words(text: str, lexicon: Lexicon) -> Iterator[Word]:
    held: Word | None = None
    for written in _WORD.findall(_CONTRACTION.sub(" not", _NUMBER_SIGN.sub("", text))):
        number = lexicon.numbers.get(written.lower())
        if written[0].isdigit():
            number = _THOUSANDS_MARK.sub("", written)
        if held is not None and number is not None and (whole := _one_number(held, number)):
            held = Word(held.written, whole, True)
            continue
        if held is not None:
            yield held
        held = Word(written, number or written.lower(), number is not None)
    if held is not None:
        yield held


def _one_number(first: Word, second: str) -> str | None:
    """Two words that make one number, as in "5 million" or "twenty-three"."""
    if first.is_number and second[0] == "e":
        return first.plain + second
    is_tens = first.written.isalpha() and re.fullmatch("[2-9]0", first.plain)
    return first.plain[0] + second if is_tens and len(second) == 1 else None
