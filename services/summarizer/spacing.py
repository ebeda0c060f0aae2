"""Restores the spaces that a scraper lost on either side of each link, as in `dariJakarta`."""

import re
from collections import Counter
from collections.abc import Callable

from services.summarizer.lexicon import LEXICONS, Language
from services.summarizer.rarity import RAREST, levels

FEWEST_SIGNS = 2  # One alone may be a brand's spelling.
MOST_USES = 2  # What a text spells so more often is meant.
SHORTEST_PART = 3
LONGEST_RUN = 40
COMMON_PART = 4.0

_LETTERS = re.compile(r"[^\W\d_]+")
_CASE_CHANGE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")
_SIGN = re.compile(r"\b([a-z]{2,20})[A-Z]")
# With one of these, a word that the lists lack is still one word.
_AFFIXES = frozenset(
    {"ber", "ter", "per", "men", "mem", "meng", "pen", "pem", "peng", "non", "anti", "antar"}
    | {"pasca", "multi", "maha", "super", "nya", "kan", "lah", "kah", "pun", "wan"}
)


def respacer(text: str, language: Language) -> Callable[[str], str] | None:
    """What mends this text's sentences, or None if the text shows no habit of losing spaces."""
    if language != "id":  # In English, such words are mostly names in programs.
        return None
    level = levels(language)
    signs = {word for word in _SIGN.findall(text) if word in level}
    if len(signs) < FEWEST_SIGNS and signs.isdisjoint(LEXICONS[language].function_words):
        return None
    uses = Counter(_LETTERS.findall(text))
    own = {word.lower() for word in uses}

    def is_word(part: str) -> bool:
        lower = part.lower()
        is_known = lower in own or level.get(lower, RAREST) >= COMMON_PART
        return is_known and len(part) >= SHORTEST_PART and lower not in _AFFIXES

    def mend(run: str) -> str:
        if run.lower() in level or uses[run] > MOST_USES or len(run) > LONGEST_RUN:
            return run
        first, *rest = _CASE_CHANGE.split(run, maxsplit=1)
        if rest and (first in uses or first in level):
            return f"{first} {mend(rest[0])}"
        cuts = [at for at in range(len(run)) if is_word(run[:at]) and is_word(run[at:])]
        # With a capital, it may be a name that the lists lack, such as Sukamaju.
        if len(cuts) != 1 or (run[0].isupper() and run[: cuts[0]] not in uses):
            return run
        return f"{run[: cuts[0]]} {run[cuts[0] :]}"

    return lambda wording: _LETTERS.sub(lambda run: mend(run[0]), wording)
