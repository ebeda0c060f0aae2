"""The figures of an outcomes report."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from numpy.typing import NDArray

from services.depression_phq9.instrument import CUT_OFF, TOP_TOTAL
from services.depression_phq9.outcomes.results import OutcomesReply, Patient, Visit
from services.depression_phq9.scoring import REMISSION_BELOW

MOST_LINES = 120
PANELS_ACROSS = 4
_WINDOW, _GREY, _RED = "#e6eef8", "#9aa5b1", "#b23b4a"
_BIN_DAYS = 30
_FEWEST_IN_A_BIN = 5

Window = tuple[int, int]


def draw_flow(figure: Figure, outcomes: OutcomesReply) -> None:
    """Each bar is a step, and its pale end those who were lost since the step before."""
    steps = {
        "Screened": (outcomes.screened, ""),
        "Eligible": (outcomes.eligible, "never reached 10"),
        "Followed up": (outcomes.followed_up, "have no form in the window"),
        "Response": (outcomes.response, "did not fall by half"),
        "Remission": (outcomes.remission, "are still at 5 or more"),
    }
    counts = np.array([count for count, _ in steps.values()])
    before = np.append(counts[0], counts[:-1])
    axes = figure.subplots()
    names = [f"{name}: {count:,}" for name, count in zip(steps, counts, strict=True)]
    whole = axes.barh(names, before, color=_WINDOW, height=0.7)
    axes.barh(names, counts, color="C0", height=0.7)
    lost = zip((before - counts).tolist(), steps.values(), strict=True)
    axes.bar_label(
        whole, [f"{n:,} {why}" * (n > 0) for n, (_, why) in lost], padding=5, color="#55606e"
    )
    axes.set(xlim=(0, 1.5 * counts[0]), xticks=[], ylim=(len(steps) - 0.5, -0.5))
    axes.spines[["bottom", "left"]].set_visible(False)
    axes.tick_params(length=0, labelsize=10)


def draw_trajectories(figure: Figure, patients: Sequence[Patient], window: Window) -> None:
    axes = figure.subplots()
    series = [_points(patient) for patient in patients]
    for days, totals in series[:: -(-len(series) // MOST_LINES)]:
        axes.plot(days[days >= 0], totals[days >= 0], color=_GREY, linewidth=0.6, alpha=0.5)
    days, totals = (np.concatenate(part) for part in zip(*series, strict=True))
    end = max(window[1] + _BIN_DAYS, min(days.max(), 2 * window[1]))
    bins = np.ceil(days / _BIN_DAYS)
    enough = [bins == one for one in range(int(end) // _BIN_DAYS + 1)]
    if enough := [rows for rows in enough if rows.sum() >= _FEWEST_IN_A_BIN]:
        middles = [(days[rows].mean(), totals[rows].mean()) for rows in enough]
        axes.plot(*zip(*middles, strict=True), "o-", color="C0", linewidth=2, clip_on=False)
    _draw_scale(axes, window)
    axes.set(xlim=(0, end), xlabel="Days since the index", ylabel="Total")
    key = {
        "A patient": Line2D([], [], color=_GREY),
        "Mean of each month's forms": Line2D([], [], color="C0", marker="o", linewidth=2),
        "Follow-up window": Patch(color=_WINDOW),
    }
    figure.legend(key.values(), key, loc="outside upper center", ncols=len(key))


def draw_patients(figure: Figure, patients: Sequence[Patient], window: Window) -> None:
    """A small panel for each."""
    rows = -(-len(patients) // PANELS_ACROSS)
    panels = figure.subplots(rows, PANELS_ACROSS, sharey=True, squeeze=False).ravel()
    for axes, patient in zip(panels, patients, strict=False):
        days, totals = _points(patient)
        flagged = np.array([v["self_harm"] is True for v in _scored(patient)])
        axes.plot(days, totals, "o-", color="C0", markersize=3, linewidth=1, clip_on=False)
        axes.plot(days[flagged], totals[flagged], "D", color=_RED, markersize=5, clip_on=False)
        _draw_scale(axes, window if patient["index"] else None)
        axes.set_xlim(days[0] - 10, max(days[-1], days[0] + 60) + 10)
        axes.set_title(patient["id"][:20], fontsize=9)
        axes.tick_params(labelsize=7)
        axes.locator_params(axis="x", nbins=4)
    for axes in panels[len(patients) :]:
        axes.set_visible(False)


def _draw_scale(axes: Axes, window: Window | None) -> None:
    if window:
        axes.axvspan(*window, color=_WINDOW, zorder=0)
    for total in (REMISSION_BELOW, CUT_OFF):
        axes.axhline(total, color="#55606e", linewidth=0.6, linestyle=":")
    axes.set(ylim=(0, TOP_TOTAL), yticks=[0, REMISSION_BELOW, CUT_OFF, 15, 20, TOP_TOTAL])


def _scored(patient: Patient) -> list[Visit]:
    return [v for v in patient["series"] if v["day"] is not None and v["total"] is not None]


def _points(patient: Patient) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    days, totals = np.array([(v["day"], v["total"]) for v in _scored(patient)], np.int64).T
    return days, totals
