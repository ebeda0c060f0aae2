"""Draws battery histories with their forecasts, for `quartet predict battery --plot`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

try:
    from matplotlib.axes import Axes

    from core.reports import styled_figure
except ImportError:
    raise click.ClickException("Plots need matplotlib: pip install matplotlib") from None

MOST_CELLS = 12
_COLUMNS = 3

Result = Mapping[str, Any]


def draw_forecasts(results: Sequence[tuple[str | None, Result]], path: Path) -> None:
    """A panel for each of the first cells. Results must have been asked for with `history`."""
    cells = results[:MOST_CELLS]
    if not cells:
        raise click.ClickException("No cell could be read, so there is nothing to plot.")
    columns = min(len(cells), _COLUMNS)
    rows = -(-len(cells) // columns)
    with styled_figure(1.5 + 4 * columns, 0.6 + 3 * rows) as figure:
        for place, (name, result) in enumerate(cells, start=1):
            _draw_cell(figure.add_subplot(rows, columns, place), name, result)
        entries = {
            label: handle
            for axes in figure.axes
            for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
        }
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=len(entries))
        figure.savefig(path, dpi=130)


def _draw_cell(axes: Axes, name: str | None, result: Result) -> None:
    if history := result["history"]:
        axes.plot(history["cycle"], history["capacity_ah"], ".", markersize=3, label="Measured")
    if result["eol_capacity_ah"]:
        axes.axhline(result["eol_capacity_ah"], color="grey", linestyle=":", label="End of life")
    if forecast := result["forecast"]:
        cycles, interval = forecast["cycle"], result["interval"]
        band = f"{interval['level']:.0%} band"
        axes.plot(cycles, forecast["capacity_ah"], color="C1", label="Forecast")
        edges = (
            forecast[name] + forecast["later"][name] for name in ("cycle", "low_ah", "high_ah")
        )
        axes.fill_between(*edges, color="C1", alpha=0.2, lw=0, label=band)
        ends = [result["as_of_cycle"] + interval[end] for end in ("low", "high")]
        axes.plot(ends, [result["eol_capacity_ah"]] * 2, "|-", color="C1")
    title = "".join(filter(str.isprintable, name or ""))[:40]
    axes.set(title=f"{title}\n{_outcome(result)}".strip(), xlabel="Cycle", ylabel="Capacity (Ah)")


def _outcome(result: Result) -> str:
    if result["failed"]:
        return f"Failed at cycle {result['eol_cycle']:,}"
    if result["status"] == "end_of_life":
        return f"End of life since cycle {result['eol_cycle']:,}"
    if result["rul_cycles"] is None:
        return f"No estimate: {result['reason']['code'].replace('_', ' ')}"
    interval = result["interval"]
    return f"{result['rul_cycles']:,} cycles left ({interval['low']:,} to {interval['high']:,})"
