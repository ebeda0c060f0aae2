"""`quartet cohort`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from services.depression_phq9.cohort.results import CohortReply


@click.command("cohort")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write here: a report if the name ends in .html, and otherwise JSON.",
)
@click.option("--format", type=click.Choice(["json", "html"]), help="Whatever the output's name.")
@click.option("--items", multiple=True, help="The nine columns in order: repeated, or as A,B,C.")
@click.option("--coding", type=click.Choice(["0-3", "1-4"]), help="How numbers stand for answers.")
@click.option("--missing", type=click.Choice(["complete", "prorate"]), help="[default: complete]")
@click.option("--weight", help="The column of sampling weights.")
@click.option("--strata", help="The column of strata.")
@click.option("--cluster", help="The column of clusters within strata.")
@click.option("--subset", multiple=True, help="A condition, such as 'age>=20' or 'site=A,B'.")
@click.option("--group-by", multiple=True, help="A factor to compare. [default: demographics]")
@click.option("--sheet", help="A workbook's sheet, if not the best fit.")
@click.option("--scheme", type=click.Choice(["standard", "paper"]), help="Five bands, or four.")
@click.option("--correction", type=click.Choice(["holm", "fdr_bh", "bonferroni"]))
def command(file: Path, output: Path | None, **choices: Any) -> None:
    """Analyse a PHQ-9 survey file on this machine. No server is needed."""
    from pydantic import ValidationError

    from core.validation import invalid_request
    from services.depression_phq9.cohort.options import CohortOptions
    from services.depression_phq9.cohort.output import analyse_file, render

    if output and output.exists() and output.samefile(file):
        raise click.BadParameter("It would overwrite the survey file.", param_hint="--output")
    if output and output.suffix.lower() in (".html", ".htm"):
        choices["format"] = choices["format"] or "html"
    try:
        options = CohortOptions(**{name: value for name, value in choices.items() if value})
    except ValidationError as error:
        raise invalid_request(error.errors(), choices) from None

    cohort = analyse_file(file, options)
    text = render(cohort, options, indent=2)
    if output is None:
        click.echo(text)
    else:
        try:
            output.write_text(text + "\n", encoding="utf-8")
        except OSError as error:
            raise click.FileError(str(output), error.strerror) from None
    _summarise(cohort)


def _summarise(cohort: "CohortReply") -> None:
    from services.depression_phq9.cohort.notation import percent

    analysed = f"Analysed {cohort.n:,} of {cohort.rows_read:,} rows."
    click.echo(f"{analysed} Total of 10 or more, %: {percent(cohort.prevalence)}.", err=True)
    for warning in cohort.warnings:
        click.echo(f"Warning: {warning.message}", err=True)
