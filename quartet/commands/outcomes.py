"""`quartet outcomes`."""

from typing import Any

import click

from quartet.commands._survey import run, survey_options


@click.command("outcomes")
@survey_options
@click.option("--patient", help="The column that names the patient.")
@click.option("--date", multiple=True, help="The column of dates; one a visit if side by side.")
@click.option("--total", multiple=True, help="The column of totals, for forms with no items.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy", "ymd"]), help="If it is in doubt.")
@click.option("--window-days", help="Days after the index, or 12-months. [default: 120-240]")
@click.option("--as-of", metavar="YYYY-MM-DD", help="[default: the day of the file's last form]")
@click.option("--overdue-days", type=int, help="After a total of 10 or more. [default: 60]")
@click.option("--group-by", multiple=True, help="Rates by it. [default: clinician, site, arm]")
def command(**choices: Any) -> None:
    """Follow patients over their repeated PHQ-9 forms, on this machine. No server is needed.

    It gives rates of response and remission, and lists who needs attention. It is not a certified
    HEDIS or MIPS measure.
    """
    from services.depression_phq9.outcomes import output
    from services.depression_phq9.outcomes.options import OutcomesOptions

    run(output, OutcomesOptions, **choices)
