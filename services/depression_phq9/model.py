"""The model behind `/estimate` and `/next`.

Every kind exports the same graph. In: `answers`, `demographics`, and `tokens` and `image` if it
was trained on them. Out: `bands`, the probability of each severity once the form is complete,
and `items`, that of each answer to each item.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.manifest import Manifest
from core.sessions import open_session
from services.depression_phq9.features import Forms, answer_codes, token_ids
from services.depression_phq9.instrument import (
    BAND_OF_TOTAL,
    CUT_OFF,
    SEVERITIES,
    TOP_ANSWER,
    UNANSWERED,
)

MODEL_NAME = "phq9/estimate"
GRAPH_FILE = "model.onnx"
TOKENIZER_FILE = "tokenizer.json"
BAND = np.array(BAND_OF_TOTAL["standard"])
_ROWS_PER_RUN = 256
_SMALLEST = 1e-9


class Prediction(NamedTuple):
    bands: NDArray[np.float64]
    items: NDArray[np.float64]

    @property
    def positive(self) -> NDArray[np.float64]:
        """The probability of a total of 10 or more."""
        return np.asarray(self.bands[:, BAND[CUT_OFF] :].sum(axis=1))


class Estimator:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder / GRAPH_FILE, threads=1)
        inputs = {tensor.name for tensor in self._session.get_inputs()}
        self.reads_text = "tokens" in inputs
        self.reads_images = "image" in inputs
        if self.reads_text:
            from tokenizers import Tokenizer

            self.tokenizer = Tokenizer.from_file(str(folder / TOKENIZER_FILE))

    def predict(self, forms: Forms) -> Prediction:
        """Bands that the given answers rule out get zero."""
        bands, items = self.run(forms)
        lowest, highest = total_ranges(forms.answers)
        band = np.arange(len(SEVERITIES))
        possible = (band >= BAND[lowest, None]) & (band <= BAND[highest, None])
        bands = np.maximum(bands, _SMALLEST) * possible
        return Prediction(bands / bands.sum(axis=1, keepdims=True), items)

    def run(self, forms: Forms) -> Prediction:
        """The graph's own output, without help from arithmetic."""
        runs = [
            self._session.run(["bands", "items"], self._feed(forms[start : start + _ROWS_PER_RUN]))
            for start in range(0, len(forms), _ROWS_PER_RUN)
        ]
        return Prediction(*(np.concatenate(p, dtype=np.float64) for p in zip(*runs, strict=True)))

    def probe(self, sample: list[int | None], /) -> list[float]:
        return list(self.run(Forms.from_answers(answer_codes([sample]))).bands[0].tolist())

    def _feed(self, forms: Forms) -> dict[str, NDArray[Any]]:
        feed: dict[str, NDArray[Any]] = {
            "answers": forms.answers,
            "demographics": forms.demographics,
        }
        if self.reads_text:
            feed["tokens"] = token_ids(self.tokenizer, forms.every_text)
        if self.reads_images:
            feed["image"] = forms.every_image
        return feed


def total_ranges(answers: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    unanswered = answers == UNANSWERED
    lowest = np.where(unanswered, 0, answers).sum(axis=-1)
    return lowest, lowest + TOP_ANSWER * unanswered.sum(axis=-1)


def load(folder: Path, manifest: Manifest) -> Estimator:
    return Estimator(folder)
