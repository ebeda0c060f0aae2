"""A language model's ratings: of the sources' posts, and of texts that it made up.

docs/results/depression-text.md gives the scale. A rating names a text by a hash, and holds none.
"""

import csv
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from services.depression_text.sentences import sentence_spans
from trainer.recipes.depression_text.corpus.sources import Post

_RATED_WORDS, _RATED_CHARACTERS = 160, 1400
_LEAST_WITH_SIGNS = 5


class Rating(NamedTuple):
    severity: int  # From 0, no distress, to 9, a crisis.
    self_harm: int

    @property
    def label(self) -> int:
        return int(self.severity >= _LEAST_WITH_SIGNS)


class Rated(NamedTuple):
    text: str
    post: Post
    rating: Rating


def opening(post: Post) -> str:
    return " ".join(post.text.split()[:_RATED_WORDS])[:_RATED_CHARACTERS]


def sentences(post: Post) -> list[str]:
    return [" ".join(post.text[start:end].split()) for start, end in sentence_spans(post.text)]


def key_of(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def rows_of(name: str) -> list[list[str]]:
    with Path(__file__).with_name(name).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))[1:]


def _read(name: str) -> dict[str, Rating]:
    return {key: Rating(int(severity), int(harm)) for severity, harm, key in rows_of(name)}


def rated(posts: Sequence[Post]) -> tuple[list[Rated], list[Rated]]:
    """The openings of these posts that were rated, and the sentences."""
    ratings = _read("ratings.csv")

    def among(parts: Mapping[str, Post]) -> list[Rated]:
        return [
            Rated(text, post, ratings[key])
            for text, post in parts.items()
            if (key := key_of(text)) in ratings
        ]

    openings = {opening(post): post for post in posts}
    others = {text: post for post in posts for text in sentences(post) if text not in openings}
    return among(openings), among(others)


def made_up() -> dict[str, Rating]:
    return _read("made_up.csv")
