"""Which words a summary may hold: its source's, and the language's."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache

WORD = re.compile(r"[^\W_]+")
_BROKEN = "\ufffd"  # Part of a character's bytes.


@cache
def dictionary(language: str) -> list[str]:
    """The words that occur once in a million or more, in lower case and in order."""
    from wordfreq import available_languages, read_cBpack

    entries = (
        entry for band in read_cBpack(available_languages("small")[language]) for entry in band
    )
    return sorted({word for entry in entries for word in WORD.findall(entry) if word.isalpha()})


class Spelling:
    """A word is spelt as in the source, or is a known one in lower case, capitalised or capitals.

    Numbers are left to the check of each sentence: refusing one here would only force another.
    """

    def __init__(self, source: str, known: Sequence[str]) -> None:
        self._exact = sorted(set(WORD.findall(source)))
        self._lower = [sorted({word.lower() for word in self._exact}), known]
        self._may_be_broken = _BROKEN in source

    def knows(self, word: str, *, whole: bool = True) -> bool:
        if word.isdecimal() or _lists(self._exact, word, whole):
            return True
        lower = word.lower()
        is_plain = word in (lower, lower.capitalize(), lower.upper())
        return is_plain and any(_lists(words, lower, whole) for words in self._lower)

    def allows(self, before: str, added: str) -> bool:
        """Whether each word that `added` ends is known, and the one that it leaves open may be."""
        text = before + added.rstrip(_BROKEN)
        if _BROKEN in text[len(before) :] and not self._may_be_broken:
            return False
        return all(
            self.knows(word[0], whole=word.end() < len(text))
            for word in WORD.finditer(text, before.rfind(" ") + 1)
            if word.end() >= len(before)
        )


def _lists(words: Sequence[str], word: str, whole: bool) -> bool:
    place = bisect_left(words, word)
    return place < len(words) and (words[place] == word if whole else words[place].startswith(word))
