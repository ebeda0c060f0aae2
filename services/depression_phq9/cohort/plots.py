"""The figures of a cohort's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator, PercentFormatter

from services.depression_phq9.cohort.notation import group, words
from services.depression_phq9.cohort.results import CohortReply, ItemSummary, OddsRatio
from services.depression_phq9.documents.numbers import Interval
from services.depression_phq9.instrument import ANSWER_WORDS, BAND_OF_TOTAL, BANDS, TOPICS

_SHADES = ("#d3e0ef", "#93b4d9", "#5289c2", "#2563a8", "#143a66")
_RATIO_TICKS = (0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50)


def draw_totals(figure: Figure, cohort: CohortReply) -> None:
    axes, scheme = figure.subplots(), cohort.method.scheme
    shares, bands = (
        np.array(cohort.total_shares),
        np.array(BAND_OF_TOTAL[scheme][: len(cohort.total_shares)]),
    )
    for band, severity in enumerate(BANDS[scheme]):
        totals = np.flatnonzero(bands == band)
        axes.bar(totals, shares[totals], color=_SHADES[band], label=words(severity))
    axes.set(xlabel=f"PHQ-{cohort.method.instrument[-1]} total", ylabel="Share of people")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=len(BANDS[scheme]))


def draw_items(figure: Figure, items: Sequence[ItemSummary]) -> None:
    axes = figure.subplots()
    names = [f"{item.item}. {TOPICS[item.item - 1]}" for item in items]
    shares = np.array([item.shares for item in items])
    starts = shares.cumsum(axis=1) - shares
    for answer, label in enumerate(ANSWER_WORDS):
        axes.barh(
            names, shares[:, answer], left=starts[:, answer], color=_SHADES[answer], label=label
        )
    axes.invert_yaxis()
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    figure.legend(loc="outside upper center", ncols=len(ANSWER_WORDS))


def intervals_height(rows: int) -> float:
    return 0.9 + 0.22 * rows


def draw_odds_ratios(figure: Figure, ratios: Sequence[OddsRatio]) -> None:
    """A forest plot on a log scale, with each crude ratio above the adjusted one."""
    axes = figure.subplots()
    for kind, shift, colour, mark in (
        ("crude", -0.17, "#7b8794", "o"),
        ("adjusted", 0.17, "C0", "s"),
    ):
        found = [(at, one) for at, ratio in enumerate(ratios) if (one := getattr(ratio, kind))]
        figures = [(at + shift, one.estimate, one.low, one.high) for at, one in found]
        places, estimates, lows, highs = np.array(figures, float).reshape(-1, 4).T
        axes.hlines(
            places, lows.clip(min=_RATIO_TICKS[0] / 2), highs.clip(max=2 * _RATIO_TICKS[-1]), colour
        )
        axes.plot(estimates, places, mark, color=colour, markersize=4, label=kind.capitalize())
    axes.axvline(1, color="#1c2430", linewidth=0.8)
    axes.set(xscale="log", xlabel="Odds ratio", ylim=(len(ratios) - 0.5, -0.5))
    low, high = axes.get_xlim()
    low, high = min(max(low, _RATIO_TICKS[0]), 0.45), max(min(high, _RATIO_TICKS[-1]), 2.2)
    ticks = [tick for tick in _RATIO_TICKS if low <= tick <= high]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlim(low, high)
    names = [
        group(ratio.factor[:24], ratio.level and ratio.level[:24])
        + (f" vs {words(ratio.reference[:24])}" if ratio.reference else "")
        for ratio in ratios
    ]
    axes.set_yticks(range(len(ratios)), names)
    axes.grid(axis="x", color="#e3e7ec")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper right", ncols=2)


def draw_intervals(
    figure: Figure, rows: Sequence[tuple[str, str, Interval]], label: str, percent: bool = False
) -> None:
    """A forest plot. Each row is a factor, one of its levels, and an estimate."""
    axes = figure.subplots()
    factors = list(dict.fromkeys(factor for factor, _, _ in rows))
    for position, (factor, _, found) in enumerate(rows):
        colour = f"C{factors.index(factor) % 2}"
        estimate, low, high = np.array([found.estimate, found.low, found.high], float)
        axes.plot([low, high], [position] * 2, color=colour)
        axes.plot(estimate, position, "o", color=colour, markersize=4)
    names = [group(factor[:30], level[:30]) for factor, level, _ in rows]
    axes.set_yticks(range(len(rows)), names)
    axes.set(xlabel=label, ylim=(len(rows) - 0.5, -0.5))
    axes.grid(axis="x", color="#e3e7ec")
    if percent:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
