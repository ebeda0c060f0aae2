"""Tail areas and quantiles from `scipy.special`, as `scipy.stats` takes half a second to import."""

from typing import Any

import numpy as np
from scipy import special


def t_p(t: Any, df: Any) -> Any:
    """Two-sided."""
    return 2 * special.stdtr(df, -abs(t))


def f_p(f: float, df: float, denominator: float) -> float:
    return float(special.fdtrc(df, denominator, np.maximum(f, 0)))


def chi_square_p(statistic: float, df: float) -> float:
    return float(special.chdtrc(df, np.maximum(statistic, 0)))


def clopper_pearson(count: float, n: float, alpha: float) -> tuple[float, float]:
    low = 0.0 if count == 0 else special.betaincinv(count, n - count + 1, alpha / 2)
    high = 1.0 if count == n else special.betaincinv(count + 1, n - count, 1 - alpha / 2)
    return float(low), float(high)
