"""The shipped `phq9/estimate` beside prorating and boosting, and `/next` beside a PHQ-2 gate."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import click
import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.harness import data_option, print_table
from benchmarks.phq9_cohort import NHANES
from services.depression_phq9.features import Forms
from services.depression_phq9.instrument import CUT_OFF, ITEMS, SEVERITIES, UNANSWERED
from services.depression_phq9.model import BAND, Estimator, total_ranges
from services.depression_phq9.scoring import prorate
from services.depression_phq9.surveys.options import AnswerOptions
from trainer.recipes.depression_phq9 import metrics
from trainer.recipes.depression_phq9.base import SurveyOptions
from trainer.recipes.depression_phq9.data import bands_of, read_complete_forms, read_people
from trainer.recipes.depression_phq9.latent_class import LatentClassRecipe
from trainer.recipes.rows import Rows
from trainer.starter_files import find_starters

STUDENTS = {
    "StudentLife": ("studentlife_phq9.csv", []),
    "Malaysian students": ("malaysia_ukm_students.csv", [f"D{i + 1}" for i in range(ITEMS)]),
}
MISSING = 4


@click.command()
@data_option
def main(data: Path) -> None:
    development, held_out = read_people([data / NHANES], AnswerOptions(), Rows()).split(0)
    tests = {"NHANES 2017-2018": held_out.forms}
    for name, (file, items) in STUDENTS.items():
        tests[name] = read_complete_forms(
            data / "phq9/exports" / file, AnswerOptions(items=items), Rows()
        ).forms
    model = _shipped_model()
    methods: dict[str, metrics.Predict] = {
        "prorating": _prorating,
        "boosting": _boosting(development.forms),
        "shipped": lambda forms: model.predict(forms).bands,
    }

    rows = []
    for name, forms, bands in _tasks(tests, methods["shipped"]):
        for method, predict in methods.items():
            found = predict(forms)
            right = (found.argmax(axis=1) == bands).mean()
            error = f"{metrics.calibration_error(found, bands):.3f}"
            rows.append((name, method, f"{right:.1%}", "" if method == "prorating" else error))
    print_table(
        "Bands, four answers hidden", ("Data", "Method", "Right", "Calibration error"), rows
    )

    screens = [
        (name, method, found["screen_questions"], *(f"{r:.1%}" for r in [*found.values()][1:]))
        for name, forms in tests.items()
        for method, found in (
            ("PHQ-2 gate", _gate(forms)),
            ("/next", metrics.screen_metrics(model, forms)),
        )
    ]
    print_table("Screen", ("Data", "Method", "Questions", "Sensitivity", "Specificity"), screens)


def _shipped_model() -> Estimator:
    [starter] = find_starters("phq9")
    recipe = LatentClassRecipe(SurveyOptions())
    with tempfile.TemporaryDirectory() as folder:
        recipe.export(starter.weights, starter.manifest(), Path(folder))
        return Estimator(Path(folder))


def _tasks(
    tests: dict[str, Forms], predict: metrics.Predict
) -> Iterator[tuple[str, Forms, metrics.Labels]]:
    """Items hidden at random, and last the fixed four with which `predict` does worst."""
    for name, forms in tests.items():
        yield name, *metrics.hidden_answers(forms, MISSING, min(50_000, 100 * len(forms)))
    name, forms = next(iter(tests.items()))
    plain = Forms.from_answers(forms.answers)
    yield f"{name}, no demographics", *metrics.hidden_answers(plain, MISSING, 50_000)
    bands = bands_of(forms)

    def without(items: tuple[int, ...]) -> Forms:
        return replace(
            forms, answers=np.where(np.isin(range(ITEMS), items), UNANSWERED, forms.answers)
        )

    def right(items: tuple[int, ...]) -> float:
        return float((predict(without(items)).argmax(axis=1) == bands).mean())

    hardest = min(combinations(range(ITEMS), MISSING), key=right)
    yield f"{name}, items {', '.join(str(i + 1) for i in hardest)}", without(hardest), bands


def _prorating(forms: Forms) -> metrics.Floats:
    totals = prorate(total_ranges(forms.answers)[0], (forms.answers != UNANSWERED).sum(axis=1))
    return np.asarray(np.eye(len(SEVERITIES))[BAND[totals]])


def _boosting(training: Forms) -> metrics.Predict:
    def features(forms: Forms) -> metrics.Floats:
        answers = np.where(forms.answers == UNANSWERED, np.nan, forms.answers)
        return np.column_stack([answers, total_ranges(forms.answers)[0]])

    forms, bands = metrics.hidden_answers(training, MISSING, 120_000)
    trees = HistGradientBoostingClassifier(max_depth=4, l2_regularization=10, random_state=0)
    trees.fit(features(forms), bands)
    return lambda forms: trees.predict_proba(features(forms))


def _gate(forms: Forms) -> dict[str, float]:
    """Ask items 1, 2 and 9, and the rest only if the first two sum to 2 or more."""
    passed = forms.answers[:, :2].sum(axis=1) >= 2
    positive = forms.answers.sum(axis=1) >= CUT_OFF
    right = (passed & positive) == positive
    return {
        "screen_questions": np.where(passed, ITEMS, 3).mean(),
        "screen_sensitivity": right[positive].mean(),
        "screen_specificity": right[~positive].mean(),
    }


if __name__ == "__main__":
    main()
