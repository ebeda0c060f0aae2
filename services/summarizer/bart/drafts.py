"""Guesses at a summary's next tokens, taken from the source that it mostly copies."""

from collections import defaultdict

# A drafted token adds about a tenth to a pass. It is seldom right after a match that the source has
# several of, and mostly right after a long one.
UNSURE_DRAFT = 2
SURE_DRAFT = 3
LONGEST_DRAFT = 7


class Drafter:
    def __init__(self, source: list[int]) -> None:
        self._source = source
        self._places: dict[int, list[int]] = defaultdict(list)
        for place, token in enumerate(source):
            self._places[token].append(place)
        # For each place in the source, how many of the summary's last tokens end there.
        self._matches: dict[int, int] = {}
        self._cursor = 0

    def follow(self, token: int) -> None:
        places = self._places.get(token, ())
        self._matches = {place: self._matches.get(place - 1, 0) + 1 for place in places}

    def draft(self) -> list[int]:
        """What follows the longest match; of several, the next one in reading order."""
        if not self._matches:
            return []
        longest = max(self._matches.values())
        places = [place for place, matched in self._matches.items() if matched == longest]
        self._cursor = min(places, key=lambda place: (place - self._cursor) % len(self._source))
        length = UNSURE_DRAFT if len(places) > 1 else min(SURE_DRAFT + longest, LONGEST_DRAFT)
        return self._source[self._cursor + 1 :][:length]
