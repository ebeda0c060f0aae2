"""A cohort's figures as a report."""

from collections.abc import Iterator

from core.reports import Report
from services.depression_phq9.cohort.output import describe
from services.depression_phq9.cohort.report_appendix import add_appendix
from services.depression_phq9.cohort.report_tables import Manuscript
from services.depression_phq9.cohort.results import CohortReply
from services.depression_phq9.documents import closing
from services.depression_phq9.documents.formats import Format
from services.depression_phq9.documents.numbers import ABSENT, interval, number, percent
from services.depression_phq9.instrument import QUESTIONS
from services.depression_phq9.surveys.accounts import listed_rows

_CORRECTIONS = {"holm": "Holm", "fdr_bh": "Benjamini and Hochberg", "bonferroni": "Bonferroni"}
_SURVEY_METHODS = (
    "Korn EL, Graubard BI. Confidence intervals for proportions with small expected number of "
    "positive counts estimated from survey data. Survey Methodology. 1998:193-201.",
    "Rao JNK, Scott AJ. On chi-squared tests for multiway contingency tables with proportions "
    "estimated from survey data. Ann Stat. 1984;12:46-60.",
    "Binder DA. On the variances of asymptotically normal estimators from complex surveys. "
    "Int Stat Rev. 1983;51:279-292.",
)
_PAPER = (
    "Ananthanagu and Agarwal. IJ-AI. 2026;15(4):3202-3217. doi:10.11591/ijai.v15.i4.pp3202-3217. "
    "The appendix follows its item-by-item analysis."
)


def write_report(cohort: CohortReply, format: Format) -> Report:
    report = closing.new_report(f"PHQ-{cohort.method.instrument[-1]} cohort report", format)
    _add_summary(report, cohort)
    Manuscript(report, cohort).write()
    _add_methods(report, cohort)
    _add_data(report, cohort)
    add_appendix(report, cohort)
    closing.add_software_and_references(report, _citations(cohort))
    return report


def _add_summary(report: Report, cohort: CohortReply) -> None:
    total, harm = cohort.total, cohort.self_harm
    report.paragraph(f"{describe(cohort)} That is a positive screen, not a diagnosis.")
    report.paragraph(
        f"{closing.describe_origin(cohort.source, cohort.method.subset)} "
        f"{cohort.n:,} of its {cohort.rows_read:,} rows were analysed."
    )
    closing.add_warnings(report, cohort.warnings)
    rows = [
        ("Total of 10 or more, %", percent(cohort.prevalence)),
        (
            "Item 9 above 0, % of those who answered it",
            percent(harm.share) if harm.share else ABSENT,
        ),
        ("Mean total", interval(total.mean)),
        ("Standard deviation", number(total.sd)),
        ("Median (quartiles)", "{1} ({0} to {2})".format(*total.quartiles)),
        ("Range", f"{total.minimum} to {total.maximum}"),
    ]
    if cohort.reliability:
        rows.append(("Cronbach's alpha", number(cohort.reliability.cronbach_alpha)))
    report.table(("Measure", "Estimate (95% CI)"), rows)


def _add_data(report: Report, cohort: CohortReply) -> None:
    report.heading("Data")
    harm, columns = cohort.self_harm, cohort.columns
    report.paragraph(
        f"Item 9 is above 0 in {harm.count:,} of the file's rows"
        + (f" (rows {listed_rows(harm.rows)})" if harm.count else "")
        + f". It is unanswered or could not be read in {harm.unanswered:,}, which are not counted "
        "as a no."
    )
    closing.add_left_out(report, cohort.left_out)
    used = [(f"{i + 1}. {QUESTIONS[i]}", name) for i, name in enumerate(columns.items)]
    design = {"Weight": columns.weight, "Strata": columns.strata, "Clusters": columns.cluster}
    used += [(role, name) for role, name in design.items() if name]
    used += [("Factor", name) for name in columns.group_by]
    used += [("Continuous covariate", name) for name in columns.continuous]
    report.table(("Read as", "Column"), used, "Columns used.")


def _add_methods(report: Report, cohort: CohortReply) -> None:
    report.heading("Methods")
    method = cohort.method
    report.paragraph(
        f"Numeric answers were read as coded {method.coding}. "
        + (
            f"Forms with {'one or two items' if method.instrument == 'phq9' else 'one item'} "
            f"missing ({cohort.prorated:,}) were prorated."
            if method.missing == "prorate"
            else "Only complete forms were used."
        )
    )
    report.paragraph(
        "Shares have Wilson intervals, means t intervals, and odds ratios Wald intervals. "
        "Crosstabs use Pearson's chi-square without a continuity correction."
        if method.design_df is None
        else f"Variances are by Taylor linearisation, with {method.design_df:,} design degrees of "
        "freedom, and keep the whole design for subgroups. Shares have Korn-Graubard intervals, "
        "and odds ratios Wald intervals on the design's degrees of freedom. Crosstabs use the "
        "second-order Rao-Scott correction. Counts (n) are unweighted."
    )
    if cohort.table_1:
        report.paragraph(
            "The logistic and linear regressions, the marginal means and the MANOVA hold the main "
            "effects of all characteristics, over the rows that have every one. Each is tested "
            "given the others. Numbered tables' p-values are not adjusted for multiple tests. The "
            f"appendix adjusts by the method of {_CORRECTIONS[method.correction]}, separately for "
            "the crosstabs, the regression's factors and each MANOVA statistic."
        )


def _citations(cohort: CohortReply) -> Iterator[str]:
    yield closing.CITATIONS[cohort.method.instrument]
    yield from [closing.CITATIONS["wilson"]] if cohort.method.design_df is None else _SURVEY_METHODS
    yield _PAPER
