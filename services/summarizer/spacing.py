"""Restores the spaces that a scraper lost on either side of each link, as in `dariJakarta`."""

import re
from collections import Counter
from collections.abc import Callable

from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.rarity import RAREST, levels

SHORTEST_PART = 4
LONGEST_RUN = 40
COMMON_PART = 4.0
BRAND_PART = 5  # Brands join short capitalised words, as FullView does.
MOST_USES = 2  # What a text spells so more often is meant.

_LETTERS = re.compile(r"[^\W\d_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_AFTER_CAPITALS = re.compile(r"([A-Z]{2,})([a-z]+)")
_SIGN = re.compile(r"\b([A-Za-z][a-z]{1,20})[A-Z][A-Za-z]")
_TIGHT_MARK = re.compile(r"(?<=[^\W\d_]{2},)(?=[^\W\d_]{2})|(?<=[a-z]{2})(?=\([A-Z]{2})")
# With one of these, a word that the lists lack is still one word.
_AFFIXES = frozenset(
    {"ber", "ter", "per", "men", "mem", "meng", "pen", "pem", "peng", "non", "anti", "antar"}
    | {"pasca", "multi", "maha", "super", "nya", "kan", "lah", "kah", "pun", "wan"}
)


def respacer(text: str, language: Language) -> Callable[[str], str] | None:
    """What mends this text's sentences, or None if the text shows no habit of losing spaces."""
    if language != "id":  # In English, such words are mostly names in programs.
        return None
    text_words = _Words(text)
    if not text_words.shows_the_habit(text):
        return None
    return lambda wording: _LETTERS.sub(
        lambda run: text_words.parted(run[0]), _TIGHT_MARK.sub(" ", wording)
    )


class _Words:
    def __init__(self, text: str) -> None:
        self._level = levels("id")
        self._small = LEXICONS["id"].function_words
        self._uses = Counter(_LETTERS.findall(text))
        self._own = {word.lower() for word in self._uses}

    def shows_the_habit(self, text: str) -> bool:
        """A common word with a name stuck to it, or a long small word stuck to any."""
        return any(
            self._is_common(first) and (first.islower() or len(first) > BRAND_PART)
            for first in _SIGN.findall(text)
        ) or any(
            run.endswith(("yang", "dengan", "untuk", "dalam", "adalah")) and self.parted(run) != run
            for run in self._uses
        )

    def parted(self, run: str) -> str:
        if run.lower() in self._level or len(run) > LONGEST_RUN:
            return run
        if (found := _AFTER_CAPITALS.fullmatch(run)) and self._is_word(found[2]):
            return f"{found[1]} {found[2]}"
        first, *rest = _CASE_CHANGE.split(run, maxsplit=1)
        if self._uses[run] > MOST_USES and not (rest and first.islower()):
            return run
        head = self._by_words(first)
        is_listed = first in self._level and len(first) >= SHORTEST_PART
        if rest and (head != first or first in self._uses or is_listed or self._is_common(first)):
            return f"{head} {self.parted(rest[0])}"
        return run if rest else head

    def _by_words(self, run: str) -> str:
        """The only way to read it as two words or, failing that, as three."""
        if run.lower() in self._level:
            return run
        halves = [(run[:at], run[at:]) for at in range(len(run)) if self._is_word(run[:at])]
        ways: list[tuple[str, ...]] = [one for one in halves if self._is_word(one[1])] or [
            (first, rest[:at], rest[at:])
            for first, rest in halves
            for at in range(len(rest))
            if rest[at:] in self._small and self._is_word(rest[at:]) and self._is_word(rest[:at])
        ]
        if len(ways) != 1:
            return run
        # With a capital, it may be a name that the lists lack, such as Sukamaju.
        first, *_, last = ways[0]
        is_sure = run.islower() or first in self._uses or last in self._small
        return " ".join(ways[0]) if is_sure else run

    def _is_common(self, word: str) -> bool:
        return self._level.get(word.lower(), RAREST) >= COMMON_PART

    def _is_word(self, part: str) -> bool:
        lower = part.lower()
        is_long = len(part) >= SHORTEST_PART - (lower in self._small)
        return is_long and lower not in _AFFIXES and (lower in self._own or self._is_common(part))
