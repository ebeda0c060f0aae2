"""A summary as it grows, which takes no sentence that would break a limit."""

from core.schemas import Notice
from services.summarizer.document import Document
from services.summarizer.schemas import Source, SummarySentence
from services.summarizer.selection import Budget
from services.summarizer.sentences import Sentence, is_finished
from services.summarizer.words import count_words, terms, unwrap

REPEATED_SHARE = 0.9


class Draft:
    def __init__(self, document: Document, budget: Budget) -> None:
        self.sentences: list[SummarySentence] = []
        self.warnings: list[Notice] = []
        self.words = 0
        self._most_words = min(budget.words or document.total_words, document.total_words)
        self._most_sentences = budget.sentences or len(document.sentences)
        self._spare_characters = document.sentences[-1].end + 1
        self._terms: list[set[str]] = []

    @property
    def is_full(self) -> bool:
        return len(self.sentences) >= self._most_sentences

    @property
    def spare_words(self) -> int:
        return self._most_words - self.words

    def fits(self, sentence: SummarySentence) -> bool:
        return (
            not self.is_full
            and count_words(sentence.text) <= self.spare_words
            and len(sentence.text) < self._spare_characters
        )

    def repeats(self, sentence: SummarySentence) -> bool:
        new = set(terms(sentence.text))
        return any(len(new & old) >= REPEATED_SHARE * len(new) for old in self._terms)

    def add(self, sentence: SummarySentence) -> SummarySentence:
        self.sentences.append(sentence)
        self.words += count_words(sentence.text)
        self._spare_characters -= len(sentence.text) + 1
        self._terms.append(set(terms(sentence.text)))
        return sentence

    def warn(self, code: str, message: str) -> None:
        if (notice := Notice(code=code, message=message)) not in self.warnings:
            self.warnings.append(notice)

    def text(self) -> str:
        """One paragraph, but for a line break after anything that has no full stop."""
        pieces = (unwrap(sentence.text) for sentence in self.sentences)
        return "".join(piece + (" " if is_finished(piece) else "\n") for piece in pieces).rstrip()


def copied(sentence: Sentence) -> SummarySentence:
    return SummarySentence(text=sentence.text, generated=False, sources=_spans([sentence]))


def generated(text: str, sources: list[Sentence]) -> SummarySentence:
    return SummarySentence(text=text, generated=True, sources=_spans(sources))


def _spans(sentences: list[Sentence]) -> list[Source]:
    in_order = sorted(sentences, key=lambda sentence: sentence.start)
    return [Source(start=sentence.start, end=sentence.end) for sentence in in_order]
