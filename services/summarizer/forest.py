"""The extractive model: a random forest in ONNX that rates each sentence."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from core.sessions import open_session
from services.summarizer.conventions import by_conventions
from services.summarizer.coverage import Coverage
from services.summarizer.document import Document, Floats
from services.summarizer.features import feature_matrix, sentence_features
from services.summarizer.length import Style
from services.summarizer.lexicon import Language
from services.summarizer.selection import Ratings
from services.summarizer.steering import focused, focused_chances, naming, relevance, title_pull

RELEVANT = 0.1  # Of the most relevant sentence's weight.
GRAPH_FILE = "forest.onnx"
SETTINGS_FILE = "forest.json"


class ForestSettings(BaseModel):
    format_version: Literal[1] = 1
    language: Language
    features: list[str]
    style: Style
    coverage: Coverage
    follows_conventions: bool = False
    """Forests of the first release do not, and so keep their scores."""

    def ratings(
        self,
        document: Document,
        features: dict[str, Floats],
        scores: Floats,
        focus: str | None = None,
    ) -> Ratings:
        if self.follows_conventions:
            scores = by_conventions(document, scores, features)
        weights, subject = relevance(document, focus) if focus else None, document.given_title
        if weights is not None:
            scores, subject = focused(scores, weights), focus
        elif subject and self.follows_conventions:
            scores = scores * title_pull(document, subject)
        chances = self.coverage.chances(document, scores)
        if weights is not None:
            chances = focused_chances(document, chances, weights)
        return Ratings(
            document,
            scores,
            chances,
            self.style,
            naming(document, subject) if subject else None,
            None if weights is None else weights >= RELEVANT * weights.max(),
        )


class Forest:
    def __init__(self, folder: Path) -> None:
        settings = ForestSettings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        self.__setstate__((settings, (folder / GRAPH_FILE).read_bytes()))

    def __getstate__(self) -> tuple[ForestSettings, bytes]:
        """What a child process needs. The folder may have left the cache by then."""
        return self.settings, self._graph

    def __setstate__(self, state: tuple[ForestSettings, bytes]) -> None:
        self.settings, self._graph = state
        self._session = open_session(self._graph, threads=1)

    def rate(self, document: Document, focus: str | None = None) -> Ratings:
        features = self.features(document)
        return self.settings.ratings(document, features, self.scores(features), focus)

    def features(self, document: Document) -> dict[str, Floats]:
        return sentence_features(document, self.settings.features)

    def scores(self, features: dict[str, Floats]) -> Floats:
        rows = feature_matrix(features, self.settings.features)
        [scores] = self._session.run(None, {"features": rows})
        return np.asarray(scores.ravel(), np.float64)

    def probe(self, text: str) -> list[float]:
        document = Document.read(text, self.settings.language)
        return list(self.scores(self.features(document)).tolist())
