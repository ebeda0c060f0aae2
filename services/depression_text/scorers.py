"""The families of model. Each gives raw scores for plain text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from core.manifest import BrokenModel
from core.sessions import open_session
from services.depression_text.encoder import Encoder
from services.depression_text.vectors import MeanEncoding, MeanWordVector, TfIdf, Vectoriser

CLASSIFIER_FILE = "classifier.onnx"


class Scorer(Protocol):
    def scores(self, texts: Sequence[str]) -> list[float]:
        """Higher means more likely signs. The manifest's calibration makes it a probability."""


def pool_signs(logits: NDArray[np.float32]) -> float:
    """The log of the windows' mean odds. One dark passage counts, and length alone does not."""
    return float(np.logaddexp.reduce(logits) - np.log(len(logits)))


class EncoderScorer:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder

    def scores(self, texts: Sequence[str]) -> list[float]:
        return [pool_signs(logits[:, 0]) for logits in self._encoder.read_words(texts)]


class VectorScorer:
    def __init__(self, vectoriser: Vectoriser, folder: Path) -> None:
        self._vectoriser = vectoriser
        self._session = open_session(folder / CLASSIFIER_FILE, threads=1)

    def scores(self, texts: Sequence[str]) -> list[float]:
        feeds = ({"vector": self._vectoriser.vector(words)[None]} for words in texts)
        return [float(self._session.run(None, feed)[-1][0, -1]) for feed in feeds]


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
