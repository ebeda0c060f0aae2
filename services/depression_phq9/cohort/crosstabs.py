"""Pearson's chi-square, with Rao and Scott's second-order correction for a survey."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg

from services.depression_phq9.cohort.design import Design, Floats, Integers, indicators
from services.depression_phq9.cohort.distributions import chi_square_p, f_p
from services.depression_phq9.cohort.factors import Factor
from services.depression_phq9.cohort.results import Crosstab, Test


def crosstabs(
    factor: Factor, outcomes: Sequence[Factor], design: Design, weighted: bool
) -> list[Crosstab | None]:
    rows = factor.known
    if not rows.all():
        factor, design = factor.within(rows), design.within(rows)
        outcomes = [outcome.within(rows) for outcome in outcomes]
    return [_crosstab(factor, outcome, design, weighted) for outcome in outcomes]


def _crosstab(factor: Factor, outcome: Factor, design: Design, weighted: bool) -> Crosstab | None:
    """None if either has a single level among the rows that have both."""
    if not (rows := outcome.known).all():
        factor, outcome, design = factor.within(rows), outcome.within(rows), design.within(rows)
    shape = len(factor.levels), len(outcome.levels)
    if min(shape) < 2:
        return None
    cells = factor.codes * np.int64(shape[1]) + outcome.codes
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    joint = np.bincount(cells, design.weights, counts.size).reshape(shape) / design.weights.sum()
    if_unrelated = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    pearson = design.size * ((joint - if_unrelated) ** 2 / if_unrelated).sum()
    df = (shape[0] - 1) * (shape[1] - 1)
    test = Test(statistic=pearson, df=df, p=chi_square_p(pearson, df))
    if design.complex:
        test = _rao_scott(pearson, cells, joint, design)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / design.size
    return Crosstab(
        **test.model_dump(),
        factor=factor.name,
        outcome=outcome.name,
        method="rao_scott" if design.complex else "pearson",
        weighted=weighted,
        cramers_v=np.sqrt(pearson / design.size / (min(shape) - 1)),
        sparse=bool(expected.min() < 1 or (expected < 5).mean() > 0.2),  # Cochran's rule.
        levels=factor.levels,
        categories=outcome.levels,
        counts=counts.tolist(),
        shares=(joint / joint.sum(axis=1, keepdims=True)).tolist(),
    )


def _rao_scott(statistic: float, cells: Integers, joint: Floats, design: Design) -> Test:
    shares = joint.ravel()
    # The delta method takes the covariance of the cells' totals to that of their shares.
    each = indicators(np.arange(shares.size), shares.size)
    to_shares = (np.eye(shares.size) - shares[:, None]) / design.weights.sum()
    covariance = to_shares @ design.covariance(cells, each) @ to_shares.T
    interactions = np.kron(*(linalg.helmert(size) for size in joint.shape))
    scaled = interactions * np.divide(1, shares, out=np.zeros_like(shares), where=shares > 0)
    if_simple = scaled @ interactions.T / design.size
    effects = np.linalg.pinv(if_simple) @ scaled @ covariance @ scaled.T
    f = statistic / effects.trace()
    df = effects.trace() ** 2 / (effects @ effects).trace()
    denominator = df * design.degrees_of_freedom
    p = f_p(f, df, denominator)
    return Test(statistic=statistic, f=f, df=df, df_denominator=denominator, p=p)
