"""A paper's first table: who was studied, overall and on each side of a total of 10."""

from collections.abc import Sequence

import numpy as np

from services.depression_phq9.cohort.descriptives import sample_variance
from services.depression_phq9.cohort.design import Design, Flags, Floats
from services.depression_phq9.cohort.distributions import t_p
from services.depression_phq9.cohort.factors import Covariate, Factor
from services.depression_phq9.cohort.results import Characteristic, Crosstab, TableCell, TableRow

POSITIVE_OUTCOME = "10_or_more"


def table_one(
    predictors: Sequence[Factor | Covariate],
    positive: Flags,
    design: Design,
    crosstabs: Sequence[Crosstab],
) -> list[Characteristic]:
    tested = {table.factor: table.p for table in crosstabs if table.outcome == POSITIVE_OUTCOME}
    table = []
    for one in predictors:
        known = one.known
        outcome, among = positive[known], design.within(known)
        if isinstance(one, Factor):
            rows, p = _levels(one.within(known), outcome, among), tested.get(one.name)
        else:
            values = one.values[known]
            rows, p = [_means(values, outcome, among)], _t_test(values, outcome, among)
        under, reaching = np.bincount(positive[~known], minlength=2)
        missing = (under + reaching, under, reaching)
        table.append(Characteristic(factor=one.name, rows=rows, missing=missing, p=p))
    return table


def _row(level: str | None, cells: Sequence[TableCell]) -> TableRow:
    return TableRow(level=level, overall=cells[0], under_10=cells[1], from_10=cells[2])


def _levels(factor: Factor, positive: Flags, design: Design) -> list[TableRow]:
    def tally(weights: Floats | None) -> Floats:
        sides = np.bincount(2 * factor.codes + positive, weights, 2 * len(factor.levels))
        return np.column_stack([sides[::2] + sides[1::2], sides[::2], sides[1::2]])

    counts, weights = tally(None), tally(design.weights)
    return [
        _row(level, [TableCell(n=n, share=share) for n, share in zip(ns, shares, strict=True)])
        for level, ns, shares in zip(factor.levels, counts, weights / weights.sum(0), strict=True)
    ]


def _means(values: Floats, positive: Flags, design: Design) -> TableRow:
    cells = []
    for rows in (np.ones_like(positive), ~positive, positive):
        own, among = values[rows], design.within(rows)
        cells.append(
            TableCell(
                n=len(own),
                mean=np.average(own, weights=among.weights),
                sd=np.sqrt(sample_variance(own, among)),
            )
            if len(own)
            else TableCell(n=0)
        )
    return _row(None, cells)


def _t_test(values: Floats, positive: Flags, design: Design) -> float | None:
    """Welch's for a simple sample. A survey's has the design's degrees of freedom less one."""
    if min(np.bincount(positive, minlength=2)) < 2 or not np.ptp(values):
        return None
    if not design.complex:
        sides = values[positive], values[~positive]
        errors = np.array([side.var(ddof=1) / len(side) for side in sides])
        df = errors.sum() ** 2 / (errors**2 / [len(side) - 1 for side in sides]).sum()
        t = (sides[0].mean() - sides[1].mean()) / np.sqrt(errors.sum())
        return float(t_p(t, df)) if errors.any() else 0.0
    side = positive.astype(int)
    weights = np.bincount(side, design.weights)
    means = np.bincount(side, design.weights * values) / weights
    variance = design.variance((values - means[side]) * ([-1, 1] / weights)[side])
    t = (means[1] - means[0]) / np.sqrt(variance)
    return float(t_p(t, design.degrees_of_freedom - 1))
