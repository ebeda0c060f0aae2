"""The part of a cohort's report that compares groups."""

from itertools import chain

from core.reports import Report
from services.depression_phq9.cohort import plots
from services.depression_phq9.cohort.notation import (
    ABSENT,
    factor_name,
    group,
    interval,
    number,
    outcome,
    p_value,
    percent,
    test_cells,
    words,
)
from services.depression_phq9.cohort.results import CohortReply, Crosstab, Manova, Regression

_TEST_HEADER = ("df", "p", "Adjusted p")


def add_comparisons(report: Report, cohort: CohortReply) -> None:
    if cohort.groups:
        _add_groups(report, cohort)
    if cohort.chi_square:
        _add_chi_square(report, cohort.chi_square)
    if cohort.manova:
        _add_manova(report, cohort.manova, cohort.method.design_df is not None)
    if cohort.marginal_means:
        _add_marginal_means(report, cohort)
    if cohort.regression:
        _add_regression(report, cohort.regression)
    if cohort.chi_square:
        _add_crosstabs(report, cohort.chi_square)


def _add_groups(report: Report, cohort: CohortReply) -> None:
    report.heading("Groups")
    rows = [
        (group(g.factor, g.level), f"{g.n:,}", percent(g.prevalence), interval(g.mean_total))
        for g in cohort.groups
    ]
    report.table(("Group", "n", "10 or more, %", "Mean total"), rows)
    with report.figure("Prevalence by group.", height=plots.intervals_height(len(rows))) as figure:
        shares = [(g.factor, g.level, g.prevalence) for g in cohort.groups]
        plots.draw_intervals(figure, shares, "Total of 10 or more", percent=True)


def _add_chi_square(report: Report, tables: list[Crosstab]) -> None:
    report.heading("Tests of association")
    statistic = "Rao-Scott F" if tables[0].method == "rao_scott" else "Chi-square"
    for factor in dict.fromkeys(table.factor for table in tables):
        own = [table for table in tables if table.factor == factor]
        rows = [
            (outcome(t.outcome) + " *" * t.sparse, *test_cells(t), number(t.cramers_v, 3))
            for t in own
        ]
        note = " * Too few people in some cells to trust p." * any(t.sparse for t in own)
        header = ("Outcome", statistic, *_TEST_HEADER, "Cramér's V")
        report.table(header, rows, f"By {factor_name(factor)}.{note}")


def _add_manova(report: Report, results: list[Manova], ignores_design: bool) -> None:
    report.heading("MANOVA over the items" + " (unweighted)" * ignores_design)
    for result in results:
        tests = {
            "Pillai's trace": result.pillai,
            "Wilks' lambda": result.wilks,
            "Hotelling's trace": result.hotelling,
            "Roy's largest root": result.roy,
        }
        report.table(
            ("Statistic", "Value", "F", *_TEST_HEADER),
            [(name, number(t.statistic, 4), *test_cells(t)) for name, t in tests.items()],
            f"{factor_name(result.factor)}: n = {result.n:,}, "
            f"partial eta squared {number(result.partial_eta_squared, 3)}.",
        )


def _add_marginal_means(report: Report, cohort: CohortReply) -> None:
    report.heading("Estimated marginal means")
    means = cohort.marginal_means
    if totals := [(m.factor, m.level, m) for m in means if m.outcome == "total"]:
        caption = "The mean total, adjusted for the other factors."
        with report.figure(caption, height=plots.intervals_height(len(totals))) as figure:
            plots.draw_intervals(figure, totals, "PHQ-9 total")
    for factor in dict.fromkeys(mean.factor for mean in means):
        cells = {(m.outcome, m.level): interval(m) for m in means if m.factor == factor}
        outcomes, levels = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
        rows = [(outcome(o), *(cells.get((o, v), ABSENT) for v in levels)) for o in outcomes]
        report.table(("Outcome", *map(words, levels)), rows, f"By {factor_name(factor)}.")


def _add_regression(report: Report, regression: Regression) -> None:
    report.heading("Regression of the total")
    rows = [
        (
            group(c.factor, c.level) if c.factor and c.level else "Intercept",
            words(c.reference or ""),
            interval(c),
            number(c.t),
            p_value(c.p),
        )
        for c in regression.coefficients
    ]
    caption = f"n = {regression.n:,}, R² = {number(regression.r_squared, 3)}."
    report.table(("Term", "Compared with", "Coefficient", "t", "p"), rows, caption)
    report.table(
        ("Factor", "F", *_TEST_HEADER, "Partial eta squared"),
        [
            (factor_name(t.factor), *test_cells(t), number(t.partial_eta_squared, 3))
            for t in regression.terms
        ],
    )


def _add_crosstabs(report: Report, tables: list[Crosstab]) -> None:
    report.heading("Crosstabs")
    report.paragraph("Each cell has its count and, in brackets, its share of the row.")
    for name in dict.fromkeys(table.outcome for table in tables):
        own = [table for table in tables if table.outcome == name]
        # A factor's table lacks any category that only its missing rows have.
        fullest_first = sorted((table.categories for table in own), key=len, reverse=True)
        categories = list(dict.fromkeys(chain(*fullest_first)))
        rows = []
        for table in own:
            for level, counts, shares in zip(table.levels, table.counts, table.shares, strict=True):
                cells = zip(table.categories, counts, shares, strict=True)
                text = {category: f"{count:,} ({share:.1%})" for category, count, share in cells}
                rows.append((group(table.factor, level), *(text.get(c, 0) for c in categories)))
        report.table(("Group", *map(words, categories)), rows, f"{outcome(name)}.")
