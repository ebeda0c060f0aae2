"""The battery recipe on labs that it never saw, on known campaigns, and on dirty histories.

Each study trains with the recipe's default settings and no search.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import click
import numpy as np
import torch
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import data_option, print_table
from core.tables import open_table
from services.battery_rul.evaluation import MILESTONES, Scores, ask, score
from services.battery_rul.history import History
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Batch, Query
from services.battery_rul.snapshots import HEALTH, Snapshots, take_snapshots
from services.battery_rul.trend import Floats
from trainer.recipes.battery_rul.cells import Cell, read_cells
from trainer.recipes.battery_rul.dataset import Dataset
from trainer.recipes.battery_rul.fitting import Fit, fit_model
from trainer.recipes.battery_rul.network import BLOCKS
from trainer.recipes.battery_rul.options import LifeOptions
from trainer.recipes.battery_rul.recipe import LifeRecipe
from trainer.recipes.battery_rul.samples import keep_readings, with_recovery
from trainer.recipes.battery_rul.scoring import Questions, errors
from trainer.recipes.battery_rul.selection import Folds
from trainer.recipes.rows import Rows

CONDITIONS = ("temperature_c", "charge_c_rate", "discharge_c_rate")


class Bench:
    def __init__(self, folder: Path, steps: int) -> None:
        self.folder, self.options = folder, LifeOptions(steps=steps, folds=2)

    @cached_property
    def cells(self) -> list[Cell]:
        files = [self.folder / name for name in ("cells.csv", "matr_delta_q.csv", "more_labs")]
        return read_cells([*files, *self.folder.glob("*.csv.gz")], self.options, Rows())

    def facts(self, column: str) -> dict[str, str]:
        found: dict[str, str] = {}
        for path in self.folder.rglob("cells.csv"):
            with open_table(path) as table:
                name, place = table.require("cell_id"), table.find(column)
                found |= {row.cells[name]: table.text(row, place) for row in table}
        return found

    def fit(self, cells: Sequence[Cell], options: LifeOptions | None = None) -> Fit:
        data = Dataset(cells, options or self.options)
        inputs = [*BLOCKS, *(one.name for one in data.config.signals if options)]
        return fit_model(
            Folds(data), LifeRecipe(data.options).defaults(), inputs, 0, lambda _: None
        )

    @cached_property
    def known(self) -> tuple[Fit, Sequence[Cell]]:
        """Trained without a third of each campaign's cells, and without MATR's last batch."""
        rest = Dataset([one for one in self.cells if not one.id.startswith("b3c")], self.options)
        return self.fit([one for at, one in enumerate(rest.cells) if at % 3]), rest.cells[::3]


def _ask(fit: Fit, pasts: Sequence[History], batches: Sequence[Batch] = ()) -> Floats:
    queries = [Query(past, batch=batches[at] if batches else None) for at, past in enumerate(pasts)]
    return ask(LifeModel(fit.estimator, "benchmark"), queries)


def _bare(questions: Questions) -> list[History]:
    return [replace(past, signals={}) for past in questions.pasts]


def _rival(
    fit: Fit,
    learner: type,
    questions: Questions,
    extra: Callable[[Cell], list[float]] | None = None,
) -> Floats:
    """Trees on the network's own features and samples, the made-up ones too."""
    data, samples = fit.folds.data, fit.folds.data.samples

    def table(snapshots: Snapshots, thresholds: Floats | float, cells: list[Cell | None]) -> Floats:
        _, summary, rates = fit.trained.network.features(*map(torch.from_numpy, snapshots))
        drop = np.maximum(snapshots.facts[:, HEALTH] - thresholds, 0)[:, None]
        lines = np.log(0.3 + drop / (rates.numpy().clip(min=0) + 0.003))
        more = [extra(one) if one else [-99] * len(CONDITIONS) for one in cells] if extra else []
        return np.hstack([summary.numpy(), drop, lines, np.reshape(more, (len(drop), -1))])

    rows = np.flatnonzero(~samples.censored[:, 0])[::2]
    known = samples.clean.take(rows)
    owners = [data.cells[at] if at >= 0 else None for at in samples.cell[rows]]
    settings = {"n_estimators": 20, "min_samples_leaf": 5, "max_features": 0.3}
    trees = learner(**settings if learner is ExtraTreesRegressor else {"loss": "absolute_error"})
    trees.set_params(random_state=0).fit(
        table(known, samples.thresholds[rows, 0], owners), np.log(samples.lives[rows, 0] + 0.3)
    )
    asked = [questions.cells[at] for at in questions.owner]
    lives = np.exp(
        trees.predict(table(take_snapshots(questions.pasts, data.config), 0.8, [*asked]))
    )
    return np.outer([np.nan, 1, np.nan], np.maximum(lives - 0.3, 0) * questions.age)


def _five_references(questions: Questions) -> list[Batch]:
    """For each question, five other finished cells of its campaign, or all if there are fewer."""
    rng, cells, batches = np.random.default_rng(0), questions.cells, {}
    for number in np.unique(questions.owner):
        campaign = cells[number].campaign
        kin = [n for n, one in enumerate(cells) if one.life and one.campaign == campaign]
        chosen = [n for n in rng.permutation(kin) if n != number][:5]
        batches[number] = Batch({n: replace(cells[n].history, signals={}) for n in chosen})
    return [batches[number] for number in questions.owner]


def _while_running(fit: Fit, cells: Sequence[Cell]) -> Iterator[tuple[str, float, float]]:
    """A campaign's running cells when a quarter have finished: median life over the true one."""
    when = float(np.quantile([one.life for one in cells if one.life], 0.25))
    pasts = {at: replace(one.history.until(when), signals={}) for at, one in enumerate(cells)}
    asked = [at for at, one in enumerate(cells) if (one.life or 0) > 1.1 * when]
    finished = {at: pasts[at] for at, one in enumerate(cells) if (one.life or np.inf) <= when}
    batches = {"Alone": None, "Finished cells only": Batch(finished), "All": Batch(pasts)}
    ages = np.array([pasts[at].cycles[-1] for at in asked])
    for name, batch in batches.items():
        queries = [Query(pasts[at], batch=batch, number=at) for at in asked]
        lives = ages + ask(LifeModel(fit.estimator, "benchmark"), queries)[1]
        ratios = lives / np.array([cells[at].life for at in asked])
        yield name, float(np.nanmedian(ratios)), float(np.nanmean(np.abs(ratios - 1)))


def unseen(bench: Bench) -> None:
    """Four times, a quarter of the labs is left out of training and of calibration."""
    everything, running = Dataset(bench.cells, LifeOptions(folds=4)), defaultdict(list)
    early = []
    conditions = [bench.facts(column) for column in CONDITIONS]
    scores: dict[str, dict[str, Scores]] = defaultdict(dict)

    def conditions_of(cell: Cell) -> list[float]:
        return [float(column.get(cell.id) or -99) for column in conditions]

    for fold in range(4):
        pairs = list(zip(everything.cells, everything.folds, strict=True))
        fit = bench.fit([cell for cell, number in pairs if number != fold])
        left_out = [cell for cell, number in pairs if number == fold]
        questions = Questions.at(left_out, MILESTONES)
        answers = {
            "Quartet": _ask(fit, _bare(questions)),
            "Five references": _ask(fit, _bare(questions), _five_references(questions)),
            "Line": questions.straight_lines(fit.estimator.config),
            "Boosting": _rival(fit, HistGradientBoostingRegressor, questions),
            "Extra trees": _rival(fit, ExtraTreesRegressor, questions),
            "Trees with conditions": _rival(fit, ExtraTreesRegressor, questions, conditions_of),
        }
        answers["Blended with trees"] = (answers["Quartet"] + answers["Extra trees"]) / 2
        young = Questions.at(left_out, [0.1])
        early.append((young.campaign, _ask(fit, _bare(young)).T, young.age, young.life))
        for name in np.unique(questions.campaign).tolist():
            mine = questions.campaign == name
            if len(set(questions.owner[mine])) < 4:
                continue
            # Every method is scored on the questions that Quartet answered.
            shared = mine & ~np.isnan(answers["Quartet"][1])
            for method, one in answers.items():
                rows = mine if method == "Quartet" else shared
                facts = questions.age[rows], questions.life[rows]
                scores[name][method] = score(method, one[:, rows], *facts)
            kin = [cell for cell in left_out if cell.campaign == name]
            for method, *figures in _while_running(fit, kin) if len(kin) >= 30 else ():
                running[method].append(figures)

    def row(of: dict[str, Scores]) -> list[float | None]:
        ours, referenced = of["Quartet"], of["Five references"]
        intervals = [ours.coverage, ours.width, referenced.coverage, referenced.width]
        return [ours.answered, *(one.error for one in of.values()), *intervals]

    table = {name: row(scores[name]) for name in sorted(scores)}
    table["Mean"] = np.mean(np.array(list(table.values()), float), axis=0).tolist()
    header = ["Left out", "Answered", *answers, "Coverage", "Width", "With five", "Their width"]
    rows_shown = [[name, *figures] for name, figures in table.items()]
    print_table("Unseen labs at 20 to 80% of life: shares of life", header, rows_shown)
    campaign, ends, age, life = map(np.concatenate, zip(*early, strict=True))
    masks = [mine for name in scores if (mine := campaign == name).sum() >= 4]
    found = [score("", ends[mine].T, age[mine], life[mine]) for mine in masks]
    means = np.nanmean(np.array([(one.error, one.coverage, one.width) for one in found], float), 0)
    print_table("The same at 10% of life", ["Error", "Coverage", "Width"], [means.tolist()])
    print_table(
        "Running cells, when a quarter of their campaign has finished",
        ["References", "Median estimate over true life", "Error"],
        [[name, *np.mean(figures, axis=0)] for name, figures in running.items()],
    )


def known(bench: Bench) -> None:
    """New cells of campaigns that are in training."""
    fit, held_out = bench.known
    parts = {
        name: [one for one in held_out if one.campaign == name] for name in ("hust", "matr", "tju")
    }
    parts["matr's last batch"] = [one for one in bench.cells if one.id.startswith("b3c")]
    rows = []
    for name, cells in parts.items():
        questions = Questions.at(cells, MILESTONES)
        answers = [
            _ask(fit, _bare(questions)),
            _ask(fit, questions.pasts),
            questions.straight_lines(fit.estimator.config),
            _rival(fit, HistGradientBoostingRegressor, questions),
        ]
        found = [score(name, one, questions.age, questions.life) for one in answers]
        count = len(set(questions.owner))
        rows.append([name, count, *(one.rmse_cycles for one in found), found[0].coverage])
    header = ["Campaign", "Cells", "Quartet", "With signals", "Line", "Boosting", "Coverage"]
    print_table("New cells of known campaigns at 20 to 80% of life: RMSE in cycles", header, rows)


def _disturbed(past: History, rng: np.random.Generator) -> dict[str, History]:
    count = len(past.cycles)
    back, chance = np.arange(count)[::-1], rng.random(count)
    kept = {
        "30% of the cycles missing": (chance > 0.3) | (back == 0),
        "Every tenth cycle only": back % 10 == 0,
        "The first half missing": back < 0.5 * count,
    }
    factors = {
        "Dips of 15% in 3% of the cycles": 1 - 0.15 * (chance < 0.03),
        "A dip of 30% in the last cycle": 1 - 0.3 * (back == 0),
        "Two check-ups at +4% every 25 cycles": 1 + 0.04 * (back % 25 < 2),
        "Noise of 0.1%": rng.normal(1, 0.001, count),
    }
    return (
        {name: keep_readings(past, np.flatnonzero(rows)) for name, rows in kept.items()}
        | {name: replace(past, health=past.health * factor) for name, factor in factors.items()}
        | {"A recovery of 1.5%, 20 cycles ago": with_recovery(past, 0.015, 19.5, 8)}
    )


def dirty(bench: Bench) -> None:
    """How far the answer moves when a held-out cell's history is disturbed."""
    (fit, held_out), rng = bench.known, np.random.default_rng(0)
    cells = [one for one in held_out if 200 < (one.life or 0) < 2 * len(one.history.cycles)]
    questions = Questions.at(cells, MILESTONES)
    pasts = _bare(questions)
    clean, versions, rows = _ask(fit, pasts)[1], [_disturbed(past, rng) for past in pasts], []
    for name in versions[0]:
        moved = np.abs(_ask(fit, [one[name] for one in versions])[1] - clean)
        of_life = np.nanpercentile(moved / (clean + questions.age), 90)
        rows.append([name, *np.nanpercentile(moved / clean, [50, 90]), of_life])
    header = ["Disturbance", "Remaining cycles: median", "90th percentile", "Life: 90th percentile"]
    print_table(f"{len(cells)} held-out cells at 20 to 80% of life: the move", header, rows)


def matr(bench: Bench) -> None:
    """The published split, at cycle 100, with the discharge-curve features."""
    splits = bench.facts("published_split")

    def at_100(part: str) -> Questions:
        cells = [one for one in bench.cells if (one.campaign, splits[one.id]) == ("matr", part)]
        return Questions.at(cells, (), [100])

    def severson(questions: Questions) -> Floats:
        """The six features of the paper's discharge model."""
        names = [f"dq_100_10_{name}" for name in ("var_ah2", "min_ah", "skew", "kurtosis")]
        curves = [[past.signals[name][-1] for name in names] for past in questions.pasts]
        early = [(past.trend[0], past.trend.max() - past.trend[0]) for past in questions.pasts]
        return np.hstack([np.log(np.abs(curves)), early])

    train, rows = at_100("train"), []
    fit = bench.fit(train.cells)
    rivals = [
        rival.fit(severson(train), np.log(train.life))
        for rival in (
            make_pipeline(StandardScaler(), RidgeCV(np.logspace(-2, 2, 9))),
            HistGradientBoostingRegressor(min_samples_leaf=3),
        )
    ]
    for part in ("primary_test", "secondary_test"):
        test = at_100(part)
        lives = [test.age + _ask(fit, pasts)[1] for pasts in (test.pasts, _bare(test))]
        lives += [np.exp(rival.predict(severson(test))) for rival in rivals]
        rows.append([part, *np.sqrt(np.mean((np.array(lives) - test.life) ** 2, axis=1))])
    header = ["Cells", "Quartet", "Capacity alone", "Ridge", "Boosting"]
    print_table("MATR at cycle 100, trained on 41 cells: RMSE in cycles", header, rows)


def kaggle(bench: Bench) -> None:
    """The paper's own pipeline: signals into the LSTM, and the file's RUL column."""
    options = LifeOptions(eol_fraction=0.37, stated_lives="trust", signals="network", steps=200)
    cells, found = read_cells([bench.folder / "kaggle_synthetic.csv"], options, Rows()), []
    for cell in cells:
        others = [other for other in cells if other is not cell]
        asked = Questions.at([cell], (), cell.history.cycles[19:].tolist())
        simple = np.mean([other.life or 0 for other in others]) - asked.age
        ours = _ask(bench.fit(others, options), asked.pasts)[1]
        found.append([asked.life - asked.age, ours, simple.clip(min=0)])
    truth, *answers = np.hstack(found)
    shared, names = ~np.isnan(answers[0]), ("scaled_rmse", "r2")
    rows = [
        [model, *(errors(truth[shared], one[shared])[name] for name in names), shared.mean()]
        for model, one in zip(("Quartet", "Mean life minus cycle"), answers, strict=True)
    ]
    print_table("Kaggle cells, leaving one out, from cycle 20", ["Model", *names, "Answered"], rows)


STUDIES = {study.__name__: study for study in (unseen, known, dirty, matr, kaggle)}


@click.command()
@click.argument("studies", nargs=-1, type=click.Choice(list(STUDIES)))
@click.option("--steps", default=3000, show_default=True, help="For each network.")
@data_option
def main(studies: tuple[str, ...], steps: int, data: Path) -> None:
    torch.set_num_threads(1)
    bench = Bench(data / "battery", steps)
    for study in studies or STUDIES:
        STUDIES[study](bench)


if __name__ == "__main__":
    main()
