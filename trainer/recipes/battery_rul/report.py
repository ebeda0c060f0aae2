"""The battery recipe's table for the model card, and its part of the training report."""

from typing import TYPE_CHECKING

import numpy as np

from services.battery_rul.evaluation import MILESTONES, ask, score
from services.battery_rul.model import LifeModel
from services.battery_rul.queries import Query
from services.battery_rul.snapshots import AGE, HEALTH
from services.battery_rul.trend import Floats
from trainer.recipes.base import CardTable
from trainer.recipes.battery_rul.fitting import Fit
from trainer.recipes.battery_rul.scoring import Questions

if TYPE_CHECKING:
    from core.reports import Report

_MOST_CORRELATED = 20


def left_out_table(fit: Fit) -> CardTable:
    data, config = fit.folds.data, fit.estimator.config
    questions = Questions.at(data.cells, MILESTONES)
    answers = np.full((3, len(questions.pasts)), np.nan)
    for fold, estimator in fit.without.items():
        if len(rows := np.flatnonzero(data.folds[questions.owner] == fold)):
            queries = [Query(questions.pasts[at]) for at in rows]
            answers[:, rows] = ask(LifeModel(estimator, "fold"), queries)
    lines, table = questions.straight_lines(config), []
    for name in np.unique(questions.campaign).tolist():
        mine = questions.campaign == name
        age, life = questions.age[mine], questions.life[mine]
        ours, line = (score(name, one[:, mine], age, life) for one in (answers, lines))
        figures = (ours.answered, ours.error, line.error, ours.coverage)
        shown = ["" if one is None else f"{one:.0%}" for one in figures]
        table.append([name, len(set(questions.owner[mine])), *shown])
    caption = (
        f"Cross-validated by {'lab' if data.labs else 'cell'}, at 20, 40, 60 and 80% of life. "
        "Errors are shares of life. The intervals were calibrated on these folds."
    )
    return caption, ["Campaign", "Lives", "Answered", "Error", "A line's", "Coverage"], table


def add_sections(report: "Report", fit: Fit, questions: Questions, predicted: Floats) -> None:
    caption, header, rows = left_out_table(fit)
    report.heading("Cross-validation")
    report.table(header, rows, caption)
    report.heading("Inputs")
    report.paragraph(f"The snake kept: {', '.join(fit.inputs)}.")
    _correlations(report, fit)
    report.heading("Training")
    with report.figure("Loss curves of the served network.") as figure:
        for place, axes in enumerate(figure.subplots(1, 2)):
            axes.plot(fit.trained.losses[:, place], linewidth=0.5)
            axes.set(xlabel="Step", title=["Life", "Reconstruction"][place])
    with report.figure("Predicted against true life, for held-out cells.", 5.5, 4.5) as figure:
        axes = figure.subplots()
        for name in np.unique(questions.campaign):
            mine = questions.campaign == name
            axes.scatter(questions.life[mine], (questions.age + predicted)[mine], s=6, label=name)
        axes.plot(*[[questions.life.min(), questions.life.max()]] * 2, color="grey", linewidth=0.8)
        axes.set(xlabel="True life in cycles", ylabel="Predicted", xscale="log", yscale="log")
        figure.legend(loc="outside right upper")


def _correlations(report: "Report", fit: Fit) -> None:
    questions, (_, facts, signals) = fit.folds.questions, fit.folds.snapshots
    names = ["remaining cycles", "cycle", "SOH", *fit.estimator.signal_names][:_MOST_CORRELATED]
    columns = [questions.life - questions.age, facts[:, AGE], facts[:, HEALTH], *signals[:, -1].T]
    matrix = np.full((len(names),) * 2, np.nan)
    for row, column in np.ndindex(matrix.shape):
        pair = np.array([columns[row], columns[column]])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        if pair.size and np.ptp(pair, axis=1).all():
            matrix[row, column] = np.corrcoef(pair)[0, 1]
    with report.figure("Correlation matrix. Blank: never measured together.", 6.5, 5.5) as figure:
        axes = figure.subplots()
        figure.colorbar(axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1))
        axes.set_xticks(range(len(names)), names, rotation=90)
        axes.set_yticks(range(len(names)), names)
