"""The methods that BART writes. Each adds sentences to a draft, and yields them as it does."""

from collections.abc import Iterator
from contextlib import closing
from math import ceil

from core.errors import Problem
from services.summarizer.draft import Draft, copied, generated
from services.summarizer.extractive import Brief, extractive
from services.summarizer.faithfulness import Checker, Fault
from services.summarizer.language import is_in_other_language
from services.summarizer.lexicon import LEXICONS
from services.summarizer.passages import Passage, divide
from services.summarizer.schemas import SummarySentence
from services.summarizer.selection import Budget, Ratings
from services.summarizer.sentences import Sentence
from services.summarizer.words import count_words
from services.summarizer.writer import Writer

MAX_ABSTRACTIVE_WORDS = 10_000
FEWEST_SENTENCES_TO_REWRITE = 3
FEWEST_WORDS_TO_REWRITE = 40
HYBRID_PASSAGE_WORDS = 200
HYBRID_COMPRESSION = 3
SENTENCE_WORDS = 25  # To compare a budget in words with one in sentences.
DEFAULT_SENTENCES_OF_A_LONG_TEXT = 6

_FAULTS: dict[Fault, str] = {
    "number": "had a number that its source does not back",
    "name": "had a name that the text lacks",
    "negation": "added or dropped a negation",
    "wording": "could not be traced to the text",
}


def abstractive(brief: Brief, draft: Draft, writer: Writer) -> Iterator[SummarySentence]:
    if brief.focus:  # BART takes no instruction: it is steered by what it is given to read.
        return hybrid(brief, draft, writer)
    return _rewrite(brief.document.sentences, 1, brief, draft, writer)


def hybrid(brief: Brief, draft: Draft, writer: Writer) -> Iterator[SummarySentence]:
    sentences = hybrid_sentences(brief)
    passages = max(1, sum(sentence.words for sentence in sentences) // HYBRID_PASSAGE_WORDS)
    return _rewrite(sentences, passages, brief, draft, writer)


def hybrid_sentences(brief: Brief) -> list[Sentence]:
    """What the forest hands to BART: a few times as many words as the summary may have."""
    budget = brief.budget
    limits = [budget.words, budget.sentences and budget.sentences * SENTENCE_WORDS]
    wanted = min(filter(None, limits), default=brief.default_words)
    words = min(max(HYBRID_PASSAGE_WORDS, HYBRID_COMPRESSION * wanted), MAX_ABSTRACTIVE_WORDS)
    return [brief.document.sentences[index] for index in brief.best(Budget(words))]


def check_abstractive_size(text: str) -> None:
    if count_words(text) > MAX_ABSTRACTIVE_WORDS:
        detail = (
            f"`abstractive` reads at most {MAX_ABSTRACTIVE_WORDS:,} words. "
            "Use `hybrid` or `extractive` for a longer text."
        )
        raise Problem(422, "text_too_long", detail, "/text")


def _rewrite(
    sentences: list[Sentence],
    fewest_passages: int,
    brief: Brief,
    draft: Draft,
    writer: Writer,
) -> Iterator[SummarySentence]:
    document, ratings, budget = brief.document, brief.ratings, brief.budget
    if (
        len(document.sentences) < FEWEST_SENTENCES_TO_REWRITE
        or document.total_words < FEWEST_WORDS_TO_REWRITE
    ):
        draft.warn("not_rewritten", "The text is too short to rewrite, so sentences are copied.")
        yield from extractive(brief, draft)
        return

    readable = [one for one in sentences if not is_in_other_language(one.text, document.language)]
    passages = divide(readable, writer.bart, fewest_passages)
    if unread := len(sentences) - sum(len(passage.all_sentences) for passage in passages):
        message = f"{unread} of the sentences are in another language, or too long for the model."
        draft.warn("sentences_not_read", message)

    passages = _affordable(passages, ratings, budget, draft)
    for place, passage in enumerate(passages):
        if writer.cancelled():
            return
        share = _share(budget, draft, len(passages) - place, len(passages))
        yield from _rewrite_passage(passage, share, draft, writer)
    if not draft.sentences:
        draft.warn(
            "not_rewritten", "The model wrote no whole sentence that fits, so some are copied."
        )
        yield from extractive(brief, draft)


def _affordable(
    passages: list[Passage], ratings: Ratings, budget: Budget, draft: Draft
) -> list[Passage]:
    """Each passage needs room for a sentence. With less, the forest's favourites get it."""
    limits = [budget.sentences, budget.words and ceil(budget.words / SENTENCE_WORDS)]
    room = min(filter(None, limits), default=len(passages))
    if room >= len(passages):
        return passages
    message = (
        f"The text was divided into {len(passages)} passages, and the length limit has room "
        f"for {room}. The forest chose them."
    )
    draft.warn("passages_left_out", message)
    score = dict(zip(ratings.document.sentences, ratings.scores, strict=True))
    ranked = sorted(passages, key=lambda passage: -max(score[one] for one in passage.sentences))
    return sorted(ranked[:room], key=lambda passage: passage.sentences[0].start)


def _share(budget: Budget, draft: Draft, waiting: int, passages: int) -> Budget:
    """This passage's part of what is left. It may overrun its words to finish a first sentence."""
    sentences = None
    if budget.sentences is not None:
        sentences = ceil((budget.sentences - len(draft.sentences)) / waiting)
    elif budget.words is None and passages > 1:
        sentences = ceil(DEFAULT_SENTENCES_OF_A_LONG_TEXT / passages)
    return Budget(draft.spare_words // waiting, sentences)


def _rewrite_passage(
    passage: Passage, share: Budget, draft: Draft, writer: Writer
) -> Iterator[SummarySentence]:
    checker = Checker(passage.all_sentences, LEXICONS[writer.language], not writer.bart.lowercase)
    count, start = 0, draft.words
    with closing(writer.sentences(passage, draft.spare_words)) as written:
        for text in written:
            verdict = checker.check(text)
            sentence = (
                copied(verdict.sources[0]) if verdict.fault else generated(text, verdict.sources)
            )
            if draft.repeats(sentence) or (verdict.fault and not draft.fits(sentence)):
                continue
            overruns = draft.words - start + count_words(sentence.text) > (share.words or 0)
            # What follows a sentence may lean on it, so one that does not fit ends the passage.
            if not draft.fits(sentence) or (count and overruns):
                return
            if verdict.fault:
                message = f"A generated sentence {_FAULTS[verdict.fault]}, and was replaced."
                draft.warn("sentence_replaced", message)
            yield draft.add(sentence)
            count += 1
            if count == share.sentences:
                return
