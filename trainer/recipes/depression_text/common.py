"""What the four recipes of the depression classifier share: data, loader and scoring."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, TypeVar

from core.manifest import Manifest
from services.depression_text import classifier
from services.depression_text.schemas import DISCLAIMER
from trainer.recipes.base import Evaluation, Fitted, Recipe
from trainer.recipes.depression_text import behaviours, evaluation
from trainer.recipes.depression_text.data import (
    TextOptions,
    Texts,
    labels_of,
    read_texts,
    split_off,
)

if TYPE_CHECKING:
    from core.reports import Report

SAMPLES = [
    "I have felt hollow for months and nothing that I try makes any difference.",
    "We repainted the kitchen at the weekend and it looks lovely in the morning light.",
    "Can anyone recommend a quiet place to study near the station?",
]
_CAPTIONS = (
    "False alarms: texts labelled as without signs",
    "Recall: texts labelled as with signs",
)
_CONFOUNDED_AUC = 0.85
_CONFOUNDED = (
    "In this model's training data, length alone nearly gave the label. "
    "Expect false alarms on other texts."
)


COLUMNS = {
    "text": "The post. A `title` column is read with it.",
    "label": "1 or yes for signs of depression, 0 or no for none.",
    "author": "Optional. One author's texts stay on one side of every split.",
    "source": "Optional. The report gives false alarms for each.",
    "split": "Optional: train, validation or test.",
}

Options = TypeVar("Options", bound=TextOptions)


class TextRecipe(Recipe[Options, Texts, classifier.Classifier]):
    columns: ClassVar[dict[str, str]] = COLUMNS
    optimizer = "ga"
    metric = "auc"
    baseline_name = "counting words"

    @property
    def model_name(self) -> str:
        return classifier.MODEL_NAME

    def read(self, files: Sequence[Path]) -> Texts:
        return read_texts(files, self.options, self.rows)

    def split(self, data: Texts, seed: int) -> tuple[Texts, Texts]:
        return split_off(data, "test", seed)

    def load(self, folder: Path, manifest: Manifest) -> classifier.Classifier:
        return classifier.load(folder, manifest)

    def evaluate(self, served: classifier.Classifier, held_out: Texts) -> Evaluation:
        answers = evaluation.answer(served, held_out)
        result = evaluation.evaluation_of(labels_of(held_out), answers.probabilities)
        result.details = answers
        result.tables = [
            (caption, evaluation.GROUP_HEADER, evaluation.group_rows(answers, label))
            for label, caption in enumerate(_CAPTIONS)
        ]
        return result

    def baseline(self, development: Texts, held_out: Texts) -> Evaluation:
        probabilities = evaluation.word_count_probabilities(development, held_out)
        return evaluation.evaluation_of(labels_of(held_out), probabilities)

    def behaviours(self, served: classifier.Classifier) -> Mapping[str, float]:
        return behaviours.of_classifier(served)

    def report(self, report: "Report", fitted: Fitted, result: Evaluation) -> None:
        evaluation.draw_calibration(report, result.details)


def with_cautions(fitted: Fitted, development: Texts) -> Fitted:
    """Such a model looks excellent on its own held-out data, so every reply carries the warning."""
    by_length = evaluation.word_count_probabilities(development, development)
    if evaluation.area_under_curve(labels_of(development), by_length) > _CONFOUNDED_AUC:
        fitted.warn("length_confounded", _CONFOUNDED)
    fitted.notes.append(DISCLAIMER)
    return fitted
