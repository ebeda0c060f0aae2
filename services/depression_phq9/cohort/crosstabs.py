"""Pearson's chi-square, with Rao and Scott's second-order correction for a survey."""

import numpy as np
from scipy import linalg, stats

from services.depression_phq9.cohort.design import Design, Floats, Matrix
from services.depression_phq9.cohort.factors import Factor
from services.depression_phq9.cohort.results import Crosstab, Test


def crosstab(factor: Factor, outcome: Factor, design: Design, weighted: bool) -> Crosstab | None:
    """None if either has a single level among the rows that have both."""
    # A further level and category hold the rows that lack one, so that no array is copied.
    full = len(factor.levels) + 1, len(outcome.levels) + 1
    cells = (factor.codes + 1) * np.int64(full[1]) + (outcome.codes + 1)
    counts = np.bincount(cells, minlength=full[0] * full[1]).reshape(full)
    counts[0] = counts[:, 0] = 0
    levels, categories = np.flatnonzero(counts.any(axis=1)), np.flatnonzero(counts.any(axis=0))
    shape = len(levels), len(categories)
    if min(shape) < 2:
        return None
    used = (levels[:, None] * full[1] + categories).ravel()
    counts = counts.ravel()[used].reshape(shape)
    totals = design.cluster_totals(cells, full[0] * full[1]) if design.complex else None
    totals = counts.reshape(1, -1) if totals is None else totals[:, used]
    joint, n = totals.sum(axis=0).reshape(shape) / totals.sum(), counts.sum()
    pearson = stats.chi2_contingency(joint * n, correction=False)
    test = Test(statistic=pearson.statistic, df=pearson.dof, p=pearson.pvalue)
    if design.complex:
        test = _rao_scott(pearson.statistic, totals, joint, n, design)
    expected = stats.contingency.expected_freq(counts)
    return Crosstab(
        **test.model_dump(),
        factor=factor.name,
        outcome=outcome.name,
        method="rao_scott" if design.complex else "pearson",
        weighted=weighted,
        cramers_v=np.sqrt(pearson.statistic / n / (min(shape) - 1)),
        sparse=bool(expected.min() < 1 or (expected < 5).mean() > 0.2),  # Cochran's rule.
        levels=[factor.levels[at - 1] for at in levels],
        categories=[outcome.levels[at - 1] for at in categories],
        counts=counts.tolist(),
        shares=(joint / joint.sum(axis=1, keepdims=True)).tolist(),
    )


def _rao_scott(statistic: float, totals: Matrix, joint: Floats, n: int, design: Design) -> Test:
    shares = joint.ravel()
    # The delta method takes the covariance of the cells' totals to that of their shares.
    to_shares = (np.eye(shares.size) - shares[:, None]) / totals.sum()
    covariance = to_shares @ design.covariance(totals) @ to_shares.T
    interactions = np.kron(*(linalg.helmert(size) for size in joint.shape))
    scaled = interactions * np.divide(1, shares, out=np.zeros_like(shares), where=shares > 0)
    if_simple = scaled @ interactions.T / n
    effects = np.linalg.pinv(if_simple) @ scaled @ covariance @ scaled.T
    f = statistic / effects.trace()
    df = effects.trace() ** 2 / (effects @ effects).trace()
    denominator = df * design.degrees_among(totals.sum(axis=1) > 0)
    p = stats.f.sf(f, df, denominator)
    return Test(statistic=statistic, f=f, df=df, df_denominator=denominator, p=p)
