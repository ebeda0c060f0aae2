"""ROUGE-1, -2, -3, -L and -W (Lin 2004), unstemmed, with each summary read as one sequence."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby
from statistics import fmean
from typing import NamedTuple

from services.summarizer.words import terms

METRICS = ("rouge1", "rouge2", "rouge3", "rougeL", "rougeW")
RUN_WEIGHT = 1.2


class Score(NamedTuple):
    """Fractions from 0 to 1."""

    precision: float
    recall: float
    f: float


def rouge(summary: str, reference: str) -> dict[str, Score]:
    ours, theirs = terms(summary), terms(reference)
    scores = [rouge_n(ours, theirs, n) for n in (1, 2, 3)]
    scores += [rouge_l(ours, theirs), rouge_w(ours, theirs)]
    return dict(zip(METRICS, scores, strict=True))


def average(results: Iterable[dict[str, Score]]) -> dict[str, Score]:
    """The mean over documents of each precision, recall and F."""
    rows = list(results)
    return {
        metric: Score(*map(fmean, zip(*(row[metric] for row in rows), strict=True)))
        for metric in METRICS
    }


def ngrams(words: Sequence[str], n: int) -> Counter[tuple[str, ...]]:
    return Counter(zip(*(words[shift:] for shift in range(n)), strict=False))


def overlap(summary: Counter[tuple[str, ...]], reference: Counter[tuple[str, ...]]) -> Score:
    return _score((summary & reference).total(), summary.total(), reference.total())


def rouge_n(summary: Sequence[str], reference: Sequence[str], n: int) -> Score:
    return overlap(ngrams(summary, n), ngrams(reference, n))


def rouge_l(summary: Sequence[str], reference: Sequence[str]) -> Score:
    return _score(len(_common_subsequence(summary, reference, 1.0)), len(summary), len(reference))


def rouge_w(summary: Sequence[str], reference: Sequence[str]) -> Score:
    """As the ROUGE-1.5.5 script computes it, so that figures compare with published ones.

    That script weights the reference's length twice: even a perfect summary has recall below 1.
    """
    matched = _common_subsequence(summary, reference, RUN_WEIGHT)
    runs = groupby(position - rank for rank, position in enumerate(matched))
    hits = sum(len(list(run)) ** RUN_WEIGHT for _, run in runs) ** (1 / RUN_WEIGHT)
    return _score(hits, len(summary), len(reference) ** RUN_WEIGHT)


def _score(hits: float, summary_size: float, reference_size: float) -> Score:
    if not hits:
        return Score(0.0, 0.0, 0.0)
    return Score(
        hits / summary_size, hits / reference_size, 2 * hits / (summary_size + reference_size)
    )


def _common_subsequence(
    summary: Sequence[str], reference: Sequence[str], weight: float
) -> list[int]:
    """Positions in the reference of the subsequence that maximises the sum of run ** weight."""
    table = [[0.0] * (len(reference) + 1)]
    runs: dict[int, int] = {}
    for word in summary:
        above, row, longer_runs = table[-1], [0.0], {}
        for column, other in enumerate(reference):
            if word == other:
                run = runs.get(column - 1, 0)
                longer_runs[column] = run + 1
                row.append(above[column] + (run + 1) ** weight - run**weight)
            else:
                row.append(max(above[column + 1], row[-1]))
        table.append(row)
        runs = longer_runs

    matched = []
    i, j = len(summary), len(reference)
    while i and j:
        if summary[i - 1] == reference[j - 1]:
            i, j = i - 1, j - 1
            matched.append(j)
        elif table[i][j] == table[i][j - 1]:
            j -= 1
        else:
            i -= 1
    return matched[::-1]
