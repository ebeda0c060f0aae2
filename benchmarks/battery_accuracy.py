"""The battery recipe on published splits, on data sets that it never saw, and on dirty histories.

The default model's cross-validation is in its model card.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from benchmarks.harness import data_option, print_table
from core.tables import open_table
from services.battery_rul.history import Floats, History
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
SMALL = LifeOptions(steps=1000, folds=2, signals="none")


def _train(cells: Sequence[Cell], options: LifeOptions) -> LifeModel:
    trained = fit_model(Dataset(cells, options), LifeRecipe(options).defaults(), 0, lambda _: None)
    return LifeModel(trained.estimator, "benchmark")


def _rmse(questions: Questions, *answers: Floats) -> list[float]:
    figures = on_shared_questions(questions.remaining, {str(n): a for n, a in enumerate(answers)})
    return [one["rmse"] for one in figures.values()]


def _cell_rmse(questions: Questions, *answers: Floats) -> list[float]:
    """Each cell's own RMSE, averaged, so that the longest-lived count no more than the others."""
    squares = (np.array(answers) - questions.remaining) ** 2
    squares[:, np.isnan(squares).any(axis=0)] = np.nan
    cells = [
        np.nanmean(squares[:, questions.owner == n], axis=1) for n in np.unique(questions.owner)
    ]
    return list(np.sqrt(cells).mean(axis=0))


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


def _every_tenth(cell: Cell) -> Floats:
    return np.arange(30.0, cell.life or 0, 10)


def matr(folder: Path) -> None:
    files = [folder / name for name in ("cells.csv", "matr_delta_q.csv", "matr.csv.gz")]
    options = LifeOptions()
    cells, _ = read_cells(files, options)
    with open_table(folder / "cells.csv") as table:
        name, split = table.require("cell_id"), table.require("published_split")
        splits = {row.cells[name]: row.cells[split] for row in table}
    training = [cell for cell in cells if splits[cell.id] == "train"]
    model = _train(training, options)
    rivals = [
        boosting(training, _every_tenth, names) for names in (list(cells[0].history.signals), ())
    ]
    rows = []
    for part in ("primary_test", "secondary_test"):
        test = [cell for cell in cells if splits[cell.id] == part]
        tasks = {
            "every 10th cycle from 30": list(map(_every_tenth, test)),
            "at cycle 100": [np.array([100.0])] * len(test),
        }
        for task, moments in tasks.items():
            questions = questions_at(test, moments)
            low, predicted, high = ask(model, questions)
            alone = ask(model, _capacity_alone(questions))[1]
            answers = [predicted, alone, *(rival(questions.pasts) for rival in rivals)]
            shares = [
                coverage(questions.remaining, low, high),
                float(np.mean(~np.isnan(predicted))),
            ]
            rows.append([part, task, *_rmse(questions, *answers), *shares])
            if len(questions.pasts) > len(test):
                rows.append(
                    [part, "the same, mean over cells", *_cell_rmse(questions, *answers), *shares]
                )
    models = ["With signals", "Capacity alone", "Boosting with signals", "Boosting, capacity alone"]
    header = ["Cells", "Asked", *models, "Coverage", "Answered"]
    print_table(f"MATR, trained on {len(training)} cells: RMSE in cycles", header, rows)


def _all_cells(folder: Path) -> list[Cell]:
    return read_cells([folder / "cells.csv", *(folder / f"{n}.csv.gz" for n in SETS)], SMALL)[0]


def _at_milestones(cells: Sequence[Cell]) -> Questions:
    moments = [np.maximum(np.array(MILESTONES) * (cell.life or 0), 5) for cell in cells]
    return _capacity_alone(questions_at(cells, moments))


def unseen(folder: Path) -> None:
    """Each data set in turn is left out of training and calibration."""
    cells, rows = _all_cells(folder), []
    for name in SETS:
        training = [cell for cell in cells if cell.group != name]
        questions = _at_milestones([cell for cell in cells if cell.group == name and cell.life])
        low, predicted, high = ask(_train(training, SMALL), questions)
        rmse = _rmse(questions, predicted, boosting(training)(questions.pasts))
        held, width = (
            coverage(questions.remaining, low, high),
            np.nanmedian((high - low) / predicted),
        )
        rows.append([name, len(questions.cells), *rmse, held, width, np.mean(~np.isnan(predicted))])
    header = [
        "Left out",
        "Cells",
        "RMSE",
        "Boosting",
        "Coverage",
        "Width over estimate",
        "Answered",
    ]
    print_table("Unseen data sets, at 20, 40, 60 and 80% of life", header, rows)


def _disturbed(past: History, rng: np.random.Generator) -> dict[str, History]:
    count = len(past.cycles)
    back, chance = np.arange(count)[::-1], rng.random(count)
    kept = {
        "30% of the cycles missing": (chance > 0.3) | (back == 0),
        "A gap of a fifth of the history": np.abs(back / count - 0.5) > 0.1,
        "Every tenth cycle only": back % 10 == 0,
        "The first quarter missing": back < 0.75 * count,
        "The first half missing": back < 0.5 * count,
    }
    factors = {
        "Dips of 15% in 3% of the cycles": 1 - 0.15 * (chance < 0.03),
        "A dip of 30% in the last cycle": 1 - 0.3 * (back == 0),
        "Two check-ups at +4% every 25 cycles": 1 + 0.04 * (back % 25 < 2),
        "A recovery of 1.5%, 20 cycles ago": 1
        + 0.015 * np.exp((back - 19).clip(max=0) / 8) * (back < 20),
        "Noise of 0.1%": rng.normal(1, 0.001, count),
    }
    return {
        name: History(past.cycles[rows], past.health[rows], 1) for name, rows in kept.items()
    } | {name: History(past.cycles, past.health * factor, 1) for name, factor in factors.items()}


def dirty(folder: Path) -> None:
    """How far the answer moves when a held-out cell's history is disturbed."""
    development, held_out = Dataset(_all_cells(folder), SMALL).split(0)
    model, rng = _train(development.cells, LifeOptions(signals="none")), np.random.default_rng(0)
    questions = _at_milestones([cell for cell in held_out.cells if (cell.life or 0) > 200])
    clean, versions = ask(model, questions)[1], [_disturbed(past, rng) for past in questions.pasts]
    rows = []
    for name in versions[0]:
        low, predicted, high = ask(model, replace(questions, pasts=[one[name] for one in versions]))
        moves = np.nanpercentile(np.abs(predicted / clean - 1), [50, 90])
        held = coverage(questions.remaining, low, high)
        rows.append([name, *moves, held, np.mean(~np.isnan(predicted))])
    header = ["Disturbance", "Median move", "90th percentile", "Coverage", "Answered"]
    print_table(
        f"{len(questions.cells)} held-out cells, at 20, 40, 60 and 80% of life", header, rows
    )


STUDIES = {study.__name__: study for study in (kaggle, matr, unseen, dirty)}


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@data_option
def main(studies: tuple[str, ...], data: Path) -> None:
    for study in studies or STUDIES:
        STUDIES[study](data / "battery")


if __name__ == "__main__":
    main()
