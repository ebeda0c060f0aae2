"""The two meanings of "word": what a budget counts, and what texts are compared by."""

import re

TOKEN = re.compile(r"\w+")
_ASCII_MARKS = str.maketrans({code: " " for code in range(128) if not chr(code).isalnum()})


def count_words(text: str) -> int:
    """Count as a word processor does: runs between white space."""
    return len(text.split())


def tokens(text: str) -> list[str]:
    """Runs of letters and digits, with their case."""
    if text.isascii():  # Four times as fast.
        return text.translate(_ASCII_MARKS).split()
    return TOKEN.findall(text.replace("_", " "))


def terms(text: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return tokens(text.lower())


def unwrap(text: str) -> str:
    """Put the text on one line, with single spaces."""
    return " ".join(text.split())


def first_words(text: str, count: int) -> str:
    """The lead baseline: the text's opening, cut to a length."""
    return " ".join(text.split(maxsplit=count)[:count])
