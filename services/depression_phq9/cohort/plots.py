"""The figures of a cohort's report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from services.depression_phq9.cohort.notation import group, words
from services.depression_phq9.cohort.results import CohortReply, Estimate, ItemSummary
from services.depression_phq9.instrument import ANSWER_WORDS, BAND_OF_TOTAL, BANDS, TOPICS

_SHADES = ("#d3e0ef", "#93b4d9", "#5289c2", "#2563a8", "#143a66")


def draw_totals(figure: Figure, cohort: CohortReply) -> None:
    axes, scheme = figure.subplots(), cohort.method.scheme
    shares, bands = np.array(cohort.total_shares), np.array(BAND_OF_TOTAL[scheme])
    for band, severity in enumerate(BANDS[scheme]):
        totals = np.flatnonzero(bands == band)
        axes.bar(totals, shares[totals], color=_SHADES[band], label=words(severity))
    axes.set(xlabel="PHQ-9 total", ylabel="Share of people")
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


def draw_intervals(
    figure: Figure, rows: Sequence[tuple[str, str, Estimate]], label: str, percent: bool = False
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
