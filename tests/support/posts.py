"""Made-up labelled posts, for training small text models in tests."""

import csv
import random

SUBJECTS = ("I feel", "These days I am", "At work I have been", "Most mornings I wake up")
MOODS = (
    ("cheerful", "busy", "rested", "hopeful", "nervous", "annoyed", "content", "curious"),
    ("hopeless", "worthless", "numb", "miserable", "depressed", "joyless", "empty", "low"),
)
ASIDES = (
    "The bus was late again.",
    "My sister rang on Sunday.",
    "It rained all week.",
    "We have a new manager.",
    "The rent went up in spring.",
    "I cooked rice and beans.",
)


def made_up_posts(count=120, seed=0):
    """Pairs of text and label, half of each class."""
    rng = random.Random(seed)

    def post(label):
        mood = f"{rng.choice(SUBJECTS)} {' and '.join(rng.sample(MOODS[label], 2))}."
        return " ".join([mood, *rng.sample(ASIDES, rng.randint(1, 3))])

    return [(post(number % 2), number % 2) for number in range(count)]


def write_posts(path, count=120, seed=0):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("text", "label"), *made_up_posts(count, seed)])
    return path
