"""The part of a cohort's report that goes into a manuscript: its numbered tables and figures."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from core.reports import Group, Report
from services.depression_phq9.cohort import plots
from services.depression_phq9.cohort.notation import PER_UNIT, factor_name, outcome, words
from services.depression_phq9.cohort.results import CohortReply, Ratio, TableCell
from services.depression_phq9.documents.numbers import (
    ABSENT,
    count,
    interval,
    number,
    p_value,
    percent,
)
from services.depression_phq9.instrument import BANDS

Cells = tuple[str, ...]


class Manuscript:
    def __init__(self, report: Report, cohort: CohortReply) -> None:
        self._report, self._cohort = report, cohort
        self._tables = self._figures = 0
        weighted = cohort.method.weighted
        self._weighting = "Counts are unweighted, and all else is weighted. " * weighted

    def write(self) -> None:
        cohort = self._cohort
        self._add_table_one()
        self._add_prevalence()
        if cohort.logistic and cohort.logistic.odds_ratios:
            self._add_odds_ratios()
        if cohort.regression:
            self._add_regression()

    def _table(self, header: Sequence[str], rows: Iterable[Cells], title: str, note: str) -> None:
        self._tables += 1
        padded = [(*row, *[""] * (len(header) - len(row))) for row in rows]
        self._report.table(header, padded, f"Table {self._tables}. {title}", note.strip())

    def _caption(self, text: str) -> str:
        self._figures += 1
        return f"Figure {self._figures}. {text}"

    def _add_table_one(self) -> None:
        cohort = self._cohort
        if not cohort.table_1:
            return
        self._report.heading("Characteristics")
        rows: list[Cells] = []
        for one in cohort.table_1:
            name, p = factor_name(one.factor), p_value(one.p)
            cells = [[_cell(c) for c in (r.overall, r.under_10, r.from_10)] for r in one.rows]
            if one.rows[0].level is None:
                rows.append((Group(f"{name}, mean (SD)"), *cells[0], p))
            else:
                rows.append((Group(f"{name}, n (%)"), "", "", "", p))
                rows += [
                    (words(r.level or ""), *own) for r, own in zip(one.rows, cells, strict=True)
                ]
            if one.missing[0]:
                rows.append(("missing", *map(count, one.missing)))
        positive = cohort.prevalence.count
        sizes = {"Overall": cohort.n, "Under 10": cohort.n - positive, "10 or more": positive}
        header = (
            "Characteristic",
            *(f"{side} (n\N{NBSP}=\N{NBSP}{n:,})" for side, n in sizes.items()),
            "p",
        )
        is_simple = cohort.method.design_df is None
        tests = ["Pearson's chi-square" if is_simple else "the Rao-Scott test"] * bool(
            cohort.groups
        )
        if cohort.columns.continuous:
            tests.append("Welch's t-test" if is_simple else "a design-based t-test")
        note = (
            f"{self._weighting}Percentages leave out the missing. p is from {' or '.join(tests)}."
        )
        self._table(header, rows, f"Participants, by {_scale(cohort)} total.", note)

    def _add_prevalence(self) -> None:
        cohort, report = self._cohort, self._report
        report.heading("Prevalence")
        everyone = count(cohort.n), count(cohort.prevalence.count), percent(cohort.prevalence)
        rows: list[Cells] = [(Group("Everyone"), *everyone, interval(cohort.total.mean))]
        for factor, groups in groupby(cohort.groups, lambda group: group.factor):
            rows.append((Group(factor_name(factor)),))
            rows += [
                (
                    words(g.level),
                    count(g.n),
                    count(g.prevalence.count),
                    percent(g.prevalence),
                    interval(g.mean_total),
                )
                for g in groups
            ]
        header = ("Group", "n", "Positive", "% (95% CI)", "Mean total (95% CI)")
        self._table(
            header, rows, "Positive screens (10 or more), and the mean total.", self._weighting
        )
        if shares := [(g.factor, g.level, g.prevalence) for g in cohort.groups]:
            caption = self._caption("Prevalence by group, with 95% intervals.")
            with report.figure(caption, height=plots.intervals_height(len(shares))) as figure:
                plots.draw_intervals(figure, shares, "Total of 10 or more", percent=True)
        floors = [*BANDS[cohort.method.scheme].values(), len(cohort.total_shares)]
        bands = [
            (f"{outcome(band.severity)} ({low} to {high - 1})", count(band.count), percent(band))
            for band, low, high in zip(cohort.bands, floors, floors[1:], strict=False)
        ]
        self._table(("Band", "n", "% (95% CI)"), bands, "Severity.", self._weighting)
        with report.figure(self._caption("The distribution of totals."), height=2.8) as figure:
            plots.draw_totals(figure, cohort)

    def _add_odds_ratios(self) -> None:
        report, logistic = self._report, self._cohort.logistic
        assert logistic
        report.heading("Odds ratios")
        terms = {term.factor: term.p for term in logistic.terms}
        found = [
            (r.factor, r.level, r.reference, (*_ratio(r.crude), *_ratio(r.adjusted)))
            for r in logistic.odds_ratios
        ]
        rows = list(self._by_factor(found, ("1 (reference)", "") * 2, terms))
        header = ("Characteristic", "Crude OR (95% CI)", "p", "Adjusted OR (95% CI)", "p")
        note = "OR: odds ratio. Each crude ratio uses the rows that have its characteristic. "
        if logistic.n:
            note += (
                f"Adjusted ratios allow for all the others, over the {logistic.n:,} rows that have "
                f"them all ({logistic.cases:,} with 10 or more). The p beside a heading tests all "
                "its levels together. "
            )
        if self._cohort.method.design_df is not None:
            note += "Intervals are design-based."
        self._table(header, rows, "Odds of a total of 10 or more.", note)
        height = plots.intervals_height(len(logistic.odds_ratios)) * 1.3
        caption = self._caption("Odds ratios of a total of 10 or more, with 95% intervals.")
        with report.figure(caption, height=height + 0.3) as figure:
            plots.draw_odds_ratios(figure, logistic.odds_ratios)

    def _add_regression(self) -> None:
        regression = self._cohort.regression
        assert regression
        self._report.heading("Regression of the total")
        intercept, *others = regression.coefficients
        found = [
            (c.factor or "", c.level, c.reference, (interval(c), p_value(c.p))) for c in others
        ]
        terms = {term.factor: term.p for term in regression.terms}
        rows = [*self._by_factor(found, ("0 (reference)", ""), terms)]
        rows.append((Group("Intercept"), interval(intercept), p_value(intercept.p)))
        note = f"n = {regression.n:,}, R² = {number(regression.r_squared, 3)}."
        header = ("Characteristic", "Difference in points (95% CI)", "p")
        self._table(
            header, rows, "Linear regression of the total on all the characteristics.", note
        )

    def _by_factor(
        self,
        found: Sequence[tuple[str, str | None, str | None, Cells]],
        at_reference: Cells,
        terms: dict[str, float | None],
    ) -> Iterator[Cells]:
        """A heading for each factor, over its levels in their own order."""
        for factor, own in groupby(found, lambda row: row[0]):
            rows = list(own)
            cells = {level: figures for _, level, _, figures in rows}
            if None in cells:
                yield Group(f"{factor_name(factor)}, {PER_UNIT}"), *cells[None]
                continue
            is_tested = len(cells) > 1 and factor in terms
            gap = [""] * (len(at_reference) - 1)
            yield Group(factor_name(factor)), *gap, p_value(terms[factor]) if is_tested else ""
            cells[rows[0][2]] = at_reference
            levels = (group.level for group in self._cohort.groups if group.factor == factor)
            yield from ((words(level), *cells[level]) for level in levels if level in cells)


def _scale(cohort: CohortReply) -> str:
    return f"PHQ-{cohort.method.instrument[-1]}"


def _cell(cell: TableCell) -> str:
    if cell.mean is not None:
        digits = 1 if (cell.sd or 0) >= 5 else 2
        return f"{number(cell.mean, digits)} ({number(cell.sd, digits)})"
    return ABSENT if cell.share is None else f"{cell.n:,} ({100 * cell.share:.1f})"


def _ratio(ratio: Ratio | None) -> tuple[str, str]:
    if ratio is None:
        return ABSENT, ""
    # Per unit, a ratio can be so near 1 that two digits show nothing.
    is_fine = ratio.high is not None and ratio.low is not None and ratio.high - ratio.low < 0.05
    return interval(ratio, digits=3 if is_fine else 2), p_value(ratio.p)
