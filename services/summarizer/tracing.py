"""Finds the sentences of a text that a summary's sentence was made from."""

from collections.abc import Sequence
from itertools import pairwise

from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.sentences import Sentence
from services.summarizer.words import tokens

MOST_SOURCES = 3
STEM_LETTERS = 5


def attributed(sentence: Sentence) -> str:
    return f"{sentence.speaker}: {sentence.wording}" if sentence.speaker else sentence.wording


class Wording:
    def __init__(self, text: str, language: Language) -> None:
        small = LEXICONS[language].function_words
        written = tokens(text)
        self.terms = [word.lower() for word in written]
        self.pairs = set(pairwise(self.terms))
        self.triples = set(zip(self.terms, self.terms[1:], self.terms[2:], strict=False))
        self.content = {_stem(term) for term in self.terms if term not in small}
        self.capitalised = {word.lower() for word in written if not word.islower()} - small
        self.lower_case = {word for word in written if word.islower()}


class Tracer:
    def __init__(self, sentences: Sequence[Sentence], language: Language) -> None:
        self._language = language
        self.wordings = {one: Wording(attributed(one), language) for one in sentences}

    def sources(self, claim: Wording) -> list[Sentence]:
        """The fewest sentences that account for the claim's words, the best first."""
        content, pairs = set(claim.content), set(claim.pairs)
        telling = set(map(_stem, claim.capitalised))  # Names and numbers.

        def gain(sentence: Sentence) -> float:
            wording = self.wordings[sentence]
            found = content & wording.content
            return len(found) + len(found & telling) + len(pairs & wording.pairs) / 2

        sources: list[Sentence] = []
        while len(sources) < MOST_SOURCES:
            best = max(self.wordings, key=gain)
            if sources and (gain(best) < 2 or not content & self.wordings[best].content):
                break
            sources.append(best)
            content -= self.wordings[best].content
            pairs -= self.wordings[best].pairs
        return sources

    def likenesses(self, text: str) -> dict[Sentence, float]:
        """For each sentence, the Dice coefficient of its content words and the text's."""
        content = Wording(text, self._language).content
        return {
            sentence: 2 * len(content & own.content) / max(len(content) + len(own.content), 1)
            for sentence, own in self.wordings.items()
        }


def _stem(term: str) -> str:
    return term if term.isdigit() else term[:STEM_LETTERS].removesuffix("s")
