"""A cohort's figures as one self-contained HTML page."""

from core.reports import Report
from services.depression_phq9.cohort import plots
from services.depression_phq9.cohort.notation import interval, number, outcome, percent
from services.depression_phq9.cohort.report_groups import add_comparisons
from services.depression_phq9.cohort.results import CohortReply, Reason
from services.depression_phq9.instrument import BANDS, QUESTIONS, TOP_TOTAL

_REASONS: dict[Reason, str] = {
    "outside_subset": "Outside the subset",
    "no_design": "No weight, stratum or cluster",
    "zero_weight": "A weight of zero",
    "unreadable_answer": "A cell that is not an answer",
    "missing_items": "Too many items missing",
}
_CORRECTIONS = {"holm": "Holm", "fdr_bh": "Benjamini and Hochberg", "bonferroni": "Bonferroni"}
_ROWS_SHOWN = 10


def write_report(cohort: CohortReply) -> str:
    report = Report("PHQ-9 cohort report")
    _add_summary(report, cohort)
    _add_severity(report, cohort)
    _add_items(report, cohort)
    add_comparisons(report, cohort)
    _add_data(report, cohort)
    _add_methods(report, cohort)
    return report.html()


def _add_summary(report: Report, cohort: CohortReply) -> None:
    total, harm = cohort.total, cohort.self_harm
    report.paragraph(
        f"{cohort.n:,} of {cohort.rows_read:,} rows were analysed, "
        f"{'with' if cohort.method.weighted else 'without'} survey weights. Brackets hold 95% "
        "confidence intervals. A total of 10 or more is a positive screen, not a diagnosis."
    )
    rows = [
        ("Total of 10 or more, %", percent(cohort.prevalence)),
        ("Item 9 above 0, %", percent(harm.share) if harm.share else "not answered"),
        ("Mean total", interval(total.mean)),
        ("Standard deviation", number(total.sd)),
        ("Median (quartiles)", "{1} ({0} to {2})".format(*total.quartiles)),
        ("Range", f"{total.minimum} to {total.maximum}"),
    ]
    report.table(("Measure", "Estimate"), rows)
    for warning in cohort.warnings:
        (report.alert if warning.code == "self_harm" else report.paragraph)(warning.message)


def _add_severity(report: Report, cohort: CohortReply) -> None:
    report.heading("Severity")
    floors = [*BANDS[cohort.method.scheme].values(), TOP_TOTAL + 1]
    rows = [
        (outcome(band.severity), f"{low} to {high - 1}", f"{band.count:,}", percent(band))
        for band, low, high in zip(cohort.bands, floors, floors[1:], strict=False)
    ]
    report.table(("Band", "Totals", "n", "%"), rows)
    with report.figure("The distribution of totals.") as figure:
        plots.draw_totals(figure, cohort)


def _add_items(report: Report, cohort: CohortReply) -> None:
    report.heading("Items")
    rows = [
        (outcome(f"item_{item.item}"), f"{item.n:,}", interval(item.mean), number(item.sd))
        for item in cohort.items
    ]
    report.table(("Item", "n", "Mean", "SD"), rows)
    with report.figure("Answers to each item.") as figure:
        plots.draw_items(figure, cohort.items)
    if found := cohort.reliability:
        bounds = f" ({number(found.low, 3)} to {number(found.high, 3)})" if found.low else ""
        pairs = zip(found.item_rest_correlations, found.alpha_without_item, strict=True)
        report.table(
            ("Item", "Correlation with the rest", "Alpha without it"),
            [(outcome(f"item_{i}"), number(r), number(a, 3)) for i, (r, a) in enumerate(pairs, 1)],
            f"Cronbach's alpha is {number(found.cronbach_alpha, 3)}{bounds}, "
            f"over {found.n:,} complete forms.",
        )


def _add_data(report: Report, cohort: CohortReply) -> None:
    report.heading("Data")
    harm, columns = cohort.self_harm, cohort.columns
    report.paragraph(
        f"Item 9 is above 0 in {harm.count:,} of the file's rows"
        + (f" (rows {_listed(harm.rows, harm.count)})" if harm.count else "")
        + f". It is unanswered in {harm.unanswered:,}, which are not counted as a no."
    )
    if cohort.left_out:
        rows = [
            (_REASONS[g.reason], f"{g.count:,}", f"{g.self_harm:,}", _listed(g.rows, g.count))
            for g in cohort.left_out
        ]
        report.table(("Reason", "n", "Item 9 above 0", "Rows"), rows, "Rows left out.")
    used = [(f"{i + 1}. {QUESTIONS[i]}", name) for i, name in enumerate(columns.items)]
    design = {"Weight": columns.weight, "Strata": columns.strata, "Clusters": columns.cluster}
    used += [(role, name) for role, name in design.items() if name]
    used += [("Factor", name) for name in columns.group_by]
    report.table(("Read as", "Column"), used, "Columns used.")


def _listed(rows: list[int], count: int) -> str:
    return ", ".join(map(str, rows[:_ROWS_SHOWN])) + (", …" if count > _ROWS_SHOWN else "")


def _add_methods(report: Report, cohort: CohortReply) -> None:
    report.heading("Methods")
    method = cohort.method
    report.paragraph(
        f"Numeric answers were read as coded {method.coding}. "
        + (
            f"Forms with one or two items missing ({cohort.prorated:,}) were prorated."
            if method.missing == "prorate"
            else "Only complete forms were used."
        )
        + (f" The subset was: {'; '.join(method.subset)}." if method.subset else "")
    )
    report.paragraph(
        "Shares have Wilson intervals, and means have t intervals. Crosstabs use Pearson's "
        "chi-square without a continuity correction."
        if method.design_df is None
        else f"Variances are by Taylor linearisation, with {method.design_df:,} design degrees of "
        "freedom, and keep the whole design for subgroups. Shares have Korn-Graubard intervals. "
        "Crosstabs use the second-order Rao-Scott correction. Counts (n) are unweighted."
    )
    if cohort.groups:
        report.paragraph(
            "The regression, the marginal means and the MANOVA hold the main effects of all "
            "factors, over the rows that have every one. Each factor is tested given the others. "
            f"Adjusted p-values are by the method of {_CORRECTIONS[method.correction]}, "
            "separately for the crosstabs, the regression's factors and each MANOVA statistic."
        )
