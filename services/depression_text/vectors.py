"""The paper's three ways to turn plain text into a vector."""

import json
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from services.depression_text.encoder import Encoder

# Every known spelling with its lemma's index, so serving needs no lemmatiser or stop list.
TERMS_FILE = "terms.json"
TERM_VALUES_FILE = "terms.npy"

Vector = NDArray[np.float32]


class Vectoriser(Protocol):
    def vector(self, words: str) -> Vector: ...


class _Terms:
    def __init__(self, folder: Path) -> None:
        self._index: dict[str, int] = json.loads((folder / TERMS_FILE).read_bytes())
        self._values: Vector = np.load(folder / TERM_VALUES_FILE)

    def _indices(self, words: str) -> list[int]:
        return [self._index[word] for word in words.split() if word in self._index]


class TfIdf(_Terms):
    def vector(self, words: str) -> Vector:
        terms, counts = np.unique(np.array(self._indices(words), np.intp), return_counts=True)
        weights = (1 + np.log(counts)) * self._values[terms]
        vector = np.zeros_like(self._values)
        vector[terms] = weights / np.linalg.norm(weights)
        return vector


class MeanWordVector(_Terms):
    def vector(self, words: str) -> Vector:
        terms, counts = np.unique(np.array(self._indices(words), np.intp), return_counts=True)
        return (counts / max(1, counts.sum()) @ self._values[terms]).astype(np.float32)


class MeanEncoding:
    def __init__(self, folder: Path, window: int, first_window_only: bool) -> None:
        self._encoder = Encoder(folder, window)
        self._first_window_only = first_window_only

    def vector(self, words: str) -> Vector:
        windows = self._encoder.windows
        tokens = windows.tokens(words)[: windows.size if self._first_window_only else None]
        [rows] = self._encoder.read([windows.cut(tokens)])
        return np.asarray(rows.mean(axis=0))
