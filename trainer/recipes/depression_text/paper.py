"""Aouragh, Bahaj and Toufik (2026): three kinds of vector, each under five classifiers."""

import shutil
import tempfile
from abc import abstractmethod
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

import numpy as np
from pydantic import Field

from core.manifest import Manifest
from services.depression_text.classifier import Classifier
from services.depression_text.scorers import CLASSIFIER_FILE
from services.depression_text.vectors import MeanEncoding
from trainer.recipes.base import Context, Fitted
from trainer.recipes.depression_text import classifiers, data
from trainer.recipes.depression_text.classifiers import ClassifierName, Matrix
from trainer.recipes.depression_text.common import SAMPLES, TextRecipe, with_cautions
from trainer.recipes.depression_text.data import TextOptions, Texts, labels_of
from trainer.recipes.depression_text.encoder import EncoderOptions, export_adapted, fine_tuned
from trainer.recipes.depression_text.evaluation import calibrate
from trainer.recipes.depression_text.folds import Fold
from trainer.recipes.depression_text.terms import TfIdfTerms, Word2VecTerms
from trainer.search.space import Params, Space

_COMPARED_TEXTS = 200


class Vectors(Protocol):
    """A way to turn texts into vectors, fitted on training texts."""

    def transform(self, texts: Texts) -> Matrix: ...

    def save(self, folder: Path) -> None: ...


class PaperOptions(TextOptions):
    classifier: ClassifierName = Field(default="svm", description="What reads the vectors.")


Options = TypeVar("Options", bound=PaperOptions)


class PaperRecipe(TextRecipe[Options]):
    kind: ClassVar[str]
    fold_count: ClassVar[int] = data.FOLDS

    @abstractmethod
    def fit_vectors(self, texts: Texts, context: Context) -> Vectors: ...

    def space(self) -> Space:
        return classifiers.TUNING[self.options.classifier].space

    def defaults(self) -> Params:
        return dict(classifiers.TUNING[self.options.classifier].defaults)

    def canonical(self, params: Params) -> Params:
        return classifiers.canonical(self.options.classifier, params)

    def make_fold(self, training: Texts, held_out: Texts, context: Context) -> Fold:
        texts = training + held_out
        vectors = self.fit_vectors(training, context).transform(texts)
        return Fold(vectors, labels_of(texts), len(training))

    def prepare(self, development: Texts, context: Context) -> list[Fold]:
        def write(training: Texts, held_out: Texts, folder: Path) -> None:
            fold = self.make_fold(training, held_out, context)
            fold.ready_for(self.options.classifier).save(folder)

        pairs = data.folds(development, context.seed)[: self.fold_count]
        return [
            Fold.load(context.once(f"fold-{number}", partial(write, *pair)))
            for number, pair in enumerate(pairs)
        ]

    def trial(self, prepared: list[Fold], params: Params, context: Context) -> Iterator[float]:
        for fold in prepared:
            yield fold.error(self.options.classifier, params, context.seed)

    def fit(self, development: Texts, params: Params, weights: Path, context: Context) -> Fitted:
        import onnx

        from trainer.recipes.depression_text.classifier_graph import classifier_graph

        name = self.options.classifier
        training, validation = data.folds(development, context.seed)[0]
        texts, cut = training + validation, len(training)
        vectoriser = self.fit_vectors(self._vector_texts(training, validation), context)
        vectors, labels = vectoriser.transform(texts), labels_of(texts)
        # Scores on rows that it was fitted on would be overconfident, so a twin is calibrated.
        twin = Fold(vectors, labels, cut).ready_for(name).scores(name, params, context.seed)
        calibration = calibrate(twin, labels[cut:])
        classifier = classifiers.fit_classifier(name, params, vectors, labels, context.seed)
        vectoriser.save(weights)
        onnx.save(classifier_graph(name, classifier), weights / CLASSIFIER_FILE)
        config = {"calibration": calibration}
        fitted = Fitted(self.kind, SAMPLES, config, source=(vectoriser, classifier))
        return with_cautions(fitted, development)

    def _vector_texts(self, training: Texts, validation: Texts) -> Texts:
        return training + validation

    def deviation(self, fitted: Fitted, served: Classifier, held_out: Texts) -> float:
        vectoriser, classifier = fitted.source
        texts = held_out[:: max(1, len(held_out) // _COMPARED_TEXTS)]
        vectors = vectoriser.transform(texts)
        expected = classifiers.raw_scores(self.options.classifier, classifier, vectors)
        exported = np.array(served.scorer.scores([text.words for text in texts]))
        # Not the very worst: a last-bit difference can send one text down a tree's other branch.
        return float(np.quantile(np.abs(exported - expected) / (1 + np.abs(expected)), 0.99))


class TfIdfOptions(PaperOptions):
    max_terms: int = Field(default=20_000, ge=10, le=200_000, description="Of the vocabulary.")


class TfIdfRecipe(PaperRecipe[TfIdfOptions]):
    name = "depression-text/tfidf"
    description = "TF-IDF of lemmas without stop words, under one of five classifiers."
    options_type = TfIdfOptions
    kind = "tfidf"

    def fit_vectors(self, texts: Texts, context: Context) -> Vectors:
        return TfIdfTerms(texts, self.options.max_terms)


class Word2VecOptions(TfIdfOptions):
    dimensions: int = Field(default=500, ge=8, le=1000)


class Word2VecRecipe(PaperRecipe[Word2VecOptions]):
    name = "depression-text/word2vec"
    description = "The mean Word2Vec vector of a text's lemmas, under one of five classifiers."
    options_type = Word2VecOptions
    kind = "word2vec"

    def fit_vectors(self, texts: Texts, context: Context) -> Vectors:
        return Word2VecTerms(texts, self.options.max_terms, self.options.dimensions, context.seed)


class BertOptions(PaperOptions, EncoderOptions):
    backbone: str = Field(default="google-bert/bert-base-uncased", description="Of BERT's family.")
    window: int = Field(default=64, ge=8, le=510, description="Tokens that are read at a time.")
    learning_rate: float = Field(default=5e-4, gt=0, le=0.1, description="Of the adapter.")
    first_window_only: bool = Field(default=False, description="Faster, but reads only the start.")


class _BertVectors:
    """From the int8 encoder, so that the classifier learns from the vectors it will be served."""

    def __init__(self, options: BertOptions, texts: Texts, context: Context) -> None:
        network = fine_tuned(options, texts, options.learning_rate, context, balance=False)
        self.backbone = network.backbone
        self._adapter = Path(tempfile.mkdtemp(dir=context.scratch))
        network.save(self._adapter)
        network.restore(self._adapter)  # Rounded as it is stored.
        with tempfile.TemporaryDirectory() as folder:
            network.export(Path(folder), with_head=False)
            self._encoding = MeanEncoding(Path(folder), options.window, options.first_window_only)

    def transform(self, texts: Texts) -> Matrix:
        return np.stack([self._encoding.vector(text.words) for text in texts])

    def save(self, folder: Path) -> None:
        shutil.copytree(self._adapter, folder, dirs_exist_ok=True)


class BertRecipe(PaperRecipe[BertOptions]):
    name = "depression-text/bert"
    description = "The mean vector of a fine-tuned BERT, under one of five classifiers."
    options_type = BertOptions
    kind = "bert"
    fold_count = 1  # Each fold is a fine-tuning.

    def fit_vectors(self, texts: Texts, context: Context) -> Vectors:
        return _BertVectors(self.options, texts, context)

    def _vector_texts(self, training: Texts, validation: Texts) -> Texts:
        """Fine-tuning sees labels, so it must not see the texts that calibrate the model."""
        return training

    def fit(self, development: Texts, params: Params, weights: Path, context: Context) -> Fitted:
        fitted = super().fit(development, params, weights, context)
        reading: dict[str, Any] = self.options.model_dump(
            include={"window", "frozen_layers", "first_window_only"}
        )
        fitted.config |= reading
        fitted.backbone = fitted.source[0].backbone
        fitted.sample_tolerance = 0.1
        return fitted

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        export_adapted(weights, manifest, folder, with_head=False)
        shutil.copy(weights / CLASSIFIER_FILE, folder)
