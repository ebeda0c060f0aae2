"""The two meanings of "word": what a budget counts, and what texts are compared by."""

import re

TOKEN = re.compile(r"[^\W_]+")


def count_words(text: str) -> int:
    """Count as a word processor does: runs between white space."""
    return len(text.split())


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, with their case."""
    return TOKEN.findall(text)


def terms(text: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return tokens(text.lower())


def unwrap(text: str) -> str:
    """Put the text on one line, with single spaces."""
    return " ".join(text.split())


def first_words(text: str, count: int) -> str:
    """The lead baseline: the text's opening, cut to a length."""
    return " ".join(text.split(maxsplit=count)[:count])
