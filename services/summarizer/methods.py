"""The methods that BART writes. Each adds sentences to a draft, and yields them as it does."""

from collections.abc import Iterator
from contextlib import closing
from math import ceil

from core.errors import Problem
from services.summarizer.draft import Draft
from services.summarizer.editor import Editor
from services.summarizer.extractive import Brief, extractive
from services.summarizer.language import is_in_other_language
from services.summarizer.passages import Passage, divide
from services.summarizer.schemas import SummarizeRequest, SummarySentence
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
PASSAGE_SUMMARY_WORDS = 70  # What BART writes of one passage, at the most.


def abstractive(brief: Brief, draft: Draft, writer: Writer) -> Iterator[SummarySentence]:
    if brief.focus:  # BART takes no instruction: it is steered by what it is given to read.
        return hybrid(brief, draft, writer)
    wanted = 0 if brief.budget != Budget() else brief.default_words
    passages = max(1, wanted // PASSAGE_SUMMARY_WORDS)
    return _rewrite(brief.document.sentences, passages, brief, draft, writer)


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


def check_abstractive_size(request: SummarizeRequest) -> None:
    if not request.focus and count_words(request.text) > MAX_ABSTRACTIVE_WORDS:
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

    readable = [
        one for one in sentences if not is_in_other_language(one.wording, document.language)
    ]
    passages = divide(readable, writer.bart, fewest_passages)
    if unread := len(sentences) - sum(len(passage.all_sentences) for passage in passages):
        message = f"{unread} of the sentences are in another language, or too long for the model."
        draft.warn("sentences_not_read", message)

    passages = _affordable(passages, ratings, budget, draft)
    editor = Editor(ratings, draft, writer.checker)
    aim = _aim(brief, draft, len(passages))
    even_share = _share(aim, draft, max(len(passages), 1))
    with closing(writer.for_each(passages, even_share, draft.spare_words)) as by_passage:
        for place, written in enumerate(by_passage):
            share = _share(aim, draft, len(passages) - place)
            yield from editor.publish(written, passages[place], share)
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


def _aim(brief: Brief, draft: Draft, passages: int) -> Budget:
    """Without a limit, a lone passage gets BART's own length."""
    if brief.budget == Budget() and passages > 1:
        return Budget(brief.default_words)
    return Budget(draft.spare_words, brief.budget.sentences)


def _share(aim: Budget, draft: Draft, waiting: int) -> Budget:
    """One passage's part of what is left. It may overrun its words to finish a first sentence."""
    sentences = aim.sentences and ceil((aim.sentences - len(draft.sentences)) / waiting)
    return Budget(max(((aim.words or 0) - draft.words) // waiting, 1), sentences)
