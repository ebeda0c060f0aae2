"""Puts a page's runs in reading order: down each column, between the lines that span them."""

from bisect import bisect
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from services.summarizer.extraction.pdf.runs import SAME_LINE, Run

STRIPS = 300
WIDEST_COLUMN = 0.6
FEWEST_COLUMN_LINES = 3
FEWEST_LINE_WORDS = 3
# A gutter is crossed by at most this share of the lines of the columns beside it: a table may
# stand above them.
MOST_CROSSING = 0.4


@dataclass
class Line(Run):
    column: int = 0
    """Counts the page's columns in reading order, with each stretch of full width as one."""


def lines_in_order(runs: list[Run]) -> list[Line]:
    gutters = _gutters(runs)
    placed = []
    band, was_spanning = 0, False
    for row in _rows(runs):
        is_spanning = any(bisect(gutters, one.left) != bisect(gutters, one.right) for one in row)
        band += is_spanning != was_spanning
        was_spanning = is_spanning
        columns = groupby(row, lambda one: bisect(gutters, one.left))
        parts = [(0, row)] if is_spanning else [(column, list(part)) for column, part in columns]
        placed += [((band, column), part) for column, part in parts]
    placed.sort(key=lambda line: line[0])
    return [
        _line(part, number)
        for number, (_, column) in enumerate(groupby(placed, key=lambda line: line[0]))
        for _, part in column
    ]


def _line(runs: list[Run], column: int) -> Line:
    main = max(runs, key=lambda run: len(run.text))
    text = " ".join(run.text for run in runs)
    return Line(
        text, runs[0].left, max(run.right for run in runs), main.baseline, main.size, column
    )


def _rows(runs: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: -run.baseline):
        if rows and rows[-1][0].baseline - run.baseline < SAME_LINE * min(
            run.size, rows[-1][0].size
        ):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _gutters(runs: list[Run]) -> list[float]:
    """The places between columns, from left to right."""
    prose = [run for run in runs if len(run.text.split()) >= FEWEST_LINE_WORDS]
    if not prose:
        return []
    left, right = min(run.left for run in prose), max(run.right for run in prose)
    places, cover = np.linspace(left, right, STRIPS), np.zeros(STRIPS)
    for run in prose:
        if run.right - run.left < WIDEST_COLUMN * (right - left):
            cover += (places >= run.left) & (places <= run.right)
    beside = np.minimum(np.maximum.accumulate(cover), np.maximum.accumulate(cover[::-1])[::-1])
    is_gap = (beside >= FEWEST_COLUMN_LINES) & (cover <= MOST_CROSSING * beside)
    gaps = (list(strips) for gap, strips in groupby(range(STRIPS), is_gap.__getitem__) if gap)
    # The emptiest strip nearest the next column, as a column's right edge may be ragged.
    return [float(places[min(reversed(gap[:-1] or gap), key=cover.__getitem__)]) for gap in gaps]
