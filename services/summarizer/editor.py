"""Decides what becomes of each sentence that BART writes: kept, replaced or dropped."""

from collections.abc import Iterator

from services.summarizer.candidates import is_lead_in
from services.summarizer.draft import Draft, copied, generated
from services.summarizer.entailment import Entailment
from services.summarizer.faithfulness import PERSON_PRONOUNS, Checker, Verdict
from services.summarizer.lexicon import LEXICONS
from services.summarizer.passages import Passage
from services.summarizer.schemas import SummarySentence
from services.summarizer.selection import Budget, Ratings
from services.summarizer.sentences import Sentence
from services.summarizer.words import count_words, terms

# Once a passage has given this many words, a long source sentence adds more words than gist.
REPLACED_WITHIN_WORDS = 15
STAND_INS = 3

_THEY = frozenset({"they", "their", "mereka"})


class Editor:
    def __init__(self, ratings: Ratings, draft: Draft, model: Entailment | None) -> None:
        self._document = document = ratings.document
        self._draft = draft
        self._model = model
        self._scores = ratings.scores / (ratings.scores.max() or 1)
        self._context = ratings.context
        self._places = {sentence: place for place, sentence in enumerate(document.sentences)}

    def publish(
        self, written: Iterator[str], passage: Passage, share: Budget
    ) -> Iterator[SummarySentence]:
        draft = self._draft
        checker = Checker(passage.all_sentences, self._document.language, self._model)
        count, start = 0, draft.words
        for text in written:
            verdict = checker.check(text, draft.sentences[-1].text if draft.sentences else None)
            sentence = self._as_published(text, verdict)
            if sentence is None and draft.words - start < REPLACED_WITHIN_WORDS:
                sentence = self._stand_in(checker.tracer.likenesses(text))
            if sentence is None or draft.repeats(sentence):
                continue
            is_replaced = sentence.origin == "replaced"
            overruns = draft.words - start + count_words(sentence.text) > (share.words or 0)
            if not draft.fits(sentence) or (count and overruns):
                if is_replaced:
                    continue
                return  # What follows a sentence may lean on it.
            if is_replaced:
                message = "A written sentence was not borne out by the text, and was replaced."
                draft.warn("sentence_replaced", message)
            yield draft.add(sentence)
            count += 1
            if count == share.sentences:
                return

    def _as_published(self, text: str, verdict: Verdict) -> SummarySentence | None:
        source = verdict.sources[0]
        if verdict.reason == "copied" and self._draft.sentences:
            return copied(source) if _is_whole(source.wording) else None
        if verdict.reason == "copied":
            return copied(source) if self._may_quote(source) else None
        if verdict.supported and self._reads_well(text, source):
            return generated(text, verdict.sources)
        return None

    def _stand_in(self, likenesses: dict[Sentence, float]) -> SummarySentence | None:
        """The text's sentence that is most like a failed one, and that the forest rates well."""

        def merit(sentence: Sentence) -> float:
            return likenesses[sentence] + float(self._scores[self._places[sentence]])

        used = {span.start for sentence in self._draft.sentences for span in sentence.sources}
        unused = (one for one in likenesses if one.start not in used)
        ranked = sorted(unused, key=merit, reverse=True)
        # What BART writes next assumes that the subject has been given, so any opening will do.
        best = next(filter(self._may_quote, ranked[:STAND_INS] if used else ranked), None)
        return None if best is None else copied(best).model_copy(update={"origin": "replaced"})

    def _reads_well(self, text: str, source: Sentence) -> bool:
        language, words = self._document.language, terms(text)
        opens_on_nobody = (
            not self._draft.sentences and words[0] in PERSON_PRONOUNS[language] | _THEY
        )
        # Only a copy carries its speaker's name.
        speaks_as_nobody = source.speaker and not LEXICONS[language].personal.isdisjoint(words)
        return _is_whole(text) and not (opens_on_nobody or speaks_as_nobody)

    def _may_quote(self, source: Sentence) -> bool:
        """Whether it is fit for a summary, and anything that it leans on has just been said."""
        place = self._places[source]
        needed = self._context.needed(place)
        if not (needed and self._context.usable[place] and _is_whole(source.wording)):
            return False
        if not self._draft.sentences:
            return len(needed) == 1 and self._context.may_open(place)
        said = {span.start for span in self._draft.sentences[-1].sources}
        return len(needed) == 1 or self._document.sentences[needed[-2]].start in said


def _is_whole(text: str) -> bool:
    """Neither the tail of a sentence, nor the opening of a list or of a quotation."""
    is_part = text.partition(" ")[0].islower() or is_lead_in(text.removesuffix("."))
    return not is_part and sum(map(text.count, '"“”')) % 2 == 0
