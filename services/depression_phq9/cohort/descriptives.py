"""Shares, means and reliability, each under the sample's design."""

from functools import lru_cache

import numpy as np
from scipy import special

from services.depression_phq9.cohort.design import Design, Flags, Floats, Integers
from services.depression_phq9.cohort.distributions import clopper_pearson
from services.depression_phq9.cohort.results import Estimate, Reliability, Share, Summary
from services.depression_phq9.cohort.wilson import wilson_interval

ALPHA = 0.05


@lru_cache
def critical_t(df: float) -> float:
    return float(special.stdtrit(df, 1 - ALPHA / 2))


def with_interval(value: float, variance: float, df: float) -> Estimate:
    error = np.sqrt(np.maximum(variance, 0)) if df > 0 else np.nan
    margin = critical_t(df) * error
    return Estimate(estimate=value, low=value - margin, high=value + margin, standard_error=error)


def share(flags: Flags, design: Design) -> Share:
    """Wilson's interval for a simple sample; Korn and Graubard's, as NCHS uses, for a survey."""
    n, count = design.size, int(flags.sum())
    if design.complex:
        estimate, variance = design.mean(flags)
        df = design.degrees_of_freedom
        effective = estimate * (1 - estimate) / variance if 0 < count < n and variance > 0 else n
        effective = np.minimum(n, effective * (critical_t(n - 1) / critical_t(df)) ** 2)
        low, high = clopper_pearson(estimate * effective, effective, ALPHA)
        if df < 1:
            low = high = variance = np.nan
    else:
        estimate = count / n
        variance = estimate * (1 - estimate) / n
        low, high = wilson_interval(count, n)
    error = np.sqrt(np.maximum(variance, 0))
    return Share(estimate=estimate, low=low, high=high, standard_error=error, count=count)


def shares(values: Integers, categories: int, design: Design) -> Floats:
    return np.asarray(np.bincount(values, design.weights, categories) / design.weights.sum())


def mean(values: Integers, design: Design) -> Estimate:
    if design.complex:
        return with_interval(*design.mean(values), design.degrees_of_freedom)
    return with_interval(
        values.mean(), sample_variance(values, design) / design.size, design.size - 1
    )


def summary(values: Integers, design: Design) -> Summary:
    cumulative = shares(values, 0, design).cumsum()
    return Summary(
        n=design.size,
        mean=mean(values, design),
        sd=np.sqrt(sample_variance(values, design)),
        minimum=values.min(),
        quartiles=np.searchsorted(cumulative + 1e-12, [0.25, 0.5, 0.75]).tolist(),
        maximum=values.max(),
    )


def sample_variance(values: Integers | Floats, design: Design) -> float:
    deviations = values - np.average(values, weights=design.weights)
    variance = np.average(deviations**2, weights=design.weights)
    return float(variance * design.size / (design.size - 1)) if design.size > 1 else np.nan


def reliability(answers: Integers, design: Design, weighted: bool) -> Reliability | None:
    """Cronbach's alpha over complete forms."""
    n, items = answers.shape
    if n < 3:
        return None
    covariance = np.cov(answers.T, aweights=design.weights, bias=True)
    alpha = _alpha(covariance)
    rests = [np.delete(np.delete(covariance, i, 0), i, 1) for i in range(items)]
    with_rest = covariance.sum(axis=1) - covariance.diagonal()
    scale = np.sqrt(covariance.diagonal() * [rest.sum() for rest in rests])
    low, high = 1 - (1 - alpha) * special.fdtri(
        n - 1, (n - 1) * (items - 1), [1 - ALPHA / 2, ALPHA / 2]
    )
    return Reliability(
        n=n,
        weighted=weighted,
        cronbach_alpha=alpha,
        low=None if design.complex else low,
        high=None if design.complex else high,
        alpha_without_item=[_alpha(rest) for rest in rests],
        item_rest_correlations=(with_rest / scale).tolist(),
    )


def _alpha(covariance: Floats) -> float:
    items = len(covariance)
    return float(items / (items - 1) * (1 - covariance.trace() / covariance.sum()))
