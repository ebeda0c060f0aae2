"""Read the public sources into one list of posts, each text once, each in a fixed split."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from core.refusal import Refusal
from core.tables import open_table
from services.depression_text.plain import folded, plain

# The Kaggle file's cleaning took these for plurals. Left alone, they would give the source away.
_KAGGLE_REPAIRS = {"wa": "was", "ha": "has", "doe": "does", "le": "less", "amp": "", "quot": ""}
_OPENING_WORDS = 12
_FORUMS = frozenset(
    """
    depression suicidewatch casualconversation mentalhealth anxietydepression mentalillness
    offmychest therapy eood
    """.split()  # noqa: SIM905
)
_CRISIS_FILES = {
    "suicide_detection": "kaggle_suicide_detection.csv.gz",
    "depressionemo": "depressionemo.csv.gz",
    "cssrs": "cssrs_500.csv.gz",
}
_CRISIS_TAGS = ("suicidewatch", "suicide", "suicide_intent", "Ideation", "Behavior", "Attempt")
_CLEAR_LABELS = {
    "reddit_2024": {"depression": 1, "suicidewatch": 1, "casualconversation": 0},
    "ltedi": {"moderate": 1, "severe": 1},  # Its third level comes from the same forums.
    "depseverity": {"minimum": 0},
    "kaggle": {"0": 0},  # Many of its positives are about anxiety, or merely use the word.
}


@dataclass(frozen=True)
class Post:
    text: str
    words: str
    source: str
    tag: str  # what the source says of it: a forum, a level or an emotion
    split: str

    @property
    def origin(self) -> str:
        return f"r/{self.tag}" if self.source == "reddit_2024" else self.source

    @property
    def label(self) -> int | None:
        """What the source itself says, where that is clear enough to measure against."""
        if self.source == "goemotions":
            return None if {"sadness", "grief"} & set(self.tag.split()) else 0
        return _CLEAR_LABELS.get(self.source, {}).get(self.tag)

    @property
    def in_danger(self) -> bool | None:
        """Likewise, of a crisis."""
        if self.tag in _CRISIS_TAGS:
            return True
        return False if self.tag == "non-suicide" or self.label == 0 else None


def _records(path: Path, *names: str) -> Iterator[list[str]]:
    if not path.is_file():
        raise Refusal(f"The folder of sources has no {path.name}.")
    with open_table(path, expect=names) as table:
        columns = [table.require(name) for name in names]
        for row in table:
            yield [row.cells[column] for column in columns]


def _titled(title: str, body: str) -> str:
    return f"{title.strip()}\n\n{body.strip()}"


def _read(folder: Path) -> Iterator[tuple[str, str, str]]:
    for forum, title, body in _records(folder / "reddit_2024.csv.gz", "subreddit", "title", "body"):
        if forum in _FORUMS:
            yield _titled(title, body), "reddit_2024", forum
    for text, level in _records(folder / "depseverity.csv.gz", "text", "label"):
        yield text, "depseverity", level
    for text, level in _records(folder / "ltedi2022_dev.csv.gz", "text", "label"):
        title, _, body = text.partition(" : ")
        yield _titled(title, body), "ltedi", level
    for text, label in _records(
        folder / "kaggle_reddit_cleaned.csv", "clean_text", "is_depression"
    ):
        yield " ".join(_KAGGLE_REPAIRS.get(word, word) for word in text.split()), "kaggle", label
    for text, emotions in _records(folder / "goemotions.csv.gz", "text", "emotions"):
        yield text, "goemotions", emotions


def _read_with_crises(folder: Path) -> Iterator[tuple[str, str, str]]:
    yield from _read(folder)
    for source, name in _CRISIS_FILES.items():
        for text, label in _records(folder / name, "text", "label"):
            yield text, source, label


def _split_of(words: str) -> str:
    tenth = zlib.crc32(words.encode()) % 10
    return "test" if tenth < 2 else "validation" if tenth == 2 else "train"


def read_posts(folder: Path, *, with_crises: bool = False) -> list[Post]:
    """Cross-posts change their title or gain an edit, so a shared opening or ending is a repeat."""
    seen: set[str] = set()
    posts = []
    for text, source, tag in (_read_with_crises if with_crises else _read)(folder):
        words = folded(text)  # It decides the split, which the ratings rely on.
        parts = words.split()
        marks = {" ".join(parts[:_OPENING_WORDS]), " ".join(parts[-_OPENING_WORDS:])}
        if parts and seen.isdisjoint(marks):
            posts.append(Post(text, plain(text), source, tag, _split_of(words)))
        seen |= marks
    return posts
