"""The default model: a small encoder, fine-tuned so that length says nothing about the label."""

import random
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from core.errors import Problem
from core.manifest import Backbone, Manifest
from services.depression_text.classifier import Classifier
from services.depression_text.encoder import Windows
from services.depression_text.scorers import pool_signs
from trainer.recipes.base import Context, Fitted
from trainer.recipes.depression_text import evaluation
from trainer.recipes.depression_text.common import SAMPLES, TextRecipe, with_cautions
from trainer.recipes.depression_text.data import TextOptions, Texts, labels_of, split_off
from trainer.search.space import Float, Params, Space

if TYPE_CHECKING:
    from trainer.recipes.depression_text.network import Network

LEARNING_RATE = 1e-3
_COMPARED_TEXTS = 100
_LIMITS = (
    "It reads English, and finds the kind of writing that its labels mark. `uncertain` and "
    "`unsupported` mean that a person must read the text. `no_signs` clears nobody. "
    "docs/depression-text.md says how `quartet text-corpus` labels the shipped model's data."
)


class EncoderOptions(TextOptions):
    backbone: str = Field(
        default="sentence-transformers/all-MiniLM-L6-v2", description="An encoder of BERT's family."
    )
    epochs: float = Field(default=3.0, gt=0, le=50)
    window: int = Field(default=190, ge=8, le=510, description="Tokens that are read at a time.")
    frozen_layers: int = Field(default=0, ge=0, description="Lower layers left as they are.")


def new_network(options: EncoderOptions, seed: int, **shape: int) -> "Network":
    import torch

    from trainer.recipes.depression_text.network import Network

    torch.manual_seed(seed)
    network = Network(Backbone(name=options.backbone), options.frozen_layers, **shape)
    if options.window > (most := network.config.max_position_embeddings - 2):
        detail = f"This backbone reads at most {most} tokens at a time."
        raise Problem(422, "unsupported_backbone", detail, "/options/window")
    return network


def fine_tuned(
    options: EncoderOptions, texts: Texts, learning_rate: float, context: Context, *, balance: bool
) -> "Network":
    from trainer.recipes.depression_text.fine_tune import fine_tune
    from trainer.recipes.depression_text.sampling import Schedule, sampled_rows

    network = new_network(options, context.seed)
    windows, schedule = (
        Windows(network.tokenizer, options.window),
        Schedule(options.epochs, balance),
    )
    rows = sampled_rows(texts, windows, schedule, random.Random(context.seed))
    fine_tune(network, rows, learning_rate, context)
    return network


def export_adapted(weights: Path, manifest: Manifest, folder: Path, *, with_head: bool) -> None:
    from trainer.recipes.depression_text.network import Network

    assert manifest.backbone is not None
    shape = manifest.config.get("shape", {})
    network = Network(manifest.backbone, manifest.config["frozen_layers"], **shape)
    network.restore(weights)
    network.export(folder, with_head=with_head)


class EncoderRecipe(TextRecipe[EncoderOptions]):
    name = "depression-text/encoder"
    description = "A small fine-tuned encoder: the default model."
    columns: ClassVar[dict[str, str]] = TextRecipe.columns | {
        "soft_label": "Optional: from 0 to 1, to train on in place of the label.",
    }
    options_type = EncoderOptions
    max_trials = 1
    max_deviation = 0.03  # The mean change of probability that int8 brings.

    def space(self) -> Space:
        return {"learning_rate": Float(2e-4, 3e-3, log=True)}

    def defaults(self) -> Params:
        return {"learning_rate": LEARNING_RATE}

    def _train(
        self, development: Texts, params: Params, context: Context
    ) -> tuple["Network", Texts]:
        training, validation = split_off(development, "validation", context.seed)
        learning_rate = float(str(params["learning_rate"]))
        return fine_tuned(self.options, training, learning_rate, context, balance=True), validation

    def _window_signs(self, network: "Network", texts: Texts) -> list[NDArray[np.float32]]:
        windows = Windows(network.tokenizer, self.options.window)
        return [network.logits(windows.cut(windows.tokens(text.words)))[:, 0] for text in texts]

    def _signs(self, network: "Network", texts: Texts) -> evaluation.Floats:
        return np.array([pool_signs(logits) for logits in self._window_signs(network, texts)])

    def _calibrate(self, network: "Network", texts: Texts) -> tuple[float, float]:
        """Windows are pooled by their odds, so the head is first scaled to give true odds."""
        logits, labels = self._window_signs(network, texts), labels_of(texts)
        scale, _ = evaluation.calibrate([pool_signs(one) for one in logits], labels)
        network.scale_head(scale)
        return evaluation.calibrate([pool_signs(one * np.float32(scale)) for one in logits], labels)

    def trial(self, prepared: Texts, params: Params, context: Context) -> Iterator[float]:
        network, validation = self._train(prepared, params, context)
        scores = self._signs(network, validation)
        yield 1 - evaluation.area_under_curve(labels_of(validation), scores)

    def fit(self, development: Texts, params: Params, weights: Path, context: Context) -> Fitted:
        network, validation = self._train(development, params, context)
        config = {
            "window": self.options.window,
            "frozen_layers": self.options.frozen_layers,
            "calibration": self._calibrate(network, validation),
        }
        network.save(weights)
        fitted = Fitted(
            "encoder", SAMPLES, config, network.backbone, sample_tolerance=0.05, source=network
        )
        fitted.notes.append(_LIMITS)
        return with_cautions(fitted, development)

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        export_adapted(weights, manifest, folder, with_head=True)

    def deviation(self, fitted: Fitted, served: Classifier, held_out: Texts) -> float:
        from scipy.special import expit

        texts = held_out[:: max(1, len(held_out) // _COMPARED_TEXTS)]
        exported = served.scorer.scores([text.words for text in texts])
        return float(np.abs(expit(self._signs(fitted.source, texts)) - expit(exported)).mean())
