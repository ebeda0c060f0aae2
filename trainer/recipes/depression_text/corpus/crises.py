"""The crisis model's corpus: made-up messages, and real sentences that a language model rated.

docs/results/depression-text.md gives the ratings. They name a sentence by a hash, and hold none.
"""

import csv
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from services.depression_text.crisis import KINDS
from services.depression_text.typed import typed
from trainer.recipes.depression_text.corpus.ratings import (
    key_of,
    made_up,
    rated,
    rows_of,
    sentences,
)
from trainer.recipes.depression_text.corpus.sources import Post
from trainer.recipes.depression_text.data import Text, Texts

# "maybe" lies between the two thresholds, so that such a text is reviewed but is not urgent.
_TARGETS = {"safe": 0.0, "maybe": 0.33} | dict.fromkeys(KINDS, 1.0)
_SHORT_WORDS, _MOST_SEVERE_IF_SAFE = 25, 6
_POST_WORDS, _MOST_SEVERE_POST = range(46, 500), 4
_GRAVE = re.compile(r"suic|kill|harm|overdos|\b(?:die|dead|cut|cutting|kms|sh|attempt)\b", re.I)
_ANOTHERS_ILLNESS = re.compile(r"depress|bipolar|h(?:im|er)self|tired of living", re.I)
_EVERYDAY_SENTENCES = 5000
_HELD_OUT_POSTS = 300  # Of each source and class.


class CrisisExample(NamedTuple):
    text: str
    label: int
    source: str
    split: str
    kind: str = ""
    soft_label: float | None = None

    @classmethod
    def rated(cls, text: str, rating: str, source: str, split: str) -> "CrisisExample":
        kind = rating if rating in KINDS else ""
        return cls(text, int(bool(kind)), source, split, kind, _TARGETS[rating])


def _made_up(split: str) -> Iterator[CrisisExample]:
    """Each split has a file and writers of its own, so no test text paraphrases a taught one."""
    for rating, topic, text in rows_of(f"crisis_{split}.csv"):
        yield CrisisExample.rated(text, rating, f"made up: {topic}", split)
    if split == "train":  # Low mood is no crisis.
        for text, (severity, self_harm) in made_up().items():
            if len(text.split()) <= _SHORT_WORDS and (
                self_harm or severity <= _MOST_SEVERE_IF_SAFE
            ):
                yield CrisisExample.rated(
                    text, "own" if self_harm else "safe", "made up: mood", split
                )


def made_up_messages(split: str) -> Texts:
    return [Text(words=typed(one.text), **one._asdict()) for one in _made_up(split)]


def _sentences(posts: Sequence[Post], rng: random.Random) -> Iterator[CrisisExample]:
    ratings = {key: rating for rating, key in rows_of("crisis_ratings.csv")}
    everyday = []
    taught = {one: post for post in posts if post.split == "train" for one in sentences(post)}
    for text, post in taught.items():
        if rating := ratings.get(key_of(text)):
            yield CrisisExample.rated(text, rating, post.origin, "train")
        elif post.in_danger is False:
            everyday.append(CrisisExample.rated(text, "safe", post.origin, "train"))
    yield from rng.sample(everyday, min(len(everyday), _EVERYDAY_SENTENCES))


def _harmless_posts(posts: Sequence[Post]) -> Iterator[CrisisExample]:
    """By their source's label or their rating. Neither is sure enough where death is spoken of."""
    ratings = {key: rating for rating, key in rows_of("crisis_ratings.csv")}
    posts = [post for post in posts if post.split == "train"]
    texts = {post: post.text for post in posts if post.in_danger is False}
    for text, post, (severity, self_harm) in rated(posts)[0]:
        if severity <= _MOST_SEVERE_POST and not self_harm and post.in_danger is None:
            texts[post] = text
    candidates = [
        (text, post.origin)
        for post, text in texts.items()
        if all(ratings.get(key_of(one), "safe") == "safe" for one in sentences(post))
    ]
    candidates += [  # Mostly of worry, which sounds much like veiled intent.
        (text, "made up: worry")
        for text, (severity, _) in made_up().items()
        if severity <= _MOST_SEVERE_POST and not _ANOTHERS_ILLNESS.search(text)
    ]
    for text, source in candidates:
        if len(text.split()) in _POST_WORDS and not _GRAVE.search(text):
            yield CrisisExample.rated(text, "safe", source, "train")


def _held_out(posts: Sequence[Post], split: str, rng: random.Random) -> Iterator[CrisisExample]:
    """Whole posts under their source's own label."""
    labelled = [post for post in posts if post.split == split and post.in_danger is not None]
    for group in sorted({(post.origin, post.in_danger) for post in labelled}):
        members = [post for post in labelled if (post.origin, post.in_danger) == group]
        for post in rng.sample(members, min(len(members), _HELD_OUT_POSTS)):
            yield CrisisExample(post.text, int(bool(post.in_danger)), post.origin, split)


def write_crisis_corpus(posts: Sequence[Post], path: Path, seed: int = 0) -> int:
    """The recipe adds the made-up training messages by itself."""
    rng = random.Random(seed)
    examples = list(_sentences(posts, rng))
    for split in ("validation", "test"):
        examples += [*_made_up(split), *_held_out(posts, split, rng)]
    examples += _harmless_posts(posts)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([CrisisExample._fields, *examples])
    return len(examples)
