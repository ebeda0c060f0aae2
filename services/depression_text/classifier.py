"""Does the writer show signs of depression? Any family of model gives a calibrated answer."""

import math
from collections.abc import Sequence
from pathlib import Path

from core.manifest import Manifest
from services.depression_text.plain import plain
from services.depression_text.schemas import Label
from services.depression_text.scorers import Scorer, load_scorer

MODEL_NAME = "depression-text/classifier"
UNCERTAIN_BAND = (0.35, 0.65)


class Classifier:
    def __init__(self, scorer: Scorer, manifest: Manifest) -> None:
        self.scorer = scorer
        self._scale, self._shift = manifest.config["calibration"]

    def log_odds(self, texts: Sequence[str]) -> list[float]:
        """The texts are `plain`, and not empty."""
        return [float(self._scale * score + self._shift) for score in self.scorer.scores(texts)]

    def probabilities(self, texts: Sequence[str]) -> list[float]:
        return [sigmoid(log_odds) for log_odds in self.log_odds(texts)]

    def probe(self, sample: str, /) -> float:
        return self.probabilities([plain(sample)])[0]


def sigmoid(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def label_of(probability: float) -> Label:
    low, high = UNCERTAIN_BAND
    return "signs" if probability >= high else "no_signs" if probability < low else "uncertain"


def load(folder: Path, manifest: Manifest) -> Classifier:
    return Classifier(load_scorer(folder, manifest.kind, manifest.config), manifest)
