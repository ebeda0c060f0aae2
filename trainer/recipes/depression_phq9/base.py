"""What the PHQ-9 recipes share. Both make `phq9/estimate`, so both are judged on its task."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

import numpy as np

from core.manifest import Manifest
from services.depression_phq9 import model
from services.depression_phq9.features import Forms, answer_codes
from services.depression_phq9.instrument import ITEMS, SEVERITIES, TOP_TOTAL, UNANSWERED
from services.depression_phq9.model import Estimator, total_ranges
from services.depression_phq9.surveys.options import AnswerOptions
from trainer.recipes.base import Evaluation, Fitted, Recipe, RecipeOptions
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.data import People

if TYPE_CHECKING:
    from core.reports import Report

SAMPLES: list[Any] = [
    [0, 0, 1, None, 0, None, 0, 0, 0],
    [2, 2, None, 3, None, None, 1, None, 1],
    [3, 3, 3, 2, 3, 2, 2, 1, None],
]
# Made-up forms whose missing answers could fall on either side of 10, and whether they will.
_BEHAVIOURS: dict[str, tuple[bool, list[list[int | None]]]] = {
    "five answers of 0 point to a total under 10": (
        False,
        [
            [0, 0, 0, 0, 0, None, None, None, None],
            [None, None, None, None, 0, 0, 0, 0, 0],
            [0, None, 0, None, 0, None, 0, None, 0],
        ],
    ),
    "high answers that add up to 9 point to 10 or more": (
        True,
        [
            [2, 2, 2, 2, 1, None, None, None, None],
            [None, None, None, None, 2, 2, 2, 2, 1],
            [2, None, 3, None, 2, None, 2, None, 0],
        ],
    ),
}
COLUMNS = {
    "nine items": "Found as for /v1/phq9/cohort, or named by `items`. Complete forms are used.",
    "age, sex, education, income, marital_status": "Optional; as in /estimate, or NHANES's.",
    "id": "Optional. A person's rows are never split between training and test.",
    "cycle": "Optional. Of three or more survey cycles, the last is held out.",
}


class SurveyOptions(RecipeOptions, AnswerOptions):
    pass


Options = TypeVar("Options", bound=SurveyOptions)


class EstimateRecipe(Recipe[Options, People, Estimator]):
    columns: ClassVar[Mapping[str, str]] = COLUMNS
    optimizer = "aooa"
    metric = "log_loss"
    higher_is_better = False
    baseline_name = "the bands seen in training for the same sum of as many answers"
    evaluated_rows: ClassVar[int]  # Held-out forms are repeated, with other answers hidden.

    @property
    def model_name(self) -> str:
        return model.MODEL_NAME

    def split(self, data: People, seed: int) -> tuple[People, People]:
        return data.split(seed)

    def load(self, folder: Path, manifest: Manifest) -> Estimator:
        return model.load(folder, manifest)

    def behaviours(self, served: Estimator) -> Mapping[str, float]:
        shares = {}
        for name, (is_positive, forms) in _BEHAVIOURS.items():
            found = served.predict(Forms.from_answers(answer_codes(forms))).positive > 0.5
            shares[name] = float((found == is_positive).mean())
        return shares

    def outputs(self, served: Estimator) -> Collection[str]:
        read = {"text": served.reads_text, "image": served.reads_images}
        return {name for name, is_read in read.items() if is_read}

    def evaluate(self, served: Estimator, held_out: People) -> Evaluation:
        return self._on_incomplete_forms(lambda forms: served.predict(forms).bands, held_out)

    def baseline(self, development: People, held_out: People) -> Evaluation:
        def key(forms: Forms) -> tuple[metrics.Labels, metrics.Labels]:
            return (forms.answers == UNANSWERED).sum(axis=1), total_ranges(forms.answers)[0]

        seen = np.full((ITEMS + 1, TOP_TOTAL + 1, len(SEVERITIES)), 0.1)
        forms, bands = metrics.hidden_answers(development.forms, None, self.evaluated_rows * 5)
        np.add.at(seen, (*key(forms), bands), 1)
        shares = seen / seen.sum(axis=2, keepdims=True)
        return self._on_incomplete_forms(lambda forms: shares[key(forms)], held_out)

    def _on_incomplete_forms(self, predict: metrics.Predict, held_out: People) -> Evaluation:
        people = len(held_out.forms)
        rows = min(self.evaluated_rows, 20 * people)
        any_missing, any_bands = metrics.hidden_answers(held_out.forms, None, rows)
        four_missing, bands = metrics.hidden_answers(held_out.forms, 4, rows)
        probabilities = predict(four_missing)
        by_row = {
            "log_loss": metrics.log_losses(predict(any_missing), any_bands),
            "accuracy_four_missing": probabilities.argmax(axis=1) == bands,
        }
        evaluation = Evaluation({}, details=metrics.reliability(probabilities, bands))
        for name, values in by_row.items():
            by_person = values.reshape(-1, people).mean(axis=0)
            mean, margin = float(by_person.mean()), float(1.96 * by_person.std() / people**0.5)
            evaluation.metrics[name] = mean
            evaluation.intervals[name] = (mean - margin, mean + margin)
        evaluation.metrics["calibration_error"] = metrics.calibration_error(probabilities, bands)
        return evaluation

    def report(self, report: "Report", fitted: Fitted, evaluation: Evaluation) -> None:
        _, confidence, accuracy = evaluation.details
        report.heading("Calibration")
        with report.figure("Held-out forms with four answers hidden.", 4, 3.6) as figure:
            axes = figure.subplots()
            axes.plot([0, 1], [0, 1], color="#d5dae1")
            axes.plot(confidence, accuracy, "o-")
            axes.set(xlabel="Probability of the likeliest band", ylabel="Share that were in it")
