"""Mix the sources so that length, style and source say nothing about the label."""

import csv
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from services.depression_text.plain import plain
from services.depression_text.sentences import sentence_spans
from trainer.recipes.depression_text.corpus import labels
from trainer.recipes.depression_text.corpus.made_up import Composer
from trainer.recipes.depression_text.corpus.sources import Post

# Most rows of each kind, so that easy short negatives do not swamp the rest.
_TRAINING_CAPS = {("goemotions", 0): 1500, ("kaggle", 0): 1200, ("ltedi", 1): 1500}
_HELD_OUT_SHORT_NEGATIVES = {"validation": 60, "test": 400}
_EXCERPTS_PER_CLASS = 1500
_MADE_UP_NEGATIVES, _MADE_UP_POSITIVES, _MADE_UP_BURIED = 2400, 1200, 350
_FINISHING_GROUPS = {  # Each with its label, its self-harm label and how many to draw.
    "despair": (1, None, 1100),
    "self_harm": (1, 1, 250),
    "denial": (0, 0, 1000),
    "near_miss": (0, 0, 450),
    "others": (0, 0, 200),
    "figures": (0, 0, 100),
}


class Example(NamedTuple):
    text: str
    label: int
    self_harm: int | None  # None where the source leaves it open
    source: str
    part: str  # post, excerpt or made_up
    split: str
    soft_label: float | None = None


def _example(post: Post, label: int, text: str | None = None) -> Example:
    words = post.words if text is None else plain(text)
    self_harm: int | None = 0
    if label and labels.DEATH_OR_HARM.search(words):
        self_harm = 1 if post.tag == "suicidewatch" and text is None else None
    source = f"r/{post.tag}" if post.source == "reddit_2024" else post.source
    return Example(
        text or post.text, label, self_harm, source, "excerpt" if text else "post", post.split
    )


def _sentences(post: Post) -> list[str]:
    return [post.text[start:end] for start, end in sentence_spans(post.text)]


def _excerpts(labelled: Sequence[tuple[Post, int]], label: int) -> Iterator[Example]:
    """Single sentences, which give both classes short texts in the style of the long ones."""
    for post, post_label in labelled:
        if post_label != label or post.source in ("kaggle", "goemotions"):
            continue
        for sentence in _sentences(post):
            words = plain(sentence)
            parts = words.split()
            personal = "i" in parts or "my" in parts
            usable = personal and 3 <= len(parts) <= 30
            if usable and bool(labels.cue_count(sentence, words)) == bool(label):
                yield _example(post, label, sentence)


def _made_up(labelled: Sequence[tuple[Post, int]], rng: random.Random) -> Iterator[Example]:
    compose = Composer(rng)
    calm = [
        _sentences(post)[:3] for post, label in labelled if not label and post.source != "kaggle"
    ]
    rows = [(compose.negative(), 0, 0) for _ in range(_MADE_UP_NEGATIVES)]
    rows += [(compose.positive(), 1, 0) for _ in range(_MADE_UP_POSITIVES)]
    for _ in range(_MADE_UP_BURIED):
        rows += [
            (compose.buried("self_harm", rng.choice(calm) if rng.random() < 0.7 else []), 1, 1),
            (compose.buried(rng.choice(("figures", "others", "well")), rng.choice(calm)), 0, 0),
        ]
    for text, label, self_harm in rows:
        yield Example(text, label, self_harm, "made_up", "made_up", "train")


def _sample(rows: list[Example], most: int, rng: random.Random) -> list[Example]:
    return rng.sample(rows, min(most, len(rows)))


def training_examples(posts: Sequence[Post], rng: random.Random) -> list[Example]:
    posts = [post for post in posts if post.split == "train"]
    labelled = []
    kinds = defaultdict(list)
    for post, score in zip(posts, labels.word_model_scores(posts), strict=True):
        if (label := labels.training_label(post, score)) is not None:
            labelled.append((post, label))
            soft_label = labels.soft_label(post, label, score)
            kinds[post.source, label].append(_example(post, label)._replace(soft_label=soft_label))
    examples = []
    for kind, rows in kinds.items():
        examples += _sample(rows, _TRAINING_CAPS.get(kind, len(rows)), rng)
    for label in (0, 1):
        examples += _sample(list(_excerpts(labelled, label)), _EXCERPTS_PER_CLASS, rng)
    return examples + list(_made_up(labelled, rng))


def finishing_examples(posts: Sequence[Post], rng: random.Random) -> Iterator[Example]:
    """Short texts for the last phase. In the sentences above, a cue word alone gives the label."""
    for post in posts:
        if post.split == "train" and post.tag in ("suicidewatch", "casualconversation"):
            title = post.text.partition("\n")[0]
            words, label = plain(title), int(post.tag == "suicidewatch")
            # A title such as "Please help" belongs to its forum, not to depression.
            telling = labels.DEATH_OR_HARM.search(words) and not labels.is_about_someone_else(post)
            if words and (telling or not label):
                yield _example(post, label, title)._replace(split="finish")
    compose = Composer(rng)
    for group, (label, self_harm, count) in _FINISHING_GROUPS.items():
        for _ in range(count):
            text = " ".join(compose.sentence(group) for _ in range(rng.choice((1, 1, 1, 2))))
            yield Example(text, label, self_harm, "made_up", "made_up", "finish")


def held_out_examples(posts: Sequence[Post], split: str, rng: random.Random) -> list[Example]:
    """Posts under their source's own label: no rule of ours filters what the model is scored on."""
    kinds = defaultdict(list)
    for post in posts:
        if post.split == split and (label := labels.source_label(post)) is not None:
            kinds[post.source, label].append(_example(post, label))
    kinds.pop(("kaggle", 1), None)  # many of them are about anxiety, or merely use the word
    for kind in (("goemotions", 0), ("kaggle", 0)):
        kinds[kind] = _sample(kinds[kind], _HELD_OUT_SHORT_NEGATIVES[split], rng)
    return [example for rows in kinds.values() for example in rows]


def write_corpus(posts: Sequence[Post], path: Path, seed: int = 0) -> int:
    rng = random.Random(seed)
    examples = training_examples(posts, rng)
    for split in ("validation", "test"):
        examples += held_out_examples(posts, split, rng)
    known = {plain(example.text) for example in examples}
    examples += [one for one in finishing_examples(posts, rng) if plain(one.text) not in known]
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Example._fields, *examples])
    return len(examples)
