"""The recipe behind the shipped `phq9/estimate`."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file, save_file

from core.manifest import Manifest
from services.depression_phq9.model import GRAPH_FILE, Estimator
from trainer.recipes.base import Context, Evaluation, Fitted
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.base import SAMPLES, EstimateRecipe, SurveyOptions
from trainer.recipes.depression_phq9.data import People, read_people
from trainer.recipes.depression_phq9.mixture import Mixture, fit_mixture, write_graph
from trainer.search.space import Float, Integer, Params, Space

WEIGHTS_FILE = "mixture.safetensors"
_NOTES = [
    "Estimates the severity band of an incomplete PHQ-9, and drives the adaptive screen, which is "
    "not a validated instrument. Neither is a diagnosis, and a complete form needs no model.",
    "It learns from complete forms with answers hidden at random. People who skip a question may "
    "differ from those who answer it. With few answers it leans on the training population.",
]


class LatentClassRecipe(EstimateRecipe[SurveyOptions]):
    name = "phq9/latent-class"
    description = "Band probabilities for incomplete forms, from a latent class model."
    options_type = SurveyOptions
    max_trials = 40
    evaluated_rows = 100_000

    def space(self) -> Space:
        return {
            "classes": Integer(4, 48),
            "smoothing": Float(0.02, 3, log=True),
            "demographic_weight": Float(0, 1),
        }

    def defaults(self) -> Params:
        return {"classes": 32, "smoothing": 0.3, "demographic_weight": 0.5}

    def read(self, files: Sequence[Path]) -> People:
        return read_people(files, self.options, self.rows)

    def prepare(self, development: People, context: Context) -> tuple[People, People]:
        return development.split(context.seed)

    def trial(
        self, prepared: tuple[People, People], params: Params, context: Context
    ) -> Iterator[float]:
        training, validation = prepared
        with tempfile.TemporaryDirectory(dir=context.scratch) as folder:
            write_graph(_fit(training, params, context.seed), Path(folder, GRAPH_FILE))
            model = Estimator(Path(folder))
        forms, bands = metrics.hidden_answers(validation.forms, None, 20_000)
        yield float(metrics.log_losses(model.predict(forms).bands, bands).mean())

    def fit(self, development: People, params: Params, weights: Path, context: Context) -> Fitted:
        mixture = _fit(development, params, context.seed)
        arrays = {name: np.ascontiguousarray(array) for name, array in vars(mixture).items()}
        save_file(arrays, weights / WEIGHTS_FILE)
        return Fitted("latent-class", SAMPLES, source=mixture, notes=_NOTES)

    def export(self, weights: Path, manifest: Manifest, folder: Path) -> None:
        write_graph(Mixture(**load_file(weights / WEIGHTS_FILE)), folder / GRAPH_FILE)

    def deviation(self, fitted: Fitted, served: Estimator, held_out: People) -> float:
        forms, _ = metrics.hidden_answers(held_out.forms[:200], 4, 0)
        exact = list(map(fitted.source.bands, forms.answers, forms.demographics))
        return float(abs(served.run(forms).bands - exact).max())

    def evaluate(self, served: Estimator, held_out: People) -> Evaluation:
        evaluation = super().evaluate(served, held_out)
        evaluation.metrics |= metrics.screen_metrics(served, held_out.forms)
        return evaluation


def _fit(people: People, params: Mapping[str, Any], seed: int) -> Mixture:
    return fit_mixture(people.forms, **params, seed=seed)
