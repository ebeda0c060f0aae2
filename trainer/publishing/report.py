"""The self-contained HTML report of a training job."""

import logging
from itertools import accumulate

from matplotlib.ticker import MaxNLocator

from core.manifest import Manifest
from core.reports import Report
from trainer.publishing.card import (
    behaviour_tables,
    describe_export,
    describe_search,
    metrics_table,
    settings_rows,
)
from trainer.publishing.release import Assessment, TrialRecord
from trainer.recipes.base import Evaluation, Fitted
from trainer.recipes.registry import AnyRecipe
from trainer.spec import JobSpec

BEST_TRIALS_SHOWN = 10

log = logging.getLogger(__name__)


def training_report(
    job: JobSpec,
    recipe: AnyRecipe,
    manifest: Manifest,
    assessment: Assessment,
    trials: list[TrialRecord],
    fitted: Fitted,
    evaluation: Evaluation,
) -> str:
    report = Report(f"{manifest.name}: training report")
    report.paragraph(recipe.description)

    report.heading("Results")
    (report.paragraph if assessment.passed else report.alert)(assessment.reason)
    for warning in manifest.warnings:
        report.alert(warning.message)
    columns = [assessment.candidate, assessment.live, assessment.baseline]
    report.table(
        *metrics_table([scores for scores in columns if scores is not None]),
        caption="On held-out data that the search never saw, with 95% intervals.",
    )
    versions = [scores for scores in columns[:2] if scores is not None]
    for caption, header, rows in [*evaluation.tables, *behaviour_tables(versions)]:
        report.table(header, rows, caption)
    report.paragraph(describe_export(recipe, assessment))
    try:
        recipe.report(report, fitted, evaluation)
    except Exception:  # A plot is not worth the trained model.
        log.exception("The recipe's part of the report failed")
        report.alert("Some of this recipe's tables and plots could not be made.")

    report.heading("Search")
    report.paragraph(describe_search(job, trials).replace("`", ""))
    if any(trial.state == "complete" for trial in trials):
        _add_search(report, trials)

    report.heading("Training")
    report.paragraph(job.command())
    if recipe.rows.read:
        report.paragraph(recipe.rows.describe())
    report.table(["Setting", "Value"], settings_rows(manifest))
    if manifest.credits:
        report.heading("Credits")
        for credit in manifest.credits:
            report.paragraph(credit)
    return report.html()


def _add_search(report: Report, trials: list[TrialRecord]) -> None:
    complete = [trial for trial in trials if trial.state == "complete"]
    with report.figure("Convergence: each trial's validation loss, and the best so far.") as figure:
        axes = figure.subplots()
        for state, marker, label in (("complete", "o", "all folds"), ("pruned", "x", "stopped")):
            if shown := [trial for trial in trials if trial.state == state]:
                points = [trial.number for trial in shown], [trial.loss for trial in shown]
                axes.plot(*points, marker, markersize=4, label=label)
        best = list(accumulate((trial.loss for trial in complete), min))
        numbers = [trial.number for trial in complete]
        axes.step([*numbers, trials[-1].number], [*best, best[-1]], where="post", label="best")
        if best[-1] > 0 and max(axes.get_ylim()) > 10 * best[-1]:
            axes.set_yscale("log")
        axes.set(xlabel="Trial", ylabel="Validation loss")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.legend()

    leaders = sorted(complete, key=lambda trial: trial.loss)[:BEST_TRIALS_SHOWN]
    names = list(leaders[0].params)
    report.table(
        ["Trial", "Loss", *names],
        [[trial.number, trial.loss, *map(trial.params.get, names)] for trial in leaders],
        caption="The best trials.",
    )
