"""From a survey file to its figures or its report. A refusal does not wait for slow imports."""

from pathlib import Path
from typing import BinaryIO

from core.tables import open_table
from services.depression_phq9.cohort.options import CohortOptions
from services.depression_phq9.cohort.results import CohortReply
from services.depression_phq9.cohort.sample import draw_sample
from services.depression_phq9.cohort.source import read_source
from services.depression_phq9.surveys.layout import header_signs


def analyse_file(file: Path | BinaryIO, options: CohortOptions) -> CohortReply:
    with open_table(file, expect=header_signs(options.items), sheet=options.sheet) as table:
        source = read_source(table, options)
    sample = draw_sample(source, options)
    from services.depression_phq9.cohort.analysis import analyse

    return analyse(source, sample, options)


def render(cohort: CohortReply, options: CohortOptions, indent: int | None = None) -> str:
    if options.format == "json":
        return cohort.model_dump_json(indent=indent)
    from services.depression_phq9.cohort.report import write_report

    return write_report(cohort)
