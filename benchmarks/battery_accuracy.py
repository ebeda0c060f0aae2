"""The battery recipe on published splits, and on data sets that it never saw.

The default model's cross-validation is in its model card.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks.harness import data_option, print_table
from core.tables import open_table
from services.battery_rul.history import Floats
from services.battery_rul.model import LifeModel
from trainer.recipes.battery_rul.baselines import boosting, mean_life_minus_cycle
from trainer.recipes.battery_rul.cells import Cell, read_cells
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.pipeline import fit_model
from trainer.recipes.battery_rul.recipe import LifeRecipe
from trainer.recipes.battery_rul.samples import MILESTONES
from trainer.recipes.battery_rul.scoring import (
    Questions,
    ask,
    coverage,
    on_shared_questions,
    questions_at,
)

SETS = ("matr", "hust", "tju", "xjtu", "calce", "nasa")


def _train(cells: Sequence[Cell], options: LifeOptions) -> LifeModel:
    trained = fit_model(Dataset(cells, options), LifeRecipe(options).defaults(), 0, lambda _: None)
    return LifeModel(trained.estimator, "benchmark")


def _rmse(questions: Questions, **answers: Floats) -> list[float]:
    return [one["rmse"] for one in on_shared_questions(questions.remaining, answers).values()]


def _capacity_alone(questions: Questions) -> Questions:
    return replace(questions, pasts=[replace(past, signals={}) for past in questions.pasts])


def kaggle(folder: Path) -> None:
    """The paper's own pipeline: signals into the LSTM, no forest, and the file's RUL column."""
    options = LifeOptions(
        eol_fraction=0.37, stated_lives="trust", signals="network", forest_share=0, steps=300
    )
    cells, _ = read_cells([folder / "kaggle_synthetic.csv"], options)
    truth, ours, simple = [], [], []
    for cell in cells:
        others = [other for other in cells if other is not cell]
        questions = questions_at([cell], [cell.history.cycles[19:]])
        truth += list(questions.remaining)
        ours += list(ask(_train(others, options), questions)[1])
        simple += list(mean_life_minus_cycle(others)(questions.pasts))
    names = ("scaled_mse", "scaled_rmse", "scaled_mae", "r2", "rmse")
    answers = {"Quartet": np.array(ours), "Mean life minus cycle": np.array(simple)}
    rows = [
        [model, *(figures[name] for name in names), float(np.mean(~np.isnan(answers[model])))]
        for model, figures in on_shared_questions(np.array(truth), answers).items()
    ]
    print_table("Kaggle cells, leaving one out, from cycle 20", ["Model", *names, "Answered"], rows)


def matr(folder: Path) -> None:
    options = LifeOptions(steps=600)
    files = [folder / name for name in ("cells.csv", "matr_delta_q.csv", "matr.csv.gz")]
    cells, _ = read_cells(files, options)
    with open_table(folder / "cells.csv") as table:
        name, split = table.require("cell_id"), table.require("published_split")
        splits = {row.cells[name]: row.cells[split] for row in table}
    training = [cell for cell in cells if splits[cell.id] == "train"]
    model, rival = _train(training, options), boosting(training)
    rows = []
    for part in ("primary_test", "secondary_test"):
        test = [cell for cell in cells if splits[cell.id] == part]
        tasks = {
            "every 10th cycle from 30": [np.arange(30.0, cell.life or 0, 10) for cell in test],
            "at cycle 100": [np.array([100.0])] * len(test),
        }
        for task, moments in tasks.items():
            questions = questions_at(test, moments)
            low, predicted, high = ask(model, questions)
            alone = ask(model, _capacity_alone(questions))[1]
            rmse = _rmse(questions, ours=predicted, alone=alone, theirs=rival(questions.pasts))
            held = coverage(questions.remaining, low, high)
            rows.append([part, task, *rmse, held, float(np.mean(~np.isnan(predicted)))])
    header = [
        "Cells",
        "Asked",
        "With signals",
        "Capacity alone",
        "Boosting",
        "Coverage",
        "Answered",
    ]
    print_table(f"MATR, trained on {len(training)} cells: RMSE in cycles", header, rows)


def unseen(rounds: list[list[str]], folder: Path) -> None:
    """The whole recipe, made smaller, with data sets left out of training and calibration."""
    options = LifeOptions(steps=600, folds=2, signals="none")
    cells, _ = read_cells([folder / "cells.csv", *(folder / f"{n}.csv.gz" for n in SETS)], options)
    rows = []
    for left_out in rounds:
        training = [cell for cell in cells if cell.group not in left_out]
        model, rival = _train(training, options), boosting(training)
        for name in left_out:
            test = [cell for cell in cells if cell.group == name and cell.life]
            moments = [np.maximum(np.array(MILESTONES) * (one.life or 0), 5) for one in test]
            questions = _capacity_alone(questions_at(test, moments))
            low, predicted, high = ask(model, questions)
            rmse = _rmse(questions, ours=predicted, theirs=rival(questions.pasts))
            held = coverage(questions.remaining, low, high)
            rows.append([name, len(test), *rmse, held, float(np.mean(~np.isnan(predicted)))])
    header = ["Left out", "Cells", "RMSE", "Boosting", "Coverage", "Answered"]
    print_table("Unseen data sets, at 20, 40, 60 and 80% of life", header, rows)


STUDIES: dict[str, Callable[[Path], None]] = {
    "kaggle": kaggle,
    "matr": matr,
    "unseen-smooth": partial(unseen, [["matr"], ["hust"], ["tju"]]),
    "unseen-rough": partial(unseen, [["xjtu", "calce", "nasa"]]),
}


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@data_option
def main(studies: tuple[str, ...], data: Path) -> None:
    for study in studies or STUDIES:
        STUDIES[study](data / "battery")


if __name__ == "__main__":
    main()
