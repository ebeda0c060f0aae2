"""What each way of sorting would have cost a team, on posts that it has labelled."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from core.errors import Problem
from core.tables import open_table
from services.depression_text.columns import TEXT_COLUMNS, TextColumns
from services.depression_text.labels import CRISIS_LABELS, SIGNS_LABELS, LabelColumn, LabelScheme
from services.depression_text.schemas import Result

_THRESHOLDS = (0.05, 0.1, 0.15, 0.25, 0.35, 0.5, 0.65, 0.8, 0.9)
_EITHER = LabelScheme(
    ("no", "yes"),
    SIGNS_LABELS.columns + CRISIS_LABELS.columns,
    SIGNS_LABELS.words + CRISIS_LABELS.words,
)


class Post(NamedTuple):
    row: int
    text: str
    label: int


class RuleCost(BaseModel):
    rule: str
    missed: int
    false_alarms: int
    share_to_review: float


class Costs(BaseModel):
    positives: int
    negatives: int
    outcomes: list[RuleCost]
    missed_rows: list[int]  # Labelled yes, with the priority `none`.


def read_posts(
    path: Path, text_column: str | None, label_column: str | None, positive: Sequence[str]
) -> list[Post]:
    named = filter(None, (text_column, label_column))
    with open_table(path, expect=(*named, *TEXT_COLUMNS, *_EITHER.columns)) as table:
        texts = TextColumns(table, text_column)
        labels = LabelColumn(table, _EITHER, label_column, positive)
        posts = [Post(row.number, texts.read(row), labels.read(row)) for row in table]
    if not posts:
        raise Problem(422, "empty_file", "The file has no rows below its header.", "/file")
    return posts


def _rules() -> Iterator[tuple[str, Callable[[Result], bool]]]:
    """A text that has no probability goes to a person at any threshold."""

    def at_least(
        threshold: float, probability: Callable[[Result], float | None]
    ) -> Callable[[Result], bool]:
        return lambda result: (value := probability(result)) is None or value >= threshold

    yield "urgent", lambda result: result.priority == "urgent"
    yield "urgent or review", lambda result: result.priority != "none"
    for threshold in _THRESHOLDS:
        yield f"crisis from {threshold}", at_least(threshold, lambda one: one.crisis.probability)
    for threshold in _THRESHOLDS:
        yield f"signs from {threshold}", at_least(threshold, lambda one: one.probability)


def costs(posts: Sequence[Post], results: Sequence[Result]) -> Costs:
    pairs = list(zip(posts, results, strict=True))
    positives = sum(post.label for post in posts)
    outcomes = []
    for rule, is_flagged in _rules():
        flagged = [post.label for post, result in pairs if is_flagged(result)]
        outcomes.append(
            RuleCost(
                rule=rule,
                missed=positives - sum(flagged),
                false_alarms=flagged.count(0),
                share_to_review=len(flagged) / len(posts),
            )
        )
    return Costs(
        positives=positives,
        negatives=len(posts) - positives,
        outcomes=outcomes,
        missed_rows=[
            post.row for post, result in pairs if post.label and result.priority == "none"
        ],
    )
