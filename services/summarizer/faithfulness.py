"""Whether a text supports a sentence of a summary. In doubt, it does not."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

from services.summarizer.abridgement import is_abridgement, is_copy
from services.summarizer.entailment import Entailment
from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.schemas import Reason
from services.summarizer.sentences import Sentence
from services.summarizer.tracing import Tracer, Wording, attributed

# In log-odds. The model is at its most credulous where two sentences are spliced together.
COPIED_TRIPLES_BONUS = 0.5
SPLICE_PENALTY = 0.5
CERTAIN = 20.0
ANTECEDENT_SENTENCES = 5
NAME_WORDS = 4
SUBJECT_WORDS = 5

_SUPPORTED: frozenset[Reason] = frozenset({"copied", "entailed", "abridged"})
PERSON_PRONOUNS = {"en": {"he", "she", "his", "her"}, "id": {"ia", "dia", "beliau"}}
_ROLES = frozenset(
    {"mother", "father", "mom", "dad", "son", "daughter", "brother", "sister", "wife", "husband"}
    | {"man", "woman", "boy", "girl", "friend", "driver", "officer", "doctor", "owner", "suspect"}
)
_DIGITS = re.compile(r"\d+")
_THOUSANDS_MARK = re.compile(r"(?<=\d)[.,] ?(?=\d{3}\b)")
_NAME_PAIR = re.compile(r"\b(?=([A-Z][a-z]+) ([A-Z][a-z]+)\b)")


@dataclass(frozen=True)
class Verdict:
    reason: Reason
    sources: list[Sentence]
    """The best first."""
    support: float

    @property
    def supported(self) -> bool:
        return self.reason in _SUPPORTED


class Checker:
    def __init__(
        self, sentences: Sequence[Sentence], language: Language, model: Entailment | None
    ) -> None:
        self._sentences = list(sentences)
        self._language = language
        self._model = model
        self.tracer = Tracer(sentences, language)
        wordings = self.tracer.wordings.values()
        self._triples = {triple for wording in wordings for triple in wording.triples}
        self._ordinary = {word for wording in wordings for word in wording.lower_case}
        words, text = LEXICONS[language].numbers, " ".join(map(attributed, sentences))
        self._numbers = {words.get(term) for wording in wordings for term in wording.terms}
        self._numbers.update(_DIGITS.findall(f"{text} {_THOUSANDS_MARK.sub('', text)}"))

    def check(self, text: str, previous: str | None = None) -> Verdict:
        """`previous` is the summary's sentence before, where a reader looks for who is meant."""
        claim = Wording(text, self._language)
        sources = self.tracer.sources(claim)
        if previous:
            before, at = Wording(previous, self._language), self._sentences.index(sources[0])
            if self._moves_pronoun(claim, before, at) or self._moves_role(claim, before, at):
                return Verdict("wrong_person", sources, -CERTAIN)
        forms = sources[0].wording, attributed(sources[0]), sources[0].text
        if any(is_copy(text, form) for form in forms):
            return Verdict("copied", sources[:1], CERTAIN)
        if self._has_new_number(text):
            return Verdict("wrong_number", sources, -CERTAIN)
        if self._mixes_names(text):
            return Verdict("wrong_name", sources, -CERTAIN)
        if self._model is None:
            if is_abridgement(text, sources[0].wording, self._language):
                return Verdict("abridged", sources[:1], CERTAIN)
            return Verdict("reworded", sources, -CERTAIN)

        premise = " ".join(map(attributed, sorted(sources, key=lambda source: source.start)))
        chance = self._model.probability(premise, text)
        copied = len(claim.triples & self._triples) / max(len(claim.triples), 1)
        support = _log_odds(chance) + COPIED_TRIPLES_BONUS * copied
        support -= SPLICE_PENALTY * (len(sources) > 1)
        if support >= self._model.settings.threshold:
            return Verdict("entailed", sources, support)
        return Verdict("uncertain" if chance > 0.5 else "not_entailed", sources, support)

    def _has_new_number(self, text: str) -> bool:
        """The model takes 70 for 69."""
        spellings = text, _THOUSANDS_MARK.sub("", text)
        return not any(self._numbers.issuperset(_DIGITS.findall(one)) for one in spellings)

    def _mixes_names(self, text: str) -> bool:
        """One person's first name with another's surname, which the model can miss."""
        for pair in _NAME_PAIR.findall(text.partition(" ")[2]):
            first, second = map(str.lower, pair)
            if self._ordinary.isdisjoint((first, second)) and not any(
                term == first and second in wording.terms[at + 1 : at + NAME_WORDS]
                for wording in self.tracer.wordings.values()
                if second in wording.capitalised
                for at, term in enumerate(wording.terms)
            ):
                return True
        return False

    def _moves_pronoun(self, claim: Wording, before: Wording, at: int) -> bool:
        """Whether "he" follows other names in the summary than it does in the text."""
        if PERSON_PRONOUNS[self._language].isdisjoint(claim.terms[:1]):
            return False
        named: set[str] = set()
        for sentence in reversed(self._sentences[max(0, at - ANTECEDENT_SENTENCES) : at + 1]):
            wording = self.tracer.wordings[sentence]
            # Names after the pronoun are not what it stands for.
            stands_in = PERSON_PRONOUNS[self._language].intersection(wording.terms)
            named |= (names := self._names(wording) - claim.capitalised)
            if names and not stands_in:
                break
        meant = self._names(before)
        return bool(meant and named) and meant.isdisjoint(named)

    def _moves_role(self, claim: Wording, before: Wording, at: int) -> bool:
        """Whether "the mother" now follows a passing mention of one that it did not follow."""
        subject = claim.terms[1:2] if claim.terms[:1] == ["the"] else claim.terms[:1]
        role = _ROLES.intersection(subject).difference(before.terms[:SUBJECT_WORDS])
        if role.isdisjoint(before.terms):
            return False
        return set(self._sentences[max(0, at - 1) : at + 1]).isdisjoint(self.tracer.sources(before))

    def _names(self, wording: Wording) -> set[str]:
        return {word for word in wording.capitalised - self._ordinary if word.isalpha()}


def _log_odds(chance: float) -> float:
    least = math.exp(-CERTAIN)
    return math.log(max(chance, least) / max(1 - chance, least))
