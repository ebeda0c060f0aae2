"""Made-up labelled posts, for training small text models in tests."""

import csv
import random

from trainer.recipes.depression_text.corpus.made_up import Composer


def made_up_posts(count=120, seed=0):
    """Pairs of text and label, half of each class."""
    compose = Composer(random.Random(seed))
    return [(compose.positive(), 1) if n % 2 else (compose.negative(), 0) for n in range(count)]


def write_posts(path, count=120, seed=0):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *made_up_posts(count, seed)])
    return path
