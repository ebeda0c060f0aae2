"""Rejoins the words that a line's end broke."""

import re

from services.summarizer.lexicon import LEXICONS
from services.summarizer.rarity import RAREST, zipf

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_LAST = re.compile(r"([^\W\d_]{1,40})-$")
_FIRST = re.compile(r"[^\W\d_]+")
_IN_PHRASE = re.compile(r"-(?:of|the|to|by|and|in)-\n|-\n(?:of|the|to|by|and|in)-")
_ENDINGS = frozenset(
    {"able", "ally", "age", "ant", "ate", "ful", "ing", "ion", "less", "ness", "ted"}
)


class Joiner:
    def __init__(self, lines: list[str]) -> None:
        self._spelled = {word for line in lines for word in _WORD.findall(line.lower())}

    def join(self, lines: list[str]) -> str:
        pieces: list[str] = []
        for line in filter(None, lines):
            if pieces and pieces[-1][-1] == "-" and pieces[-1][-2:-1].isalnum():
                before, after = _LAST.search(pieces[-1][-41:]), _FIRST.match(line)
                in_phrase = _IN_PHRASE.search(f"{pieces[-1][-20:]}\n{line[:20]}")
                if before and after and not in_phrase and self._is_one_word(before[1], after[0]):
                    pieces[-1] = pieces[-1][:-1]
            elif pieces:
                pieces.append(" ")
            pieces.append(line)
        return "".join(pieces)

    def _is_one_word(self, before: str, after: str) -> bool:
        """The text's own spelling decides, and then the language's."""
        if after[0].isupper() != before.isupper():
            return False
        before, after = before.lower(), after.lower()
        if before + after in self._spelled or f"{before}-{after}" in self._spelled:
            return before + after in self._spelled
        levels = [zipf([before + after, before, after], language) > RAREST for language in LEXICONS]
        is_compound = min(len(before), len(after)) > 2 and after not in _ENDINGS
        return any(one[0] for one in levels) or not (
            is_compound and any(one[1:].all() for one in levels)
        )
