"""Mix the sources so that length, style and source say nothing about the label."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from trainer.recipes.depression_text.corpus.ratings import Rating, made_up, rated
from trainer.recipes.depression_text.corpus.sources import Post

# Tweets and comments are many and easy, so few are drawn.
_EVERYDAY_SOURCES = ("goemotions", "kaggle")
_EVERYDAY_ROWS = {"train": 700, "validation": 60, "test": 400}
# Where a writer chose to post is a little evidence too, in steps of the rating scale.
_FORUM_STEPS = {"depression": 1.0, "suicidewatch": 1.0, "casualconversation": -0.5}
_LEAST_SOFT_LABEL = 0.015
_UNCLEAR_SEVERITIES = (3, 4)


class Example(NamedTuple):
    text: str
    label: int
    source: str
    split: str
    soft_label: float | None = None


def _taught(text: str, source: str, rating: Rating, steps: float = 0.0) -> Example:
    share = (rating.severity + 0.5 + steps) / 10
    soft_label = round(min(max(share, _LEAST_SOFT_LABEL), 1 - _LEAST_SOFT_LABEL), 3)
    return Example(text, rating.label, source, "train", soft_label)


def _source_labelled(posts: Sequence[Post], split: str, rng: random.Random) -> Iterator[Post]:
    kinds = defaultdict(list)
    for post in posts:
        if post.split == split and post.label is not None:
            kinds[post.source, post.label].append(post)
    for (source, _), members in kinds.items():
        most = _EVERYDAY_ROWS[split] if source in _EVERYDAY_SOURCES else len(members)
        yield from rng.sample(members, min(most, len(members)))


def training_examples(posts: Sequence[Post], rng: random.Random) -> list[Example]:
    """Each post is taught by what it says, so every source gives both classes in one style."""
    posts = [post for post in posts if post.split == "train"]
    openings, sentences = rated(posts)
    seen = {one.post for one in openings}
    everyday = [post for post in posts if post.source in _EVERYDAY_SOURCES and post not in seen]
    return [
        *(
            _taught(text, post.origin, rating, _FORUM_STEPS.get(post.tag, 0))
            for text, post, rating in openings
        ),
        *(_taught(text, post.origin, rating) for text, post, rating in sentences),
        *(
            _taught(post.text, post.origin, Rating(severity=0, self_harm=0))
            for post in _source_labelled(everyday, "train", rng)
        ),
        *(_taught(text, "made_up", rating) for text, rating in made_up().items()),
    ]


def held_out_examples(posts: Sequence[Post], split: str, rng: random.Random) -> list[Example]:
    """Whole posts under their source's own label: no rating filters what the model is scored on."""
    return [
        Example(post.text, int(bool(post.label)), post.origin, split)
        for post in _source_labelled(posts, split, rng)
    ]


def calibration_examples(posts: Sequence[Post]) -> list[Example]:
    """Clearly rated posts of mixed forums. Without them, worry would get too high a probability."""
    openings, _ = rated([one for one in posts if one.split == "validation" and one.label is None])
    return [
        Example(text, rating.label, post.origin, post.split)
        for text, post, rating in openings
        if rating.severity not in _UNCLEAR_SEVERITIES
    ]


def write_corpus(posts: Sequence[Post], path: Path, seed: int = 0) -> int:
    rng = random.Random(seed)
    examples = training_examples(posts, rng)
    for split in ("validation", "test"):
        examples += held_out_examples(posts, split, rng)
    examples += calibration_examples(posts)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Example._fields, *examples])
    return len(examples)
