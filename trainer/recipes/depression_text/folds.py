"""One fold's vectors on disk, where all of a job's workers map the same copy."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from trainer.recipes.depression_text.classifiers import (
    WITH_MARGIN,
    ClassifierName,
    Matrix,
    fit_classifier,
    gamma_scale,
    raw_scores,
)
from trainer.search.space import Params

# A Gram matrix grows with the square of the rows. Past this, libsvm computes what it needs.
_MOST_GRAM_ROWS = 8_000
_BLOCK_ROWS = 64


@dataclass
class Fold:
    """Training rows come first, then the held-out ones."""

    vectors: Matrix
    labels: NDArray[np.int64]
    training_rows: int
    gram: NDArray[np.float32] | None = None  # Every row's product with every training row.

    def ready_for(self, name: ClassifierName) -> Self:
        from sklearn.utils.extmath import safe_sparse_dot

        if name == "svm" and self.gram is None and self.training_rows <= _MOST_GRAM_ROWS:
            training = self.vectors[: self.training_rows]
            self.gram = safe_sparse_dot(self.vectors, training.T, dense_output=True)
        return self

    def save(self, folder: Path) -> None:
        from scipy import sparse

        np.savez(folder / "labels.npz", labels=self.labels, training_rows=self.training_rows)
        if sparse.issparse(self.vectors):
            sparse.save_npz(folder / "vectors.npz", self.vectors, compressed=False)
        else:
            np.save(folder / "vectors.npy", self.vectors)
        if self.gram is not None:
            np.save(folder / "gram.npy", self.gram)

    @classmethod
    def load(cls, folder: Path) -> Self:
        from scipy import sparse

        def mapped(name: str) -> Any:
            return np.load(folder / name, mmap_mode="r") if (folder / name).exists() else None

        vectors = mapped("vectors.npy")
        if vectors is None:
            vectors = sparse.load_npz(folder / "vectors.npz")
        with np.load(folder / "labels.npz") as saved:
            return cls(vectors, saved["labels"], int(saved["training_rows"]), mapped("gram.npy"))

    @property
    def held_out_labels(self) -> NDArray[np.int64]:
        return self.labels[self.training_rows :]

    def scores(self, name: ClassifierName, params: Params, seed: int) -> NDArray[np.float64]:
        """Fit on the training rows, and score the held-out ones."""
        cut = self.training_rows
        if name == "svm" and self.gram is not None:
            return self._margins_from_gram(self.gram, params)
        classifier = fit_classifier(name, params, self.vectors[:cut], self.labels[:cut], seed)
        return raw_scores(name, classifier, self.vectors[cut:])

    def predict(self, name: ClassifierName, params: Params, seed: int) -> NDArray[np.bool_]:
        return self.scores(name, params, seed) > (0 if name in WITH_MARGIN else 0.5)

    def error(self, name: ClassifierName, params: Params, seed: int) -> float:
        return float(np.mean(self.predict(name, params, seed) != self.held_out_labels))

    def _margins_from_gram(self, gram: NDArray[np.float32], params: Params) -> NDArray[np.float64]:
        from sklearn import config_context
        from sklearn.svm import SVC

        cut = self.training_rows
        kernel = np.empty(gram.shape)
        for start in range(0, len(gram), _BLOCK_ROWS):  # A block's steps stay in the CPU's cache.
            rows = slice(start, start + _BLOCK_ROWS)
            kernel[rows] = self._kernel(gram[rows], rows, params)
        with config_context(assume_finite=True):
            svm = SVC(C=params["C"], kernel="precomputed").fit(kernel[:cut], self.labels[:cut])
        return np.asarray(kernel[cut:, svm.support_] @ svm.dual_coef_[0] + svm.intercept_[0])

    @cached_property
    def _gamma_scale(self) -> float:
        return gamma_scale(self.vectors[: self.training_rows])

    @cached_property
    def _squares(self) -> NDArray[np.float32]:
        from sklearn.utils.extmath import row_norms

        return np.asarray(row_norms(self.vectors, squared=True), np.float32)

    def _kernel(self, products: NDArray[np.float32], rows: slice, params: Params) -> Any:
        gamma = float(str(params["gamma"])) * self._gamma_scale
        match params["kernel"]:
            case "linear":
                return products
            case "sigmoid":
                return np.tanh(gamma * products)
            case "poly":
                power = scaled = gamma * products
                for _ in range(int(str(params["degree"])) - 1):  # `**` is ten times slower.
                    power = power * scaled
                return power
        squares = self._squares[rows, None] + self._squares[: self.training_rows]
        return np.exp(gamma * (2 * products - squares))
