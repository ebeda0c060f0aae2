"""`quartet cohort`."""

from typing import Any

import click

from quartet.commands._survey import run, survey_options


@click.command("cohort")
@survey_options
@click.option("--weight", help="The column of sampling weights.")
@click.option("--strata", help="The column of strata.")
@click.option("--cluster", help="The column of clusters within strata.")
@click.option("--group-by", multiple=True, help="A factor to compare. [default: demographics]")
@click.option("--continuous", multiple=True, help="A covariate that is not to be cut into groups.")
@click.option("--reference", multiple=True, help="A factor's reference level, such as 'sex=male'.")
@click.option("--scheme", type=click.Choice(["standard", "paper"]), help="Five bands, or four.")
@click.option("--correction", type=click.Choice(["holm", "fdr_bh", "bonferroni"]))
def command(**choices: Any) -> None:
    """Analyse a PHQ-9 survey file on this machine. No server is needed."""
    from services.depression_phq9.cohort import output
    from services.depression_phq9.cohort.options import CohortOptions

    run(output, CohortOptions, **choices)
