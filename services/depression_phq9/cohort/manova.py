"""The four statistics of a MANOVA, with the F approximations that SAS reports."""

import numpy as np

from services.depression_phq9.cohort.design import Floats
from services.depression_phq9.cohort.distributions import f_p
from services.depression_phq9.cohort.results import Test


def manova_tests(roots: Floats, df: int, residual_df: int) -> dict[str, Test]:
    """`roots` are the eigenvalues of H against H + E, one for each outcome."""
    # NumPy's numbers, so that a division by zero in a tiny sample gives a missing figure.
    p, q, v = np.array([len(roots), df, residual_df], float)
    fewer, more, n = min(p, q), max(p, q), (v - p - 1) / 2
    odds = roots / (1 - roots)
    pillai, wilks, hotelling, roy = roots.sum(), (1 - roots).prod(), odds.sum(), odds.max()

    t = np.sqrt((p**2 * q**2 - 4) / (p**2 + q**2 - 5)) if p**2 + q**2 > 5 else 1  # Rao's.
    wilks_df = (v - (p - q + 1) / 2) * t - (p * q - 2) / 2
    if n > 0:  # McKeon's; it needs more residual degrees of freedom than Pillai and Samson's.
        b = (p + 2 * n) * (q + 2 * n) / (2 * (2 * n + 1) * (n - 1))
        hotelling_df = 4 + (p * q + 2) / (b - 1)
        scale = (hotelling_df - 2) / (2 * n)
    else:
        hotelling_df, scale = 2 * (fewer * n + 1), fewer
    return {
        "pillai": _test(pillai, pillai / (fewer - pillai), p * q, fewer * (2 * n + fewer + 1)),
        "wilks": _test(wilks, wilks ** (-1 / t) - 1, p * q, wilks_df),
        "hotelling": _test(hotelling, hotelling / scale, p * q, hotelling_df),
        "roy": _test(roy, roy, more, v - more + q),
    }


def _test(statistic: float, ratio: float, df: float, denominator: float) -> Test:
    f = ratio * denominator / df
    return Test(
        statistic=statistic, f=f, df=df, df_denominator=denominator, p=f_p(f, df, denominator)
    )
