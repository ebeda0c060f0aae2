"""The extractive model: a random forest in ONNX that rates each sentence."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel

from core.sessions import open_session
from services.summarizer.coverage import Coverage
from services.summarizer.document import Document, Floats
from services.summarizer.features import feature_matrix, sentence_features
from services.summarizer.lexicon import Language
from services.summarizer.selection import Ratings, Style

GRAPH_FILE = "forest.onnx"
SETTINGS_FILE = "forest.json"


class ForestSettings(BaseModel):
    format_version: Literal[1] = 1
    language: Language
    features: list[str]
    style: Style
    coverage: Coverage

    def ratings(self, document: Document, scores: Floats) -> Ratings:
        return Ratings(document, scores, self.coverage.chances(document, scores), self.style)


class Forest:
    def __init__(self, folder: Path) -> None:
        self.settings = ForestSettings.model_validate_json((folder / SETTINGS_FILE).read_bytes())
        self._session = open_session(folder / GRAPH_FILE, threads=1)

    def rate(self, document: Document) -> Ratings:
        rows = feature_matrix(sentence_features(document), self.settings.features)
        [scores] = self._session.run(None, {"features": rows})
        return self.settings.ratings(document, scores.ravel().astype(np.float64))

    def probe(self, text: str) -> list[float]:
        return list(self.rate(Document.read(text, self.settings.language)).scores.tolist())
