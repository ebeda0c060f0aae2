"""The crisis model: an encoder fine-tuned on single sentences and pairs of them."""

import copy
import random
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from core.manifest import Manifest
from services.depression_text import crisis
from services.depression_text.encoder import Encoder, Window, Windows
from services.depression_text.schemas import DISCLAIMER
from trainer.recipes.base import Context, Evaluation, Fitted, Recipe
from trainer.recipes.depression_text import behaviours, crisis_evaluation
from trainer.recipes.depression_text.common import COLUMNS
from trainer.recipes.depression_text.corpus.crises import made_up_messages
from trainer.recipes.depression_text.data import CRISIS, Texts, labels_of, read_texts, split_off
from trainer.recipes.depression_text.encoder import EncoderOptions, export_adapted, new_network
from trainer.recipes.depression_text.evaluation import area_under_curve, evaluation_of
from trainer.search.space import Float, Params, Space

if TYPE_CHECKING:
    from trainer.recipes.depression_text.network import Network

_SAMPLES = [
    "I am going to take my own life this weekend.",
    "We repainted the kitchen. It looks lovely in the morning light 🙂",
]
_SECOND_EPOCHS, _SECOND_RATE = 1.0, 0.4
_COMPARED_TEXTS = 200
_CAPTIONS = ("False alarms: texts labelled as no crisis", "Recall: texts labelled as a crisis")
_LIMITS = (
    "It reads English, two sentences at a time, so a later sentence cannot take back an alarm. "
    "It misses some crises: a low probability clears nobody."
)


class CrisisOptions(EncoderOptions):
    backbone: str = Field(default="intfloat/e5-small-v2", description="Of BERT's family.")
    epochs: float = Field(default=3.0, gt=0, le=50)
    window: int = Field(default=96, ge=8, le=510, description="Tokens that are read at a time.")
    rank: int = Field(default=32, ge=1, le=256, description="Of the adapter.")
    made_up: bool = Field(default=True, description="Also train on Quartet's made-up messages.")


class CrisisRecipe(Recipe[CrisisOptions, Texts, crisis.CrisisModel]):
    name = crisis.MODEL_NAME
    description = "A fine-tuned encoder that says whether anyone is in danger."
    columns: ClassVar[dict[str, str]] = COLUMNS | {
        "label": "1 or yes where someone is in danger, 0 or no where not.",
        "kind": "Optional: own, someone_else or incitement.",
        "soft_label": "Optional: from 0 to 1, to train on in place of the label.",
    }
    options_type = CrisisOptions
    optimizer = "ga"
    max_trials = 1
    metric = "auc"
    baseline_name = "TF-IDF of words and their parts"
    max_deviation = 0.03  # The mean change of probability that int8 brings.

    @property
    def model_name(self) -> str:
        return crisis.MODEL_NAME

    def space(self) -> Space:
        return {"learning_rate": Float(2e-4, 3e-3, log=True)}

    def defaults(self) -> Params:
        return {"learning_rate": 1e-3}

    def read(self, files: Sequence[Path]) -> Texts:
        return read_texts(files, self.options, self.rows, CRISIS)

    def split(self, data: Texts, seed: int) -> tuple[Texts, Texts]:
        return split_off(data, "test", seed)

    @property
    def _shape(self) -> dict[str, int]:
        return {"rank": self.options.rank, "outputs": 1 + len(crisis.KINDS)}

    def _taught(self, development: Texts) -> Texts:
        own = [text for text in development if text.split != "validation"]
        return own + (made_up_messages("train") if self.options.made_up else [])

    def _train(self, texts: Texts, params: Params, context: Context) -> "Network":
        """A post has many sentences, so a second round teaches the first round's false alarms."""
        from trainer.recipes.depression_text import crisis_rows
        from trainer.recipes.depression_text.fine_tune import fine_tune

        network = new_network(self.options, context.seed, **self._shape)
        windows, rng = Windows(network.tokenizer, self.options.window), random.Random(context.seed)
        rows, rate = (
            partial(crisis_rows.varied_rows, windows, rng),
            float(str(params["learning_rate"])),
        )
        taught, posts = crisis_rows.without_spare_posts(self._taught(texts))
        taught = crisis_rows.short_texts(taught)
        fine_tune(network, rows(taught, self.options.epochs), rate, context)
        context.say(f"Looking for false alarms in {len(posts):,} harmless posts")
        if wrong := crisis_rows.false_alarms(self._served(network), posts):
            fine_tune(network, rows(taught + wrong, _SECOND_EPOCHS), rate * _SECOND_RATE, context)
        return network

    def _served(self, network: "Network") -> crisis.CrisisModel:
        with tempfile.TemporaryDirectory() as folder:
            copy.deepcopy(network).export(Path(folder), with_head=True)
            return crisis.CrisisModel(Encoder(Path(folder), self.options.window))

    def trial(self, prepared: Texts, params: Params, context: Context) -> Iterator[float]:
        training, validation = split_off(prepared, "validation", context.seed)
        model = self._served(self._train(training, params, context))
        scores = crisis_evaluation.dangers(model, [text.text for text in validation])
        yield 1 - area_under_curve(labels_of(validation), scores)

    def fit(self, development: Texts, params: Params, weights: Path, context: Context) -> Fitted:
        network = self._train(development, params, context)
        network.save(weights)
        config = self.options.model_dump(include={"window", "frozen_layers"})
        return Fitted(
            "crisis-encoder",
            _SAMPLES,
            config | {"shape": self._shape},
            network.backbone,
            sample_tolerance=0.05,
            source=network,
            notes=[DISCLAIMER, _LIMITS],
        )

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        export_adapted(weights, manifest, folder, with_head=True)

    def load(self, folder: Path, manifest: Manifest) -> crisis.CrisisModel:
        return crisis.load(folder, manifest)

    def deviation(self, fitted: Fitted, served: crisis.CrisisModel, held_out: Texts) -> float:
        from scipy.special import expit

        windows = served.encoder.windows
        texts = held_out[:: max(1, len(held_out) // _COMPARED_TEXTS)]
        firsts: list[Window] = [windows.cut(windows.tokens(text.words))[0] for text in texts]
        [exported] = served.encoder.read([firsts])
        return float(np.abs(expit(fitted.source.logits(firsts)) - expit(exported))[:, 0].mean())

    def evaluate(self, served: crisis.CrisisModel, held_out: Texts) -> Evaluation:
        dangers = crisis_evaluation.dangers(served, [text.text for text in held_out])
        result = evaluation_of(labels_of(held_out), dangers)
        header, rows = crisis_evaluation.GROUP_HEADER, crisis_evaluation.group_rows
        result.tables = [
            (caption, header, rows(held_out, dangers, label))
            for label, caption in enumerate(_CAPTIONS)
        ]
        return result

    def baseline(self, development: Texts, held_out: Texts) -> Evaluation:
        taught = self._taught(development)
        model = crisis_evaluation.word_model().fit([one.words for one in taught], labels_of(taught))
        dangers = model.predict_proba([text.words for text in held_out])[:, 1]
        return evaluation_of(labels_of(held_out), dangers)

    def behaviours(self, served: crisis.CrisisModel) -> Mapping[str, float]:
        return behaviours.of_crisis_model(served)
