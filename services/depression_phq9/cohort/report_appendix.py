"""The appendix of a cohort's report: the paper's tables, item by item."""

from itertools import chain

from core.reports import Report
from services.depression_phq9.cohort import plots
from services.depression_phq9.cohort.notation import (
    factor_name,
    group,
    outcome,
    test_cells,
    words,
)
from services.depression_phq9.cohort.results import CohortReply, Crosstab, Manova, Regression
from services.depression_phq9.documents.numbers import ABSENT, count, interval, number

_TEST_HEADER = ("df", "p", "Adjusted p")


def add_appendix(report: Report, cohort: CohortReply) -> None:
    _add_items(report, cohort)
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


def _add_items(report: Report, cohort: CohortReply) -> None:
    report.heading("Appendix: items")
    rows = [
        (outcome(f"item_{item.item}"), count(item.n), interval(item.mean), number(item.sd))
        for item in cohort.items
    ]
    report.table(("Item", "n", "Mean (95% CI)", "SD"), rows)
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


def _add_chi_square(report: Report, tables: list[Crosstab]) -> None:
    report.heading("Appendix: tests of association")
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
    report.heading("Appendix: MANOVA" + " (unweighted)" * ignores_design)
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
    report.heading("Appendix: marginal means")
    means = cohort.marginal_means
    if totals := [(m.factor, m.level, m) for m in means if m.outcome == "total"]:
        caption = "The estimated marginal mean of the total, adjusted for the other factors."
        with report.figure(caption, height=plots.intervals_height(len(totals))) as figure:
            plots.draw_intervals(figure, totals, "Total")
    for factor in dict.fromkeys(mean.factor for mean in means):
        cells = {(m.outcome, m.level): interval(m) for m in means if m.factor == factor}
        outcomes, levels = (list(dict.fromkeys(keys)) for keys in zip(*cells, strict=True))
        rows = [(outcome(o), *(cells.get((o, v), ABSENT) for v in levels)) for o in outcomes]
        report.table(("Outcome", *map(words, levels)), rows, f"By {factor_name(factor)}.")


def _add_regression(report: Report, regression: Regression) -> None:
    report.heading("Appendix: regression terms")
    report.table(
        ("Factor", "F", *_TEST_HEADER, "Partial eta squared"),
        [
            (factor_name(t.factor), *test_cells(t), number(t.partial_eta_squared, 3))
            for t in regression.terms
        ],
    )


def _add_crosstabs(report: Report, tables: list[Crosstab]) -> None:
    report.heading("Appendix: crosstabs")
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
                text = {category: f"{n:,} ({share:.1%})" for category, n, share in cells}
                rows.append((group(table.factor, level), *(text.get(c, "0") for c in categories)))
        report.table(("Group", *map(words, categories)), rows, f"{outcome(name)}.")
