"""From a survey file to its figures or its report. A refusal does not wait for slow imports."""

from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import CohortReply
from services.depression_phq9.cohort.source import read_source
from services.depression_phq9.documents.numbers import share_in_words
from services.depression_phq9.surveys.opening import open_survey

if TYPE_CHECKING:
    from core.reports import Report


def analyse_file(file: Path | BinaryIO, options: CohortOptions, name: str | None) -> CohortReply:
    with open_survey(file, options, options.sheet, options.encoding) as survey:
        source = read_source(survey, options, name)
    from services.depression_phq9.cohort.sample import draw_sample

    sample = draw_sample(source, options)
    from services.depression_phq9.cohort.analysis import analyse

    return analyse(source, sample, options)


def report(cohort: CohortReply, options: CohortOptions) -> "Report":
    from services.depression_phq9.cohort.report import write_report

    return write_report(cohort, options.format)


def describe(cohort: CohortReply) -> str:
    """The headline of the report and of the command."""
    return (
        f"{cohort.prevalence.count:,} of {cohort.n:,} people have a total of 10 or more: "
        f"{share_in_words(cohort.prevalence)}{', with survey weights' * cohort.method.weighted}."
    )
