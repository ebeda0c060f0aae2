"""From a file of visits to its figures or its report. A refusal does not wait for slow imports."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from services.depression_phq9.documents.numbers import share_in_words
from services.depression_phq9.outcomes.options import TWELVE_MONTHS, OutcomesOptions
from services.depression_phq9.outcomes.results import OutcomesReply
from services.depression_phq9.outcomes.source import read_source
from services.depression_phq9.surveys.opening import open_survey

if TYPE_CHECKING:
    from core.reports import Report


def analyse_file(
    file: Path | BinaryIO, options: OutcomesOptions, name: str | None
) -> OutcomesReply:
    keys = [options.patient or "", *options.date, *options.total]
    with open_survey(file, options, options.sheet, options.encoding, keys) as survey:
        source = read_source(survey, options, name)
    from services.depression_phq9.outcomes.analysis import analyse

    return analyse(source, options)


def window_in_words(days: str) -> str:
    return "12 months (± 60 days)" if days == TWELVE_MONTHS else f"{days.replace('-', ' to ')} days"


def describe(outcomes: OutcomesReply) -> str:
    """The headline of the report and of the command."""
    text = f"Of {outcomes.screened:,} patients screened, {outcomes.eligible:,} scored 10 or more."
    if not outcomes.eligible:
        return text
    rates = outcomes.rates
    return (
        f"{text} Of those, {outcomes.followed_up:,} were followed up "
        f"{window_in_words(outcomes.method.window_days)} later, {outcomes.response:,} responded, "
        f"{share_in_words(rates.response)}, and {outcomes.remission:,} remitted, "
        f"{share_in_words(rates.remission)}."
    )


def report(outcomes: OutcomesReply, options: OutcomesOptions) -> "Report":
    from services.depression_phq9.outcomes.report import write_report

    return write_report(outcomes, options.format)
