"""The families of model. Each gives raw scores for plain text."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from core.manifest import BrokenModel
from core.sessions import open_session
from services.depression_text.encoder import Encoder
from services.depression_text.vectors import MeanEncoding, MeanWordVector, TfIdf, Vectoriser

CLASSIFIER_FILE = "classifier.onnx"


class Scores(NamedTuple):
    signs: float  # Higher means more likely. The manifest's calibration makes it a probability.
    self_harm: float = -np.inf  # A logit, where the model has that output.


class Scorer(Protocol):
    def score(self, words: str) -> Scores: ...


def pool_signs(logits: NDArray[np.float32]) -> float:
    """The log of the windows' mean odds. One dark passage counts, and length alone does not."""
    return float(np.logaddexp.reduce(logits) - np.log(len(logits)))


class EncoderScorer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def score(self, words: str) -> Scores:
        logits = self._encoder.read(words)
        return Scores(pool_signs(logits[:, 0]), float(logits[:, 1].max()))


class VectorScorer:
    def __init__(self, vectoriser: Vectoriser, folder: Path) -> None:
        self._vectoriser = vectoriser
        self._session = open_session(folder / CLASSIFIER_FILE, threads=1)

    def score(self, words: str) -> Scores:
        scores = self._session.run(None, {"vector": self._vectoriser.vector(words)[None]})[-1]
        return Scores(float(scores[0, -1]))


def load_scorer(folder: Path, kind: str, config: dict[str, Any]) -> Scorer:
    match kind:
        case "encoder":
            return EncoderScorer(Encoder(folder, config["window"], spread=True))
        case "tfidf":
            return VectorScorer(TfIdf(folder), folder)
        case "word2vec":
            return VectorScorer(MeanWordVector(folder), folder)
        case "bert":
            vectoriser = MeanEncoding(folder, config["window"], config["first_window_only"])
            return VectorScorer(vectoriser, folder)
    raise BrokenModel(detail="This release of Quartet does not know that kind of text model.")
