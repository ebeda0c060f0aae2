"""From a text to its label: the checks and rules that hold for every family of model."""

import math
from pathlib import Path
from typing import NamedTuple

from core.manifest import Manifest
from core.schemas import Notice
from services.depression_text.explain import explain
from services.depression_text.language import is_english
from services.depression_text.plain import plain
from services.depression_text.schemas import Label, Result
from services.depression_text.scorers import Scorer, Scores, load_scorer
from services.depression_text.self_harm import states_self_harm
from services.depression_text.warning_signs import has_warning_signs

MODEL_NAME = "depression-text/classifier"
UNCERTAIN_BAND = (0.35, 0.65)
# The least probability of a text that states self-harm outright.
STATEMENT_PROBABILITY = 0.9
_SURELY_STATED = 0.95
_POSSIBLY_STATED = 0.3  # Under a half, as a miss costs more than a false alarm.


class Question(NamedTuple):
    text: str
    explain: bool = False


class Classifier:
    def __init__(self, scorer: Scorer, manifest: Manifest) -> None:
        self.scorer = scorer
        self._scale, self._shift = manifest.config["calibration"]
        self.warnings = [Notice(**notice) for notice in manifest.config.get("warnings", ())]

    def classify(self, question: Question) -> Result:
        words = plain(question.text)
        if not words:
            return Result.unsupported("no_words")
        stated = states_self_harm(question.text, words)
        if not stated and not is_english(words):
            return Result.unsupported("not_english")
        probability, self_harm = self.assess(words, stated)
        evidence = None
        if question.explain:
            evidence = explain(question.text, self._log_odds_of, probability >= 0.5)
        return Result(
            label=label_of(probability),
            probability=probability,
            self_harm_language=self_harm,
            explanation=evidence,
        )

    def assess(self, words: str, stated: bool) -> tuple[float, bool]:
        """The probability of signs, and whether there is self-harm language."""
        scores = self.scorer.score(words)
        probability = sigmoid(self._log_odds(scores))
        self_harm = 1.0 if stated else sigmoid(scores.self_harm)
        if self_harm >= _SURELY_STATED:
            probability = max(probability, STATEMENT_PROBABILITY)
        if flagged := self_harm >= _POSSIBLY_STATED or has_warning_signs(words):
            probability = max(probability, UNCERTAIN_BAND[0])  # So that a person reads it.
        return round(probability, 4), flagged

    def _log_odds(self, scores: Scores) -> float:
        return float(self._scale * scores.signs + self._shift)

    def _log_odds_of(self, words: str) -> float:
        return self._log_odds(self.scorer.score(words))

    def probe(self, sample: str, /) -> float:
        return sigmoid(self._log_odds_of(plain(sample)))


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def label_of(probability: float) -> Label:
    low, high = UNCERTAIN_BAND
    return "signs" if probability >= high else "no_signs" if probability < low else "uncertain"


def load(folder: Path, manifest: Manifest) -> Classifier:
    return Classifier(load_scorer(folder, manifest.kind, manifest.config), manifest)
