"""What every method starts from, and the method that copies sentences."""

from collections.abc import Iterator
from dataclasses import dataclass

from core.schemas import Notice
from services.summarizer.document import Document
from services.summarizer.draft import Draft, copied
from services.summarizer.forest import Forest
from services.summarizer.lexicon import Language
from services.summarizer.schemas import SummarizeRequest, SummarySentence
from services.summarizer.selection import Budget, Ratings, fewest_words, select


@dataclass(frozen=True)
class Brief:
    """A rated text, and the summary that is wanted of it."""

    ratings: Ratings
    budget: Budget
    """The caller's limits."""
    default_words: int
    """The length that suits the text, for a caller who gives no limit."""
    focus: str | None = None

    @property
    def document(self) -> Document:
        return self.ratings.document

    def best(self, budget: Budget) -> list[int]:
        """The sentences to keep within a budget, in the text's order."""
        return select(self.ratings, budget)

    @property
    def warnings(self) -> list[Notice]:
        if self.ratings.is_focused or not (self.focus or "").strip():
            return []
        message = "The text has no word of `focus`, so this is a summary of the whole."
        return [Notice(code="focus_not_found", message=message)]


def read_brief(request: SummarizeRequest, language: Language, forest: Forest) -> Brief:
    ratings = forest.rate(Document.read(request.text, language, request.title), request.focus)
    budget = Budget(request.max_words, request.max_sentences)
    return Brief(ratings, budget, ratings.default_words(), request.focus)


def extractive(brief: Brief, draft: Draft) -> Iterator[SummarySentence]:
    document = brief.document
    chosen = [document.sentences[index] for index in brief.best(brief.budget)]
    if not chosen:
        shortest = fewest_words(brief.ratings)
        draft.warn(
            "no_sentence_fits",
            f"No whole sentence fits `max_words`. A summary needs at least {shortest} words.",
        )
    if any(sentence.guessed for sentence in chosen):
        message = "Part of the text has no sentence marks, so its sentences' ends are a guess."
        draft.warn("boundaries_guessed", message)
    for sentence in chosen:
        yield draft.add(copied(sentence))
