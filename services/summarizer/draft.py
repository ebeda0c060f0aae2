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
        self._starting_at = {sentence.start: sentence for sentence in document.sentences}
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
            and self._words_of(sentence) <= self.spare_words
            and len(sentence.text) < self._spare_characters
        )

    def repeats(self, sentence: SummarySentence) -> bool:
        new = set(terms(sentence.text))
        return any(len(new & old) >= REPEATED_SHARE * len(new) for old in self._terms)

    def add(self, sentence: SummarySentence) -> SummarySentence:
        self.sentences.append(sentence)
        self.words += self._words_of(sentence)
        self._spare_characters -= len(sentence.text) + 1
        self._terms.append(set(terms(sentence.text)))
        return sentence

    def warn(self, code: str, message: str) -> None:
        if (notice := Notice(code=code, message=message)) not in self.warnings:
            self.warnings.append(notice)

    def text(self) -> str:
        """One paragraph, but for a line of its own for each list item and each speaker's turn."""
        text, last = "", None
        for sentence in self.sentences:
            source = self._copy_of(sentence)
            piece = source.wording if source else unwrap(sentence.text)
            is_set_apart = any(one and (one.marker or one.spoken) for one in (source, last))
            is_new_line = is_set_apart and (source and source.block) != (last and last.block)
            if text:
                text += " " if is_finished(text) and not is_new_line else "\n"
            text += (
                f"{source.speaker}: {piece}" if source and source.speaker and is_new_line else piece
            )
            last = source
        return text

    def _copy_of(self, sentence: SummarySentence) -> Sentence | None:
        return None if sentence.generated else self._starting_at.get(sentence.sources[0].start)

    def _words_of(self, sentence: SummarySentence) -> int:
        source = self._copy_of(sentence)
        return source.words if source else count_words(sentence.text)


def copied(sentence: Sentence) -> SummarySentence:
    return SummarySentence(
        text=sentence.text, generated=False, speaker=sentence.speaker, sources=spans([sentence])
    )


def generated(text: str, sources: list[Sentence]) -> SummarySentence:
    return SummarySentence(text=text, generated=True, origin="written", sources=spans(sources))


def spans(sentences: list[Sentence]) -> list[Source]:
    in_order = sorted(sentences, key=lambda sentence: sentence.start)
    return [Source(start=sentence.start, end=sentence.end) for sentence in in_order]
