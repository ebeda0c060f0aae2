"""Wilson's interval, apart from the statistics libraries: they take seconds to import."""

from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


def wilson_interval(count: int, n: int) -> tuple[float, float]:
    margin = _Z * (count * (n - count) / n + _Z**2 / 4) ** 0.5
    low, high = ((count + _Z**2 / 2 + side * margin) / (n + _Z**2) for side in (-1, 1))
    return low if count else 0.0, high if count < n else 1.0
