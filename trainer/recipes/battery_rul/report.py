"""The battery recipe's part of the training report."""

import numpy as np

from core.reports import Report
from trainer.recipes.battery_rul.comparisons import VALIDATION_HEADER, Row, ablation
from trainer.recipes.battery_rul.pipeline import Trained
from trainer.recipes.battery_rul.scoring import Scored
from trainer.search import Params

_MOST_CORRELATED = 20


def add_sections(
    report: Report, trained: Trained, validation: list[Row], scored: Scored, defaults: Params
) -> None:
    cells = trained.data.cells
    report.heading("Cells")
    report.paragraph(
        f"{len(cells)} cells trained the model. {sum(cell.life is None for cell in cells)} of them "
        "were stopped early, and count only as living longer than their test. "
        f"{trained.data.left_out} were left out: noted so, too short, erratic, "
        "or starting below the threshold."
    )
    caption = "By cell. RMSE in cycles at 20, 40, 60 and 80% of life."
    report.table(VALIDATION_HEADER, validation, f"Cross-validation. {caption}")
    report.heading("Signals")
    config = trained.estimator.config
    report.paragraph(f"In use: {', '.join(config.horizons) or 'none that helped'}.")
    _correlations(report, trained)
    report.heading("Training")
    _loss_curves(report, trained)
    _predicted_against_true(report, scored)
    if trained.data.options.ablation and not np.isnan(scored.predicted).all():
        report.heading("Ablation")
        figures = ablation(trained, defaults, scored.questions)
        rows = [[name, *values.values()] for name, values in figures.items()]
        caption = "In cycles, on the questions about held-out cells that every model answered."
        report.table(["Model", *figures["Served"]], rows, caption)


def _correlations(report: Report, trained: Trained) -> None:
    samples = trained.data.samples.labelled()
    snapshots, kept = samples.snapshots, trained.estimator.config.horizons
    names = sorted(snapshots.tracks, key=lambda name: name not in kept)[:_MOST_CORRELATED]
    columns = {
        "remaining cycles": samples.remaining,
        "cycle": snapshots.age,
        "SOH": snapshots.health,
    }
    columns |= {name: snapshots.tracks[name][:, -1] for name in names}
    matrix = np.full((len(columns),) * 2, np.nan)
    for (row, column), _ in np.ndenumerate(matrix):
        pair = np.array([list(columns.values())[at] for at in (row, column)])
        pair = pair[:, ~np.isnan(pair).any(axis=0)]
        if pair.size and np.ptp(pair, axis=1).all():
            matrix[row, column] = np.corrcoef(pair)[0, 1]
    with report.figure("Correlation matrix. Blank: never measured together.", 6.5, 5.5) as figure:
        axes = figure.subplots()
        figure.colorbar(axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1))
        axes.set_xticks(range(len(columns)), list(columns), rotation=90)
        axes.set_yticks(range(len(columns)), list(columns))


def _loss_curves(report: Report, trained: Trained) -> None:
    with report.figure("Loss curves of each fold's network.") as figure:
        for place, axes in enumerate(figure.subplots(1, 2)):
            for member in trained.specialists:
                steps = np.linspace(0, trained.data.options.steps, len(member.losses) + 1)[1:]
                axes.plot(steps, np.array(member.losses)[:, place])
            axes.set(xlabel="Step", title=["Life", "Reconstruction"][place])


def _predicted_against_true(report: Report, scored: Scored) -> None:
    questions = scored.questions
    groups = np.array([cell.group for cell in questions.cells])[questions.owner]
    with report.figure("Predicted against true life, for held-out cells.", 4.5, 4.5) as figure:
        axes = figure.subplots()
        for name in np.unique(groups):
            rows = groups == name
            axes.scatter(questions.remaining[rows], scored.predicted[rows], s=6, label=name)
        axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
        axes.set(xlabel="True remaining cycles", ylabel="Predicted")
        axes.legend()
