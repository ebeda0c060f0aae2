"""`quartet train`."""

import contextlib
import json
import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quartet.audit import audit_log

if TYPE_CHECKING:
    from trainer.jobs.records import Job
    from trainer.settings import TrainerSettings
    from trainer.spec import JobSpec

_FOLDER = click.Path(file_okay=False, resolve_path=True, path_type=Path)


def _read_assignments(_: click.Context, __: object, given: tuple[str, ...]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for assignment in given:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f"write {name}=VALUE")
        values[name] = text
        with contextlib.suppress(ValueError):
            values[name] = json.loads(text, parse_constant=str)
    return values


assignments_option = partial(
    click.option, multiple=True, metavar="NAME=VALUE", callback=_read_assignments
)


@click.command("train")
@click.argument("recipe", required=False)
@click.argument("more_data", nargs=-1, type=click.Path(exists=True), metavar="")
@click.option("--data", multiple=True, type=click.Path(exists=True), help="Data files or folders.")
@assignments_option("--option", "options", help="One of the recipe's options.")
@assignments_option("--param", "fixed", help="Fix a parameter instead of searching it.")
@click.option("--optimizer", help="ga, aooa, snake, tuna, tpe or random. [default: the paper's]")
@click.option("--max-trials", type=int, help="0 fits the recipe's defaults without a search.")
@click.option("--max-seconds", type=float, help="End the search after this long.")
@click.option("--trial-seconds", type=float, help="Fail a trial that runs longer.")
@click.option("--population", type=int, help="Trials in each phase. [default: 10]")
@click.option("--prune/--no-prune", default=True, help="Stop hopeless trials early.")
@click.option("--seed", type=int, default=0, show_default=True)
@click.option("--promote", is_flag=True, help="Go live if no worse than what is live.")
@click.option("--credit", "credits", multiple=True, help="A line for the model card's credits.")
@click.option("--starter", type=_FOLDER, help="Also write the weights here as a starter.")
@click.option("--scratch", type=_FOLDER, help="Keep the recipe's checkpoints here.")
@click.option("--report", type=click.File("wb", lazy=True), help="Save the HTML report here.")
@click.option("--resume", metavar="JOB", help="Continue a job that was stopped.")
@click.option("--json", "as_json", is_flag=True, help="Print the finished job as JSON.")
def command(
    recipe: str | None, resume: str | None, report: Any, as_json: bool, **choices: Any
) -> None:
    """Search, fit, check and publish a model.

    With no arguments, list the recipes. With only RECIPE, show its columns and options.
    """
    from core.store import ModelStore
    from trainer.jobs.foreground import run_in_foreground
    from trainer.jobs.ledger import Ledger
    from trainer.jobs.views import JobView
    from trainer.publishing.release import REPORT_FILE
    from trainer.publishing.versions import read_document
    from trainer.settings import TrainerSettings

    settings = TrainerSettings()
    if resume is not None:
        if recipe is not None:
            raise click.UsageError("--resume takes the recipe and its settings from the job.")
        ledger, job_id = Ledger(settings), resume
    elif recipe is None or not choices["data"]:
        _describe(recipe)
        if recipe is None and not choices["data"]:
            return
        raise click.UsageError("Training needs a RECIPE and --data FILE.")
    else:
        spec = _specify(recipe, settings, **choices)
        ledger = Ledger(settings)
        job_id = ledger.add(spec).id
    click.echo(f"Job {job_id}", err=True)
    with audit_log() as record:
        job = run_in_foreground(job_id, ledger, settings)
        view = JobView.of(job)
        if view.promoted:
            record("model_promoted", model=view.model, version=view.model_version, job=job_id)
    if as_json:
        click.echo(view.model_dump_json(indent=2))
    if view.model is None or view.model_version is None:
        raise click.ClickException(_explain_failure(job))
    if not as_json:
        click.echo(f"{view.model} {view.model_version}\n{view.message}")
        if view.rows is not None:
            click.echo(view.rows.describe())
        for warning in view.warnings:
            click.echo(f"Warning: {warning.message}", err=True)
    if report is not None:
        store = ModelStore.from_settings(settings)
        report.write(read_document(store, view.model, view.model_version, REPORT_FILE))


def _specify(
    recipe: str,
    settings: "TrainerSettings",
    *,
    data: tuple[str, ...],
    more_data: tuple[str, ...],
    fixed: dict[str, Any],
    starter: Path | None,
    scratch: Path | None,
    **choices: Any,
) -> "JobSpec":
    from trainer.jobs.driver import uses_celery
    from trainer.jobs.submission import check_data
    from trainer.spec import DataFile, JobChoices, specify

    if more_data and len(data) > 1:
        raise click.UsageError("Give all files after one --data, or each after its own.")
    files = [
        DataFile(name=os.path.relpath(path), local=Path(path).resolve())
        for path in (*data, *more_data)
    ]
    given = {name: value for name, value in choices.items() if value is not None}
    asked = JobChoices.check(given | {"recipe": recipe, "credits": list(choices["credits"])})
    spec = specify(asked, files, settings, fixed=fixed, starter=starter, scratch=scratch)
    if uses_celery(spec, settings):  # The local pool reads the data at once anyway.
        spec.rows = check_data(spec, settings)
    return spec


def _explain_failure(job: "Job") -> str:
    if job.state == "failed" and not job.trials_done:
        return job.message
    return f"{job.message}\nTo continue: quartet train --resume {job.id}"


def _describe(recipe: str | None) -> None:
    from trainer.recipes.registry import all_recipes, find_recipe

    page = click.HelpFormatter()
    if recipe is None:
        page.write_dl([(name, each.description) for name, each in all_recipes().items()])
    else:
        found = find_recipe(recipe)
        page.write_text(found.description)
        with page.section("Columns"):
            page.write_dl(list(found.columns.items()))
        if fields := found.options_type.model_fields:
            with page.section("Options"):
                page.write_dl(
                    [
                        (name, f"{field.description or ''} [default: {field.default}]".strip())
                        for name, field in fields.items()
                    ]
                )
    click.echo(page.getvalue(), nl=False)
