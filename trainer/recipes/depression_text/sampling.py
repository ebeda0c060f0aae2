"""Which windows of which posts the depression classifier is taught."""

import bisect
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from services.depression_text.encoder import Windows
from trainer.recipes.depression_text.data import Text
from trainer.recipes.depression_text.fine_tune import Row

_LENGTH_BANDS = (8, 16, 32, 64, 128, 256)
# Texts in these cost little and teach negation best, so they are drawn twice as often.
_SHORT_BANDS = 3


@dataclass(frozen=True)
class Schedule:
    epochs: float
    # Draw both classes equally often at every length, and windows from all over a post.
    balance: bool


def _draws(groups: list[list[int]], count: int, rng: random.Random) -> list[int]:
    """`count` indices from each group, none twice before all have been drawn once."""
    drawn = []
    for group in groups:
        drawn += group * (count // len(group)) + rng.sample(group, count % len(group))
    return drawn


def _choose(
    texts: Sequence[Text], tokens: list[list[int]], schedule: Schedule, rng: random.Random
) -> list[int]:
    if not schedule.balance:
        return _draws([list(range(len(texts)))], round(schedule.epochs * len(texts)), rng)
    strata: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, text in enumerate(texts):
        strata[bisect.bisect(_LENGTH_BANDS, len(tokens[index]))][text.label].append(index)
    chosen = []
    for band, classes in strata.items():
        groups = list(classes.values())
        epochs = schedule.epochs * (2 if band < _SHORT_BANDS else 1)
        chosen += _draws(groups, round(epochs * sum(map(len, groups)) / len(groups)), rng)
    return chosen


def sampled_rows(
    texts: Sequence[Text], windows: Windows, schedule: Schedule, rng: random.Random
) -> Iterator[Row]:
    tokens = [windows.tokens(text.words) for text in texts]
    for index in _choose(texts, tokens, schedule, rng):
        length = len(tokens[index])
        size = min(length, windows.size)
        size -= size % (8 if size > 64 else 2 if size > 32 else 1)  # Fewer sizes, fuller batches.
        at_start = not schedule.balance or rng.random() < 0.3
        start = 0 if at_start else rng.randint(0, length - size)
        yield Row(windows.frame(tokens[index][start : start + size]), (texts[index].target,))
